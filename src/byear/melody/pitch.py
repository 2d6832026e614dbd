"""The pitch of a query: one person humming, singing or whistling.

SwiftF0 follows the voice. It stops at 2,094 Hz, so a whistle is read off the spectrum, where it is a lone peak.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import BoolArray, FloatArray, hz_to_pitch
from byear.melody.contour import Contour

SAMPLE_RATE = 16000
"""The rate at which pitch is tracked; audio at another rate is resampled."""
_HOP = 256
HOP_SECONDS = _HOP / SAMPLE_RATE

_LOWEST_VOICE_HZ = 65.0  # above the hum of the mains
_WINDOW = 512
_BIN_HZ = SAMPLE_RATE / _WINDOW
_WHISTLE_HZ = (900.0, 4400.0)
_WHISTLE_OVER_REST_DB = 12.0
_BACKGROUND_DB = 30.0
_SHORTEST_SOUND_FRAMES = 4


def track_pitch(samples: FloatArray, *, sample_rate: int) -> Contour:
    """The pitch every 16 ms of finite mono `samples`, from 65 Hz to 4.4 kHz, at any loudness.

    Silence, noise, clicks and whatever is 30 dB below the voice come out as 0.
    """
    samples = _prepared(samples, sample_rate)
    if len(samples) < _WINDOW or not samples.any():
        return Contour(np.zeros(len(samples) // _HOP, np.float32), HOP_SECONDS)
    voice = _detector().detect(samples, SAMPLE_RATE, fmin=_LOWEST_VOICE_HZ)
    hz = np.where(voice.confidence >= 0.5, voice.pitch_hz, 0)
    whistle_hz = _whistle_hz(samples)
    hz = np.where(whistle_hz > 0, whistle_hz, hz)
    voiced = _lasting(hz > 0)
    if voiced.any():
        voiced = _lasting(
            voiced & (voice.loudness_db > np.quantile(voice.loudness_db[voiced], 0.8) - _BACKGROUND_DB)
        )
    pitch = np.zeros(len(hz), np.float32)
    pitch[voiced] = hz_to_pitch(hz[voiced])
    return Contour(pitch, HOP_SECONDS)


@cache
def _detector() -> Any:
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1, spin=False)


def _prepared(samples: FloatArray, sample_rate: int) -> FloatArray:
    """At our rate, centred, and at a level that neither a click nor a long silence decides."""
    samples = np.asarray(samples, np.float32)
    if sample_rate != SAMPLE_RATE:
        import soxr

        samples = soxr.resample(samples, sample_rate, SAMPLE_RATE)
    if len(samples) < _WINDOW:
        return samples
    frames = samples[: len(samples) // _HOP * _HOP].reshape(-1, _HOP)
    levels = frames.std(axis=1, dtype=np.float64)
    sounding = levels[levels > 0]
    if len(sounding) == 0:
        return np.zeros_like(samples)
    return ((samples - frames.mean(dtype=np.float64)) * (0.1 / np.quantile(sounding, 0.8))).astype(np.float32)


def _whistle_hz(samples: FloatArray) -> FloatArray:
    """For each frame, the frequency of a high peak that stands alone in the spectrum; else 0."""
    frames = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP][: len(samples) // _HOP]
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32)))
    db = 20 * np.log10(spectrum + 1e-6)
    low, high = (round(hz / _BIN_HZ) for hz in _WHISTLE_HZ)
    peak = low + db[:, low:high].argmax(axis=1)
    before, at, after = (db[np.arange(len(db)), peak + offset] for offset in (-1, 0, 1))
    bins = np.arange(db.shape[1])
    elsewhere = (np.abs(bins - peak[:, None]) > 3 + peak[:, None] // 16) & (bins * _BIN_HZ > 300)
    alone = at > np.where(elsewhere, db, -np.inf).max(axis=1) + _WHISTLE_OVER_REST_DB
    vertex = (before - after) / (2 * np.minimum(before - 2 * at + after, -1e-6))
    return np.where(alone & (at >= before) & (at >= after), (peak + vertex) * _BIN_HZ, 0)


def _lasting(voiced: BoolArray) -> BoolArray:
    """`voiced` without the runs that are too short to be a note."""
    run = np.cumsum(np.diff(voiced, prepend=False))
    return np.asarray(voiced & (np.bincount(run)[run] >= _SHORTEST_SOUND_FRAMES))
