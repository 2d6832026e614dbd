"""The pitch of a query: one person humming, singing or whistling.

SwiftF0 follows the voice. It stops at 2,094 Hz and often misses a tone without harmonics, so a whistle or a
pure tone is read off the spectrum, where it is a lone peak.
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
_TONE_HZ = (110.0, 4400.0)
_TONE_OVER_REST_DB = 25.0
_WHISTLE_HZ = (500.0, 4400.0)
_WHISTLE_TYPICAL_HZ = 650.0
_WHISTLE_OVER_NOISE_DB = 14.0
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
    frames = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP][: len(samples) // _HOP]
    db = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32))) + 1e-6)
    peak_hz, over_rest_db, _ = _highest_peaks(db, _TONE_HZ)
    over_rumble_db = db.max(axis=1) - db[:, :2].max(axis=1)
    pure = _lasting(np.minimum(over_rest_db, over_rumble_db) > _TONE_OVER_REST_DB)
    hz, voiced = np.where(pure, peak_hz, voice.pitch_hz), _lasting(pure | (voice.confidence >= 0.5))
    peak_hz, over_rest_db, over_noise_db = _highest_peaks(db, _WHISTLE_HZ)
    whistled = _lasting((peak_hz > _WHISTLE_TYPICAL_HZ) & (over_rest_db > _WHISTLE_OVER_REST_DB))
    if whistled.sum() > voiced.sum() / 3:
        # Once it is known for a whistle, the last note's echo may ring on beside the peak.
        hz, voiced = peak_hz, _lasting(over_noise_db > _WHISTLE_OVER_NOISE_DB)
    if voiced.any():
        background_db = np.quantile(voice.loudness_db[voiced], 0.8) - _BACKGROUND_DB
        voiced = _lasting(voiced & (voice.loudness_db > background_db))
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
    gain = 0.1 / np.quantile(sounding, 0.8)
    return np.asarray((samples - frames.mean(dtype=np.float64)) * gain, np.float32)


def _highest_peaks(
    db: FloatArray, range_hz: tuple[float, float]
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each frame's highest peak in `range_hz`: its Hz, its dB over other peaks, and its dB over the noise.

    Rumble well below the range doesn't count as another peak.
    """
    low, high = (round(hz / _BIN_HZ) for hz in range_hz)
    peak = low + db[:, low:high].argmax(axis=1, keepdims=True)
    around = np.take_along_axis(db, np.abs(peak + np.arange(-12, 13)), axis=1)
    before, at, after = around[:, 11:14].T
    vertex = ((before - after) / (2 * np.minimum(before - 2 * at + after, -1e-6))).clip(-1, 1)
    bins = np.arange(db.shape[1])
    elsewhere = (np.abs(bins - peak) > 3 + peak // 16) & (bins > 0.6 * low)
    rest = np.where(elsewhere, db, -np.inf).max(axis=1)
    rest = np.where(before > at, np.inf, rest)  # the slope of something below the range is no peak
    return (peak[:, 0] + vertex) * _BIN_HZ, at - rest, at - np.median(around, axis=1)


def _lasting(voiced: BoolArray) -> BoolArray:
    """`voiced` without the runs that are too short to be a note."""
    run = np.cumsum(np.diff(voiced, prepend=False))
    return np.asarray(voiced & (np.bincount(run)[run] >= _SHORTEST_SOUND_FRAMES))
