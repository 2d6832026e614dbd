"""Simulated queries: a hum of a tune, and a recording as a phone would hear it across a room."""

import numpy as np

from byear.arrays import FloatArray, pitch_to_hz
from byear.demo.arrange import melody
from byear.demo.tunes import Tune

_CONTROL_HZ = 200
_HARMONICS = (1.0, 0.45, 0.22, 0.1, 0.06, 0.03)


def simulated_hum(
    tune: Tune,
    *,
    sample_rate: int,
    start_seconds: float = 0,
    seconds: float = 9,
    centre_pitch: float = 53,
    tempo: float = 1,
    seed: int = 0,
) -> FloatArray:
    """The tune from the first note after `start_seconds`, as an ordinary singer might hum it.

    The voice lies around `centre_pitch` and goes at `tempo` times the recording's speed. It glides, wavers,
    drifts in key, narrows its intervals, and is a little off in each note's pitch and length.
    """
    rng = np.random.default_rng(seed)
    notes = melody(tune)
    notes = notes[notes["start_seconds"] >= start_seconds]
    gaps = np.diff(notes["start_seconds"], append=notes["end_seconds"][-1]) / tempo
    gaps *= rng.lognormal(0, 0.06, len(notes))
    starts = 0.3 + np.cumsum(gaps) - gaps
    held = np.minimum((notes["end_seconds"] - notes["start_seconds"]) / tempo, gaps - 0.05)
    tones = notes["pitch"] - np.median(notes["pitch"][starts < seconds])
    tones = centre_pitch + 0.95 * tones + rng.normal(0, 0.15, len(notes))

    t = np.arange(0, seconds, 1 / _CONTROL_HZ)
    note = np.maximum(np.searchsorted(starts, t, side="right") - 1, 0)
    sounding = (t >= starts[note]) & (t < starts[note] + held[note]) & (t < seconds - 0.2)
    pitch = _smooth(tones[note], 0.09) + 0.12 * np.sin(2 * np.pi * 5.5 * t) + rng.normal(0, 0.03) * t
    level = _smooth(sounding * rng.uniform(0.7, 1, len(notes))[note], 0.07)

    at = np.arange(round(seconds * sample_rate)) / sample_rate
    phase = 2 * np.pi * np.cumsum(pitch_to_hz(np.interp(at, t, pitch))) / sample_rate
    voice = np.sum([weight * np.sin(n * phase) for n, weight in enumerate(_HARMONICS, start=1)], axis=0)
    return np.asarray(0.2 * np.interp(at, t, level) * voice + rng.normal(0, 0.003, len(at)), np.float32)


def simulated_room(
    samples: FloatArray, *, sample_rate: int, noise_db: float = -15, seed: int = 0
) -> FloatArray:
    """`samples` with a room's echoes, and noise at `noise_db` against their own level."""
    rng = np.random.default_rng(seed)
    heard = samples.astype(np.float64)
    for seconds in rng.uniform(0.005, 0.15, 12):
        delay = round(seconds * sample_rate)
        heard[delay:] += rng.normal(0, 0.2) * np.exp(-12 * seconds) * samples[:-delay]
    heard += rng.normal(0, heard.std() * 10 ** (noise_db / 20), len(heard))
    return np.asarray(0.5 * heard / np.abs(heard).max(), np.float32)


def _smooth(values: FloatArray, seconds: float) -> FloatArray:
    window = np.hanning(2 * round(seconds * _CONTROL_HZ / 2) + 1)
    return np.convolve(np.pad(values, len(window) // 2, mode="edge"), window / window.sum(), mode="valid")
