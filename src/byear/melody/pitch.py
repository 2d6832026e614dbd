"""The pitch of a query: one person humming, singing or whistling, in a room with other sounds.

A small network (training/query_pitch.py) follows the loudest voice of each moment, and `near_voice` keeps
the passages in which that is the person's own.
"""

import numpy as np

from byear.arrays import BoolArray, FloatArray
from byear.kernels import network
from byear.melody.contour import Contour
from byear.melody.extraction.near_voice import HOP_SECONDS, has_ended, near_frames
from byear.melody.extraction.query_levels import QUERY_HOP, QUERY_SCALE, query_levels
from byear.melody.extraction.spectra import LONG_WINDOW, STRIDE_FRAMES, band_spectra

SAMPLE_RATE = QUERY_SCALE.sample_rate
"""The rate at which pitch is tracked; audio at another rate is resampled."""

_FAINT, _CLEAR = 0.25, 0.5
"""A note goes on while its probability is above the first, and must somewhere be above the second."""


def track_pitch(samples: FloatArray, *, sample_rate: int) -> Contour:
    """The pitch every 32 ms of finite mono `samples`, from 65 Hz to 4.4 kHz, at any loudness.

    Silence, noise, machines, and voices further away than the loudest come out as 0.
    """
    samples = np.asarray(samples, np.float32)
    frames = len(samples) * SAMPLE_RATE // (sample_rate * QUERY_HOP)
    if frames < STRIDE_FRAMES or np.ptp(samples) == 0:
        return Contour(np.zeros(frames, np.float32), HOP_SECONDS)
    long, short = band_spectra(_prepared(samples, sample_rate, frames), QUERY_SCALE, QUERY_HOP)
    (probability,) = network("query_pitch").run(None, {"levels": query_levels(long, short)[None]})
    pitch, weight = (peaks[:, 0] for peaks in QUERY_SCALE.peaks(probability[0, :frames], 1))
    near = near_frames(pitch * _voiced(pitch, weight), long[:frames])
    return Contour(pitch * near, HOP_SECONDS, has_ended(near, long[:frames]))


def _prepared(samples: FloatArray, sample_rate: int, frames: int) -> FloatArray:
    """At our rate and full scale, without an offset, and padded for the network to get whole strides."""
    samples = (samples - np.float32(samples.mean(dtype=np.float64))) / np.ptp(samples)
    if sample_rate != SAMPLE_RATE:
        import soxr

        samples = soxr.resample(samples, sample_rate, SAMPLE_RATE)
    length = (frames + -frames % STRIDE_FRAMES - 1) * QUERY_HOP + LONG_WINDOW
    return np.pad(samples, (LONG_WINDOW // 2, LONG_WINDOW + STRIDE_FRAMES * QUERY_HOP))[:length]


def _voiced(pitch: FloatArray, weight: FloatArray) -> BoolArray:
    """Thresholding with hysteresis, within each run of frames whose pitch moves by a step at most."""
    faint = weight > _FAINT
    run = np.cumsum(~faint | (np.abs(np.diff(pitch, prepend=0)) > 2))
    return np.asarray(faint & (np.bincount(run, weight > _CLEAR)[run] > 0))
