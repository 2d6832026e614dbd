"""A performance as a sequence of vectors whose products say how alike two moments are.

A vector holds what changes: each column loses its mean over the seconds around it, so a held chord, a drone
or a singer's timbre counts for nothing. The pitch classes are then partly whitened, so that the moves which a
track makes all the time count for less than its rare ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byear.arrays import FloatArray
from byear.harmony.chroma import CEPSTRA, FRAME_SECONDS, TREND_FRAMES, Chroma
from byear.harmony.trend import trend

TREBLE, MELODY, BASS = slice(0, 12), slice(12, 24), slice(24, 36)
PITCHED = slice(0, 36)
VOICE, CONTOUR = slice(36, 36 + CEPSTRA), slice(36 + CEPSTRA, 38 + CEPSTRA)
"""The cepstra; and whether there is a melody, and how high. A transposition leaves these columns alone."""
COLUMNS = CONTOUR.stop
POOLED_COLUMNS = COLUMNS - 12

# Chosen on half of the works (docs/versions.md). Accuracy is flat around each.
_WEIGHTS = (1.0, 0.85, 0.55, 0.85, 0.5)
"""The lengths of the five parts of a vector, in the order of their columns."""
_WHITENING = 0.35
"""The power of the covariance to divide by: 0.5 would whiten in full."""
_MELODY_IN_TREBLE = 0.7
"""The melody sounds in the treble too. So much of it is taken out there, lest it count twice."""
_PITCH_SPREAD = 0.65
"""A sung pitch counts for its neighbours too, by a bell curve of so many semitones."""
_STEPS_PER_SEMITONE = 4
_CONTOUR_SEMITONES = 5
"""The melody's height counts up to so far from its trend, since a greater leap is often an octave error."""

_LONGEST_SONG_FRAMES = round(600 / FRAME_SECONDS)
_SECTION_FRAMES, _OVERLAP_FRAMES = round(200 / FRAME_SECONDS), round(30 / FRAME_SECONDS)

_PART_OF_COLUMN = np.repeat(np.eye(5, dtype=np.float32), [12, 12, 12, CEPSTRA, 2], axis=0)


class Melody(NamedTuple):
    """A track's melody, as candidate pitches at some moments."""

    seconds: FloatArray
    """(moments,): evenly spaced wherever there is a melody, in any order."""
    pitch: FloatArray
    """(candidates, moments), in MIDI semitones."""
    weight: FloatArray
    """(candidates, moments): the probability of each."""


@dataclass(frozen=True, eq=False)
class Section:
    """A song, or a few minutes of something longer."""

    first_frame: int
    vectors: FloatArray
    """float32 (frames, COLUMNS)."""

    def __len__(self) -> int:
        return len(self.vectors)


@dataclass(frozen=True, eq=False)
class Performance:
    chroma: Chroma
    melody: Melody

    def sections(self) -> Iterator[Section]:
        return map(self.section, range(self.section_count))

    def section(self, number: int) -> Section:
        """A concert or a mix is cut into overlapping parts, since its songs differ in key and tempo."""
        frames, chroma = len(self.chroma), self.chroma
        first = frames * number // self.section_count
        span = slice(first, min(frames * (number + 1) // self.section_count + _OVERLAP_FRAMES, frames))
        classes, contour = _melody_frames(self.melody, span, chroma.tuning)
        parts = [chroma.treble[span], classes, chroma.bass[span], chroma.cepstra[span], contour]
        columns = np.concatenate(parts, axis=1, dtype=np.float32)
        return Section(first, _vectors(columns))

    @property
    def section_count(self) -> int:
        return 1 if len(self.chroma) <= _LONGEST_SONG_FRAMES else len(self.chroma) // _SECTION_FRAMES


def _vectors(columns: FloatArray) -> FloatArray:
    vectors = columns - trend(columns, TREND_FRAMES)
    vectors[:, CONTOUR] /= np.sqrt(np.square(vectors[:, CONTOUR]).mean(axis=0)) + 1e-6
    melody, treble = vectors[:, MELODY], vectors[:, TREBLE]
    treble -= _MELODY_IN_TREBLE * np.vdot(melody, treble) / (np.vdot(melody, melody) + 1e-6) * melody
    vectors = vectors @ _whitener(vectors)
    # Each part of each frame goes most of the way to unit length, and then to its weight on average.
    lengths = np.sqrt(np.square(vectors) @ _PART_OF_COLUMN)
    gains = 1 / (lengths + 0.5 * lengths.mean(axis=0) + 1e-4)
    gains *= np.array(_WEIGHTS, np.float32) / (np.sqrt(np.square(gains * lengths).mean(axis=0)) + 1e-3)
    vectors *= gains @ _PART_OF_COLUMN.T
    return np.asarray(vectors)


def pooled(vectors: FloatArray) -> FloatArray:
    """What the index reads: the bass joins the treble, and each frame is summed with the next."""
    columns = np.hstack(
        [vectors[:, TREBLE] + vectors[:, BASS], *(vectors[:, part] for part in (MELODY, CONTOUR, VOICE))]
    )
    return np.asarray(columns[:-1] + columns[1:])


def whitening(covariance: FloatArray, power: float) -> FloatArray:
    """Each covariance matrix to the minus `power`, but for its scale. Its weakest axes gain only so much."""
    variances, axes = np.linalg.eigh(covariance)
    gains = (variances / (variances.mean(axis=-1, keepdims=True) + 1e-6) + 0.1) ** -power
    return np.asarray((axes * gains[..., None, :]) @ axes.swapaxes(-1, -2))


def transposed(vectors: FloatArray, semitones: int) -> FloatArray:
    return np.asarray(vectors @ _TRANSPOSERS[semitones % 12])


def at_tempo(vectors: FloatArray, tempo: float) -> FloatArray:
    """Row `i` is the moment `i * tempo` of `vectors`."""
    at = np.arange(0, len(vectors) - 1, tempo)
    before = at.astype(np.int64)
    share = (at - before).astype(np.float32)[:, None]
    return np.asarray((1 - share) * vectors[before] + share * vectors[before + 1])


def _melody_frames(melody: Melody, span: slice, tuning: float) -> tuple[FloatArray, FloatArray]:
    """The melody's pitch classes, (frames, 12), and its presence and height, (frames, 2)."""
    frame, frames = (melody.seconds / FRAME_SECONDS + 0.01).astype(np.int64), span.stop - span.start
    within = (frame >= span.start) & (frame < span.stop)
    frame, pitch, weight = frame[within] - span.start, melody.pitch[:, within], melody.weight[:, within]
    octave = np.arange(0, 12, 1 / _STEPS_PER_SEMITONE)
    step = np.rint(pitch * _STEPS_PER_SEMITONE).astype(np.int64) % len(octave)
    steps = np.bincount((frame * len(octave) + step).ravel(), weight.ravel(), frames * len(octave))
    distance = (octave[:, None] - tuning - np.arange(12) + 6) % 12 - 6
    classes = steps.reshape(frames, -1) @ np.exp(-0.5 * (distance / _PITCH_SPREAD) ** 2)
    presence = np.bincount(frame, weight.sum(axis=0), frames)
    sums = np.stack([presence, np.bincount(frame, (weight * pitch).sum(axis=0), frames)], axis=1)
    around = trend(np.asarray(sums, float), 2 * TREND_FRAMES)
    height = sums[:, 1] - presence * around[:, 1] / np.maximum(around[:, 0], 1e-3)
    limit = _CONTOUR_SEMITONES * presence
    return np.asarray(classes, float), np.stack([presence, height.clip(-limit, limit)], axis=1)


def _whitener(vectors: FloatArray) -> FloatArray:
    """The matrix that partly whitens each set of pitch classes, and keeps the other columns."""
    parts = (TREBLE, MELODY, BASS)
    covariance = vectors[:, PITCHED].T @ vectors[:, PITCHED]
    blocks = whitening(np.stack([covariance[part, part] for part in parts]), _WHITENING)
    matrix = np.eye(COLUMNS, dtype=np.float32)
    for part, block in zip(parts, blocks, strict=True):
        matrix[part, part] = block
    return matrix


def _transposer(semitones: int) -> FloatArray:
    matrix = np.eye(COLUMNS, dtype=np.float32)
    matrix[PITCHED, PITCHED] = np.kron(np.eye(3), np.roll(np.eye(12), semitones, axis=1))
    return matrix


_TRANSPOSERS = [_transposer(semitones) for semitones in range(12)]
