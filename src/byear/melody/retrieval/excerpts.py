"""Stretches of tunes, cut out and brought to a hum's tempo: what the later stages compare the hum with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byear.arrays import Array, FloatArray, IntArray
from byear.melody.tune import ONSET, OPENING_SHIFT, Tune


@dataclass(frozen=True)
class Excerpts:
    """As in a `Tune`, with a row for each excerpt. Outside its track an excerpt is blank."""

    steps: Array
    """uint8 (3, excerpts, width)."""
    weights: Array
    """uint8 (3, excerpts, width)."""
    marks: Array
    """uint8 (excerpts, width)."""

    def __len__(self) -> int:
        return len(self.marks)

    def __getitem__(self, which: IntArray | slice) -> Excerpts:
        return Excerpts(self.steps[:, which], self.weights[:, which], self.marks[which])

    @staticmethod
    def joined(batches: Sequence[Excerpts]) -> Excerpts:
        fields = zip(*(vars(batch).values() for batch in batches), strict=True)
        return Excerpts(*(np.concatenate(arrays, axis=-2) for arrays in fields))


def width_for(hum_frames: int) -> int:
    """Room for a hum whose tempo and position are known only roughly."""
    return 2 * (hum_frames // 2 + hum_frames // 6 + 6)


def width_with_fills(hum_frames: int) -> int:
    """Room also for what the band plays between the lines, which a singer leaves out."""
    return 2 * (9 * hum_frames // 10 + 6)


def frames_of(
    columns: IntArray, *, middle: FloatArray | float, tempo: FloatArray | float, width: int
) -> IntArray:
    """The frames of a tune that these columns of an excerpt show."""
    return np.asarray(np.rint(middle + tempo * (columns - width // 2)), np.int64)


def cut(
    tune: Tune, *, middle: FloatArray, tempo: FloatArray, first: IntArray, stop: IntArray, width: int
) -> Excerpts:
    """An excerpt around each `middle`, `tempo` frames to a column, of the frames `first` up to `stop`."""
    wanted = frames_of(np.arange(width), middle=middle[:, None], tempo=tempo[:, None], width=width)
    frames = wanted.clip(first[:, None], stop[:, None] - 1)
    inside, marks = frames == wanted, tune.marks.take(frames)
    # A column has the onset and the opening of a frame that it steps over, and none of one that it repeats.
    advance = np.diff(wanted, axis=1, prepend=wanted[:, :1] - 1)
    skipped = tune.marks.take(np.maximum(frames - 1, first[:, None])) * (advance > 1)
    events = np.uint8(ONSET | 3 << OPENING_SHIFT)
    marks = marks & ~events | np.maximum(marks & events, skipped & events) * (advance > 0)
    return Excerpts(
        tune.steps.take(frames, axis=1), tune.weights.take(frames, axis=1) * inside, marks * inside
    )
