"""Finds a lossy codec's frames in decoded samples.

A codec rounds its transform's weak coefficients to zero. The same transform shows those zeros again, but only
if its frames begin on the very same samples (Herre and Schug 2000; Kim and Rafii 2018). So a few of each
codec's basis functions are laid on the sound at every sample, to see where their coefficients dip together.

Two copies are heard side by side. A trace that only one has is a codec that the other was spared. One that
both have may be two codecs whose frames coincide; but if it reaches above their difference, it is one past.
"""

from functools import cache

import numpy as np
from scipy.fft import irfft, rfft

from byear.arrays import Array, FloatArray
from byear.quality.findings import Frames

SECONDS = 30
"""So much of a recording is enough."""
_PIECE, _PIECES = 16_384, 8
_AAC_HOP, _MP3_HOP = 1024, 576
_AAC_LINES = (np.linspace(3, 27.5, 32) ** 2).astype(int)  # 200 Hz to 16 kHz of a CD, most of them low
_MP3_SUBBANDS = range(22)
_MP3_LINES = 8, 9  # of a subband's 18, the two that MP3's alias reduction leaves alone
# A dip is in nepers. Chance reaches 0.06, and 96 kb/s for a channel leaves from 0.12 to 1.7. Above the
# difference, chance reaches 0.045, and a copy at 320 kb/s keeps from 0.06 to 1.3 of its lossy source's.
_LEAST_DIP, _LEAST_DIP_ABOVE, _OVER_CHANCE = 0.1, 0.05, 2.2
# A copy whose own dips are under half as deep as its source's keeps more than a third of those.
_FINER, _KEPT = 1 / 2, 1 / 3
_FLOOR = 3e-6  # about where rounding to 16 bits leaves a zero, so that samples in floats dip no deeper
_STRIDE = 13  # a mean needs only some of the samples
_REACH, _STEPS = 12, 16  # samples by which a lag that was found at 16 kHz may be out; steps to a sample


def frames_of(ours: FloatArray, theirs: FloatArray) -> tuple[Frames, Frames]:
    """Of two that begin together and have one rate, each of shape (channels, samples)."""
    count = min(ours.shape[1], theirs.shape[1]) // _PIECE
    if not count:
        return Frames(), Frames()
    both = np.array([each[[0, min(len(each), 2) - 1], : count * _PIECE] for each in (ours, theirs)])
    pieces = both.reshape(2, 2, count, _PIECE)
    loudest = np.argsort(-np.einsum("icps,icps->p", pieces, pieces))[:_PIECES].tolist()
    # A codec takes the channels either apart, or as their sum and difference.
    spectra = rfft([pieces[:, : 1 + number % 2, piece].sum(axis=1) for number, piece in enumerate(loudest)])
    spectra[:, 1] *= _to_match(spectra[:, 0], spectra[:, 1])
    dips = [np.zeros((4, hop)) for hop, _ in _transforms()]
    for piece, pair in zip(loudest, spectra, strict=True):
        for total, (hop, basis) in zip(dips, _transforms(), strict=True):
            usable = (_PIECE - 3 * _AAC_HOP) // hop * hop  # the transform and the delay wrap round
            coefficients = irfft(basis * pair[:, None])[..., _REACH : _REACH + usable]
            floors = np.abs(np.subtract(*coefficients[..., ::_STRIDE])).mean(axis=1, keepdims=True)
            heights = np.abs(coefficients) + _FLOOR
            levels = np.vstack(
                [np.log(each).reshape(2, -1, hop).mean(axis=1) for each in (heights, heights + floors)]
            )
            total += np.roll(np.median(levels, axis=1, keepdims=True) - levels, piece * _PIECE, axis=1)
    bare, above = (np.hstack(dips) / _PIECES).reshape(2, 2, -1)
    return _frames(bare, above), _frames(bare[::-1], above[::-1])


def _to_match(ours: Array, theirs: Array) -> Array:
    """The gain and the delay, as a filter, that lay the pieces with the second spectra on the first."""
    cross = (ours * theirs.conj()).sum(axis=0)
    steps = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1)
    correlations = irfft(cross / (np.abs(cross) ** 0.7 + _FLOOR), _PIECE * _STEPS)[steps]
    best = np.abs(correlations).argmax()
    gain = np.sign(correlations[best]) * np.linalg.norm(ours) / (np.linalg.norm(theirs) + _FLOOR)
    return np.asarray(gain * np.exp(-2j * np.pi * np.fft.rfftfreq(_PIECE) * steps[best] / _STEPS))


def _frames(bare: FloatArray, above: FloatArray) -> Frames:
    """Of the first of two rows of dips: as they are, and as far as they reach above the difference."""
    depth, kept = _plainest(bare, _LEAST_DIP)
    is_own = kept < _KEPT * depth and _plainest(bare[::-1], _LEAST_DIP)[0] < _FINER * depth
    return Frames(depth > 0, is_own, *_plainest(above, _LEAST_DIP_ABOVE))


def _plainest(dips: FloatArray, least: float) -> list[float]:
    """The first row's deepest dip, and the second row's at that place; or zeros if it may be chance."""
    deepest: list[float] = dips[:, dips[0].argmax()].tolist()
    return deepest if deepest[0] > max(least, _OVER_CHANCE * np.percentile(dips[0], 98)) else [0, 0]


@cache
def _transforms() -> list[tuple[int, FloatArray]]:
    """Each one's hop, and the spectra that correlate with its basis. Vorbis's frames are much as AAC's."""
    slope = np.cumsum(np.kaiser(_AAC_HOP + 1, 4 * np.pi))
    slope = np.sqrt(slope[:-1] / slope[-1])
    cosines = _cosines(_AAC_HOP, _AAC_LINES)
    bases = [
        (_AAC_HOP, cosines * np.append(slope, slope[::-1])),
        (_AAC_HOP, cosines * _sine_window(_AAC_HOP)),
        (_MP3_HOP, np.array([_mp3_function(band, line) for band in _MP3_SUBBANDS for line in _MP3_LINES])),
    ]
    return [(hop, rfft(np.float32(each / np.linalg.norm(each[0])), _PIECE).conj()) for hop, each in bases]


def _mp3_function(subband: int, line: int) -> FloatArray:
    """One of 32 filters, and then an MDCT. A Kaiser window comes close enough to the standard's table."""
    taps = np.arange(513)
    lowpass = np.sinc((taps - 256) * 1.142 / 64) * np.kaiser(len(taps), 10.5)
    bandpass = lowpass * np.cos((2 * subband + 1) * (taps - 16) * np.pi / 64)
    spaced = np.zeros(2 * _MP3_HOP)
    spaced[::32] = _cosines(18, np.array([line]))[0] * _sine_window(18) * (-1.0) ** (np.arange(36) * subband)
    return np.convolve(spaced, bandpass[::-1])


def _cosines(hop: int, lines: FloatArray) -> FloatArray:
    return np.cos(np.pi / hop * np.outer(lines + 0.5, np.arange(2 * hop) + 0.5 + hop / 2))


def _sine_window(hop: int) -> FloatArray:
    return np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop))
