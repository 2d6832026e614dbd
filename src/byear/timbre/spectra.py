"""The spectrograms that the sound vector is made from, at 16 kHz."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import FloatArray
from byear.timbre.excerpts import SAMPLE_RATE
from byear.timbre.mel import mel_filters

FFT_SIZE = 512
HOP = 256
BANDS = 96
FRAME_RATE = SAMPLE_RATE / HOP
PATCH_FRAMES = 187
"""What the network hears at once: 3 s, or half an excerpt."""
LEVEL = 0.5
"""The mean mel power that every recording is brought to: about that of a commercial master."""


@cache
def _window(size: int) -> FloatArray:
    return np.hanning(size + 1)[:-1].astype(np.float32)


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


def magnitudes(samples: FloatArray, *, size: int, hop: int) -> FloatArray:
    """The magnitude spectra of Hann-windowed frames: shape (frames, size // 2 + 1)."""
    return np.asarray(np.abs(scipy.fft.rfft(sliding_window_view(samples, size)[::hop] * _window(size))))


def mel_power(samples: FloatArray) -> FloatArray:
    """Power in mel bands: shape (frames, BANDS), at FRAME_RATE frames a second."""
    return np.asarray(np.square(magnitudes(samples, size=FFT_SIZE, hop=HOP)) @ _filters())


def compress(power: FloatArray) -> FloatArray:
    """Mel power in bels above a floor, which lies 37 dB under LEVEL and hides what codecs change."""
    return np.asarray(np.log10(1 + 10_000 * power))
