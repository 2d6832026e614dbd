"""What a singer, a studio or a room does to a sound, each to a random degree."""

import numpy as np
import soxr
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from byear.arrays import FloatArray, pitch_to_hz

Random = np.random.Generator


def played(stem: FloatArray, start: int, *, speed: float, length: int) -> FloatArray:
    """`length` samples of `stem` from `start`, each of them `speed` of its samples after the last."""
    source = stem[start : start + int(length * speed) + 2].astype(np.float32) / 32768
    samples = soxr.resample(source, speed, 1, quality="LQ")[:length]
    return np.pad(samples, (0, length - len(samples)))


def wandering(rng: Random, length: int, *, turns: float) -> FloatArray:
    """A line through about `turns` standard normal values."""
    values = rng.standard_normal(int(turns) + 2, np.float32)
    ramp = np.linspace(0, 1, -(-length // (len(values) - 1)), endpoint=False, dtype=np.float32)
    return (values[:-1, None] + np.diff(values)[:, None] * ramp).ravel()[:length]


def delayed(samples: FloatArray, lag: FloatArray) -> FloatArray:
    """Each sample as it was `lag` samples earlier."""
    at = np.arange(len(samples), dtype=np.float32) - lag.astype(np.float32)
    before = at.astype(np.intp)
    first, second = samples.take(before, mode="clip"), samples.take(before + 1, mode="clip")
    return first + (second - first) * (at - np.trunc(at))


def harmonised(samples: FloatArray, semitones: float, *, grain: int) -> FloatArray:
    """Another pitch at the same tempo: grains played at another speed, each fading into the next."""
    speed, hop = 2 ** (semitones / 12), grain // 2
    faster = soxr.resample(samples, speed, 1, quality="QQ")
    starts = (np.arange(len(samples) // hop + 2) * hop / speed).astype(int) - hop
    grains = faster.take(starts[:, None] + np.arange(grain), mode="clip")
    grains *= np.hanning(grain).astype(np.float32)
    return (grains[:-1, hop:] + grains[1:, :hop]).ravel()[: len(samples)]


def roughened(voice: FloatArray, pitch: FloatArray, rng: Random, *, sample_rate: int) -> FloatArray:
    """A rasp that comes and goes: noise around each harmonic, and a growl an octave down."""
    length = len(voice)
    hz = np.repeat(pitch_to_hz(np.maximum(pitch, 30)), -(-length // len(pitch)))[:length]
    growl = np.sin((np.cumsum(hz, dtype=np.float64) / sample_rate % 2 * np.pi).astype(np.float32))
    rasp = wandering(rng, length, turns=length / sample_rate * rng.uniform(100, 500))
    depth = (0.6 + 0.5 * wandering(rng, length, turns=12)).clip(0, 1)
    return voice * (1 + depth * (rng.uniform(0, 0.6) * growl + rng.uniform(0.1, 0.8) * rasp))


def compressed(samples: FloatArray, rng: Random) -> FloatArray:
    power = np.abs(uniform_filter1d(samples**2, 800))
    return samples / (power + 0.05 * power.mean() + 1e-9) ** np.float32(rng.uniform(0.15, 0.45))


def overdriven(samples: FloatArray, drive: float) -> FloatArray:
    """Softly clipped from about `1 / drive` times its root mean square."""
    return np.tanh(samples * np.float32(drive / (samples.std() + 1e-9)))


def response(rng: Random, *, wetness: float, fft_size: int, sample_rate: int) -> FloatArray:
    """The spectrum of a random equaliser, reverberation and echo."""
    seconds = np.arange(int(1.7 * sample_rate)) / sample_rate
    impulse = rng.normal(size=len(seconds)) * 10 ** (-3 * seconds / rng.uniform(0.3, 2.2))
    impulse[: rng.integers(40, 400)] = 0
    impulse *= 0.9 * wetness**2 / np.linalg.norm(impulse)
    impulse[0] = 1
    if rng.random() < 0.3:
        impulse[rng.integers(700, 3600) * np.arange(1, 4)] += (0.5 * wetness) ** np.arange(1, 4)
    colour = equaliser(rng, np.fft.rfftfreq(fft_size, 1 / sample_rate), highest_cut_hz=300)
    return (rfft(impulse, fft_size) * colour).astype(np.complex64)


def equaliser(rng: Random, hz: FloatArray, *, highest_cut_hz: float) -> FloatArray:
    """A gain for each of `hz`: some dB up or down in each octave, a tilt, and a cut of the bass."""
    octaves = rng.normal(0, 3, 7) + rng.normal(0, 1.3) * np.arange(7)
    db = np.interp(np.log2(hz + 1), np.linspace(6, 12, 7), octaves)
    cut_hz = np.exp(rng.uniform(np.log(25), np.log(highest_cut_hz)))
    return 10 ** (db / 20) / np.sqrt(1 + (cut_hz / (hz + 1)) ** 4)
