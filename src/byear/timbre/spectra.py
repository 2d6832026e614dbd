"""The spectrograms that the sound vector is made from, at 16 kHz."""

from functools import cache

import numpy as np

from byear.arrays import FloatArray
from byear.dsp import Stft, periodic_hann
from byear.dsp.mel import mel_filters
from byear.timbre.excerpts import SAMPLE_RATE

FFT_SIZE = 512
"""This and the next two are the teacher's, MSD_musicnn's (Pons and Serra, 2019)."""
HOP = 256
BANDS = 96
FRAME_RATE = SAMPLE_RATE / HOP
PATCH_FRAMES = 187
"""What the network hears at once: 3 s, or half an excerpt."""
LEVEL = 0.5
"""The mean mel power that every recording is brought to: about that of a commercial master."""

_EDGES = np.arange(66, 91)
"""The bands, from 3.1 to 6.5 kHz, at which a low sample rate or bit rate may have ended the spectrum."""
_CLIFF_DB = 25
"""A fall so steep, within four bands, is a filter's and not the music's."""
_USUAL_SLOPE_DB = -0.7
"""From one band to the next, in the treble."""
_COPIED_BANDS = 6


_STFT = Stft(FFT_SIZE, HOP, periodic_hann)


@cache
def _filters() -> FloatArray:
    return mel_filters(
        sample_rate=SAMPLE_RATE,
        fft_size=FFT_SIZE,
        bands=BANDS,
        low_hz=0,
        high_hz=SAMPLE_RATE / 2,
        scale="slaney",
        equal_area=True,
    )


def mel_power(samples: FloatArray) -> FloatArray:
    """Power in mel bands: shape (frames, BANDS), at FRAME_RATE frames a second."""
    return np.asarray(np.square(_STFT(samples)) @ _filters())


def restore_treble(power: FloatArray) -> FloatArray:
    """Mel power, shape (excerpts, frames, BANDS), with a plausible treble where that has been cut off.

    A poor copy would otherwise sound like other poor copies, and not like its original. Above a cliff in
    the spectrum, the last few bands are repeated, at a slope between the recording's own and the usual one.
    """
    means = power.mean((0, 1)) + 1e-20
    db = 10 * np.log10(means)
    loudest_above = np.maximum.accumulate(db[::-1])[::-1]
    cliffs = _EDGES[db[_EDGES] - loudest_above[_EDGES + 4] > _CLIFF_DB]
    if not len(cliffs):
        return power
    kept = cliffs[0] + 1
    last, _, earlier = db[:kept][::-1][: 3 * _COPIED_BANDS].reshape(3, -1).mean(1)
    slope = (np.clip((last - earlier) / (2 * _COPIED_BANDS), -2, 0) + _USUAL_SLOPE_DB) / 2
    steps = np.arange(BANDS - kept)
    sources = kept - 1 - steps % _COPIED_BANDS
    gains = 10 ** ((last + slope * (steps + (_COPIED_BANDS + 1) / 2)) / 10) / means[sources]
    return np.concatenate([power[..., :kept], power[..., sources] * gains], axis=2, dtype=np.float32)


def compress(power: FloatArray) -> FloatArray:
    """Mel power in bels above a floor, which lies 37 dB under LEVEL and hides what codecs change."""
    return np.asarray(np.log10(1 + 10_000 * power))
