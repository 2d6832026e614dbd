"""A small wavetable synthesiser: it makes MIDI files audible, and plays the demo's music.

Every sample is a function of the notes and of its own position, so any stretch of a piece can be
rendered alone, and equals the same stretch of the whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from byear.arrays import FloatArray, Notes, pitch_to_hz

_TABLE = 4096
_BLOCK = 1 << 15
_RELEASE_SECONDS = 0.15
_VIBRATO_HZ = 5.3
_GAIN = 0.22
_MAX_VOICES = 256
"""The most notes rendered in one block; the loudest win. It bounds the time that a second of sound takes."""


@dataclass(frozen=True)
class _Voice:
    harmonics: tuple[float, ...]
    attack_seconds: float
    decay_per_second: float = 0.0
    dulling_per_second: float = 0.0
    """How fast the upper harmonics die away, as those of a struck or plucked string do."""
    vibrato_semitones: float = 0.0


def _falling(count: int, *, power: float, odd: bool = False) -> tuple[float, ...]:
    return tuple(0.0 if odd and n % 2 == 0 else n**-power for n in range(1, count + 1))


_PIANO = _Voice((1, 0.6, 0.35, 0.25, 0.16, 0.1, 0.05, 0.05, 0.03, 0.02), 0.004, 1.3, 1.6)
_BELL = _Voice((1, 0.05, 0.1, 0.4, 0, 0, 0.05, 0, 0, 0.12), 0.002, 2.2, 6)
_ORGAN = _Voice((1, 0.7, 0.45, 0.35, 0, 0.2, 0, 0.15), 0.015)
_GUITAR = _Voice(_falling(16, power=1.0), 0.003, 2.4, 5)
_BASS = _Voice((1, 0.6, 0.3, 0.18, 0.1, 0.05), 0.006, 1.4, 3)
_BOWED = _Voice(_falling(14, power=1.25), 0.05, vibrato_semitones=0.16)
_PAD = _Voice(_falling(10, power=1.6), 0.2, vibrato_semitones=0.06)
_BRASS = _Voice((1, 0.9, 0.75, 0.55, 0.4, 0.28, 0.18, 0.12, 0.08, 0.05), 0.025, 0.2, 0.5, 0.08)
_REED = _Voice((1, 0.15, 0.6, 0.15, 0.35, 0.1, 0.15, 0.05, 0.06), 0.03, vibrato_semitones=0.08)
_FLUTE = _Voice((1, 0.35, 0.15, 0.06, 0.02), 0.05, vibrato_semitones=0.14)
_SQUARE = _Voice(_falling(19, power=1.0, odd=True), 0.005, 0.3)

_FAMILIES = (
    *(_PIANO, _BELL, _ORGAN, _GUITAR, _BASS, _BOWED, _PAD, _BRASS),
    *(_REED, _FLUTE, _SQUARE, _PAD, _PAD, _GUITAR, _BELL, _BELL),
)
"""The voice of each of General MIDI's sixteen families of eight programs."""


def length(notes: Notes, *, sample_rate: int) -> int:
    """How many samples `notes` last, until the last one has died away."""
    if len(notes) == 0:
        return 0
    return round((float(notes["end_seconds"].max()) + _RELEASE_SECONDS) * sample_rate)


def render(notes: Notes, *, sample_rate: int) -> FloatArray:
    """The sound of `notes`, whole."""
    return np.concatenate([np.empty(0, np.float32), *blocks(notes, sample_rate=sample_rate)])


def blocks(notes: Notes, *, sample_rate: int, first: int = 0) -> Iterator[FloatArray]:
    """The sound of `notes` from sample `first` on, block by block, in constant memory."""
    total = length(notes, sample_rate=sample_rate)
    starts = np.rint(notes["start_seconds"].astype(np.float64) * sample_rate).astype(np.int64)
    ends = np.rint((notes["end_seconds"].astype(np.float64) + _RELEASE_SECONDS) * sample_rate).astype(
        np.int64
    )
    for low in range(first - first % _BLOCK, total, _BLOCK):
        high = min(low + _BLOCK, total)
        block = np.zeros(high - low, np.float32)
        sounding = np.flatnonzero((starts < high) & (ends > low))
        loudest = np.argsort(255 - notes["velocity"][sounding], kind="stable")[:_MAX_VOICES]
        for i in sounding[loudest]:
            a, b = max(starts[i], low), min(ends[i], high)
            seconds = np.arange(a - starts[i], b - starts[i]) / sample_rate
            block[a - low : b - low] += _note(notes[i], seconds, sample_rate)
        yield np.tanh(block[max(0, first - low) :])


def _note(note: np.void, seconds: FloatArray, sample_rate: int) -> FloatArray:
    """One note at the given times since its start."""
    voice = _FAMILIES[int(note["program"]) // 8 % len(_FAMILIES)]
    hz = float(pitch_to_hz(np.array(note["pitch"], float)))
    full, dull = _tables(voice, min(len(voice.harmonics), int(0.47 * sample_rate / hz)))
    t = seconds.astype(np.float32)

    if voice.vibrato_semitones:
        turn = 2 * np.pi * _VIBRATO_HZ
        seconds = seconds + (2 ** (voice.vibrato_semitones / 12) - 1) / turn * np.sin(turn * t)
    phase = (seconds * (hz * _TABLE)).astype(np.int64) & (_TABLE - 1)
    wave = full.take(phase)
    if voice.dulling_per_second:
        late = dull.take(phase)
        wave = late + (wave - late) * np.exp(-voice.dulling_per_second * t)

    held = float(note["end_seconds"] - note["start_seconds"])
    wave *= np.minimum(t / voice.attack_seconds, 1)
    wave *= np.clip(1 - (t - held) / _RELEASE_SECONDS, 0, 1) ** 3
    if voice.decay_per_second:
        wave *= np.exp(-voice.decay_per_second * t)
    wave *= _GAIN * (int(note["velocity"]) / 127) ** 1.5
    return wave


@cache
def _tables(voice: _Voice, harmonics: int) -> tuple[FloatArray, FloatArray]:
    """One period of the voice's lowest harmonics: as the note starts, and once it has dulled."""
    numbers = np.arange(1, harmonics + 1)
    waves = np.sin(np.outer(numbers, np.arange(_TABLE) * (2 * np.pi / _TABLE)) + numbers[:, None] ** 2)
    weights = np.array(voice.harmonics[:harmonics]) / np.linalg.norm(voice.harmonics)
    return (weights @ waves).astype(np.float32), (weights / numbers @ waves).astype(np.float32)
