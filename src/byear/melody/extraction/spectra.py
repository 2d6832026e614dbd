"""The two spectrograms that both networks read: one sharp in frequency, and one sharp in time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import Array, FloatArray
from byear.dsp import Stft
from byear.melody.extraction.scale import PitchScale

LONG_WINDOW, SHORT_WINDOW = 1024, 512
STRIDE_FRAMES = 4
"""The networks take frames in multiples of this."""


def band_spectra(samples: FloatArray, scale: PitchScale, hop: int) -> tuple[FloatArray, FloatArray]:
    """Magnitudes under the long and the short window, each (frames, bands).

    Frame `i` is centred on sample `i * hop + LONG_WINDOW // 2`.
    """
    edge = (LONG_WINDOW - SHORT_WINDOW) // 2
    long, short = Stft(LONG_WINDOW, hop)(samples), Stft(SHORT_WINDOW, hop, _narrow_hann)(samples[edge:-edge])
    return scale.band_magnitudes(long), scale.band_magnitudes(short)


def around(values: Array, frames: int) -> Array:
    """For each value, the odd number of `frames` that are centred on it."""
    return sliding_window_view(np.pad(values, frames // 2, mode="symmetric"), frames)


def _narrow_hann(length: int) -> FloatArray:
    return np.asarray(np.hanning(length) ** 1.5)
