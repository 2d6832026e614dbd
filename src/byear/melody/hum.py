"""A query's contour, made ready for matching: cleared of noise, with its pauses closed up."""

import math
from dataclasses import dataclass

import numpy as np

from byear.arrays import BoolArray, FloatArray, IntArray
from byear.errors import QueryError
from byear.melody.tune import FRAME_SECONDS, STEPS_PER_SEMITONE, latest

FEWEST_VOICED_SECONDS = 1.5
PHRASE_FRAMES = 80
"""About two lines of a song, and the length of the hums that the reranker learnt from."""
_PHRASE_HOP = 0.9
_LONGEST_PAUSE_SECONDS = 0.5
_SAMPLES = 5
"""Readings of the contour for each frame."""
# These were set by hand, with the benchmark queries in view.
_BLIP_SECONDS = 0.05
_STRAY_GAP_SECONDS, _STRAY_SECONDS = 0.8, 0.6
"""A sound this far before or after the tune, and this short, is no part of it."""
_WIDEST_SEMITONES = 10.5
"""From the middle of the voice: a pitch beyond this is taken for an octave error."""
_NARROWEST_SEMITONES = 0.8
_ADVICE = "Hum, sing or whistle a tune for 5 seconds or more, close to the microphone."


@dataclass(frozen=True)
class Hum:
    """A query at 10 frames a second. Every array is (frames,)."""

    pitch: FloatArray
    """Semitones; through a pause, the note before it."""
    voicing: FloatArray
    """The share of the frame in which the voice sounded, from 0 to 1."""
    motion: FloatArray
    """How far the pitch moved within the frame, in semitones: a glide says less than a held note."""
    seconds: FloatArray
    """When the frame sounds in the query."""

    def __len__(self) -> int:
        return len(self.pitch)

    def __getitem__(self, frames: slice) -> Hum:
        return Hum(*(array[frames] for array in vars(self).values()))

    def phrases(self, frames: int) -> list[Hum]:
        """Overlapping pieces of so many frames that cover the hum; itself, if it is hardly longer."""
        if (spare := len(self) - frames) <= frames // 4:
            return [self]
        starts = np.linspace(0, spare, math.ceil(spare / (_PHRASE_HOP * frames)) + 1).astype(int)
        return [self[start : start + frames] for start in starts]

    @property
    def steps(self) -> IntArray:
        """The pitch in quarter semitones, counted from the hum's own middle, so the same in every key."""
        return np.rint((self.pitch - np.median(self.pitch)) * STEPS_PER_SEMITONE).astype(np.int64)


def prepare(pitch: FloatArray, *, hop_seconds: float) -> Hum:
    """The tune in a contour that has one `pitch` every `hop_seconds`, and 0 in silence.

    Raises QueryError where there is none: silence, noise, too little voice, or one held note.
    """
    tick = FRAME_SECONDS / _SAMPLES
    seconds = np.arange(int(len(pitch) * hop_seconds / tick)) * tick
    pitch = np.asarray(pitch, np.float32)[
        np.minimum(np.rint(seconds / hop_seconds), len(pitch) - 1).astype(int)
    ]
    voiced = _voice(pitch, tick)
    if not voiced.any():
        raise QueryError(f"there is no tune in it, only silence or noise. {_ADVICE}")
    if (heard := voiced.sum() * tick) < FEWEST_VOICED_SECONDS:
        raise QueryError(f"only {np.floor(heard * 10) / 10:.1f} s of it has a pitch. {_ADVICE}")
    pitch[voiced] = _mend_octaves(pitch[voiced])
    last = latest(voiced)
    kept = np.flatnonzero((last >= 0) & ((np.arange(len(last)) - last) * tick <= _LONGEST_PAUSE_SECONDS))
    kept = kept[kept <= last[-1]]
    kept = kept[: len(kept) // _SAMPLES * _SAMPLES].reshape(-1, _SAMPLES)
    # A note often falls away as it ends, so a pause holds the pitch from just before its end.
    settled = np.flatnonzero(voiced)[np.maximum(np.cumsum(voiced) - 4, 0)]
    readings = np.sort(np.where(voiced, pitch, pitch[settled])[kept], axis=1)
    hum = Hum(
        readings[:, _SAMPLES // 2],
        voiced[kept].mean(axis=1, dtype=np.float32),
        readings[:, -1] - readings[:, 0],
        seconds[kept[:, 0]],
    )
    ordered = np.sort(hum.pitch)
    if ordered[-1 - len(ordered) // 25] - ordered[len(ordered) // 25] < _NARROWEST_SEMITONES:
        raise QueryError(f"it stays on one note, so there is no tune to look for. {_ADVICE}")
    return hum


def _runs(voiced: BoolArray) -> tuple[IntArray, IntArray]:
    edges = np.flatnonzero(np.diff(voiced, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _voice(pitch: FloatArray, tick: float) -> BoolArray:
    """Where the singer is heard: not the blips of noise, nor a cough or a word well before or after."""
    voiced = np.isfinite(pitch) & (pitch > 0)
    starts, stops = _runs(voiced)
    lasting = (stops - starts) * tick > _BLIP_SECONDS
    starts, stops = starts[lasting], stops[lasting]
    if len(starts):
        burst = np.cumsum(np.append(0, (starts[1:] - stops[:-1]) * tick > _STRAY_GAP_SECONDS))
        voice = np.bincount(burst, stops - starts) * tick
        sung = np.flatnonzero(voice >= min(_STRAY_SECONDS, voice.max() / 2))
        inside = (burst >= sung[0]) & (burst <= sung[-1])
        starts, stops = starts[inside], stops[inside]
    edges = np.zeros(len(pitch) + 1, np.int8)
    edges[starts], edges[stops] = 1, -1
    return np.cumsum(edges[:-1]) > 0


def _mend_octaves(pitch: FloatArray) -> FloatArray:
    """Bring back what lies further from the middle of the voice than a tune goes."""
    away = pitch - np.median(pitch)
    return np.asarray(pitch - np.where(np.abs(away) > _WIDEST_SEMITONES, 12 * np.rint(away / 12), 0))
