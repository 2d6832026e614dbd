"""What one recording's own samples show of its quality, whatever its header claims."""

from collections.abc import Sequence

import numpy as np

from byear.arrays import FloatArray
from byear.dsp import Stft
from byear.quality.findings import BAND_HZ, FULL_SCALE, Measures

_FRAME_SECONDS, _FRAME_STRIDE = 0.024, 3  # a mean spectrum needs only some of the frames
_USUAL_PERCENTILE = 97  # what is above may be a click, which has every frequency
_SAMPLE_STRIDE = 7
_AUDIBLE_DB = 25  # under the loud frames
_MAX_BITS = 24  # all that float32 holds
_MAX_DOUBTS = 12  # more are an encoder's habit; a garbled place gives up to three
_TINY = 1e-20


class Meter:
    """Measures a recording that comes as blocks of shape (channels, samples)."""

    def __init__(self, sample_rate: int) -> None:
        self._rate = sample_rate
        self._length = 1 << round(np.log2(_FRAME_SECONDS * sample_rate))
        self._stft = Stft(self._length, self._length, _unit_window)
        self._band_starts = np.arange(sample_rate // 2 // BAND_HZ + 1) * BAND_HZ * self._length // sample_rate
        self._bands: list[FloatArray] = []
        self._full_scale: list[bool] = []
        self._covariance: FloatArray = np.zeros(())
        self._used_bits = self._at_peak = self._samples = 0
        self._peak = 0.0

    def feed(self, channels: FloatArray) -> None:
        if not channels.size:
            return
        some = channels[:, ::_SAMPLE_STRIDE].astype(np.float64)
        self._covariance = self._covariance + np.einsum("is,js->ij", some, some)
        steps = np.rint(some.clip(-1, 1) * (1 << _MAX_BITS - 1)).astype(np.int32)
        self._used_bits |= int(np.bitwise_or.reduce(steps, axis=None))

        heights = np.abs(channels)
        if (peak := float(heights.max())) * FULL_SCALE > self._peak:
            self._at_peak = 0
        self._peak = max(self._peak, peak)
        at_peak = heights >= self._peak * FULL_SCALE
        self._at_peak += int(np.count_nonzero(at_peak[:, 1:] & at_peak[:, :-1]))
        self._samples += channels.size

        whole = channels.shape[1] // self._length * self._length
        frames = channels[:, :whole].reshape(len(channels), -1, self._length)[:, ::_FRAME_STRIDE]
        power = np.square(self._stft.magnitudes(frames)).sum(axis=0)
        sums = np.add.reduceat(power, self._band_starts, axis=1)[:, :-1]
        self._bands.append(sums / np.diff(self._band_starts))
        self._full_scale += (np.abs(frames).max(axis=(0, 2)) >= FULL_SCALE).tolist()

    def finish(self, *, errors: Sequence[float], doubts: Sequence[float], incomplete: bool) -> Measures:
        powers = np.diag(self._covariance) + _TINY
        live = powers.sum() / powers.max()
        bands = np.concatenate(self._bands) / live + _TINY
        levels = bands.mean(axis=1)
        audible = levels >= np.percentile(levels, 90) * 10 ** (-_AUDIBLE_DB / 10)
        # Clipping spreads over the whole spectrum, and would pass for treble.
        unclipped = audible & ~np.array(self._full_scale)
        bands = bands[unclipped if unclipped.sum() > audible.sum() / 10 else audible]
        spectrum = np.minimum(bands, np.percentile(bands, _USUAL_PERCENTILE, axis=0)).mean(axis=0)
        components = np.linalg.eigvalsh(self._covariance)[::-1].clip(0) + _TINY
        lowest_bit = (self._used_bits & -self._used_bits).bit_length()
        return Measures(
            sample_rate=self._rate,
            spectrum_db=_decibels(spectrum),
            channel_db=_decibels(powers / powers.max()),
            component_db=_decibels(components / components[0]),
            bits=_MAX_BITS + 1 - max(lowest_bit, 1),
            peak=self._peak,
            errors=list(errors),
            doubts=list(doubts) if len(doubts) <= _MAX_DOUBTS else [],
            incomplete=incomplete,
            clipped=self._at_peak / self._samples,
        )


def _unit_window(length: int) -> FloatArray:
    """Blackman's, whose leakage falls fast enough to show a codec's cutoff."""
    return np.blackman(length) / np.linalg.norm(np.blackman(length))


def _decibels(powers: FloatArray) -> list[float]:
    return [round(float(level), 1) for level in 10 * np.log10(powers + _TINY)]
