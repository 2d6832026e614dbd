"""Decides whether one fingerprint is a copy or an excerpt of another.

Every few seconds of each must have its strong peaks in the other. A voice, or any part, that only one of
them has fails that where it sounds, however alike they are elsewhere.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, IntArray
from byear.fingerprint.record import BLOCK_FRAMES, FRAME_SECONDS, Peaks, loudness_db, unpack
from byear.fingerprint.suspects import find_suspects

_AUDIBLE_DB = 30  # below a recording's loud passages: what is quieter may have been trimmed as silence
_SLACK_FRAMES = round(1.5 / FRAME_SECONDS)
_MIN_FRAMES = round(4 / FRAME_SECONDS)
_EDGE_FRAMES = 2 * BLOCK_FRAMES  # a cut makes peaks of its own
_STRONG_RANKS = 3
_RUN_PEAKS = 24
_LEAST_IN_A_RUN, _LEAST_IN_ALL = 0.6, 0.85


class Placement(NamedTuple):
    """How one recording lies within another."""

    start: float
    """The second of the other at which it begins; negative if it begins with more silence."""
    whole: bool
    """Whether it has all that can be heard of the other."""


class _Sound(NamedTuple):
    peaks: Peaks
    audible: BoolArray
    """For each block."""
    first: int
    last: int
    """The frames that enclose what is audible."""

    @classmethod
    def of(cls, words: IntArray) -> "_Sound":
        levels = loudness_db(words)
        loud = np.percentile(levels[levels > levels.max() - 60], 90)
        audible = levels > loud - _AUDIBLE_DB
        first, last = np.flatnonzero(audible)[[0, -1]].tolist()
        return cls(unpack(words), audible, first * BLOCK_FRAMES, (last + 1) * BLOCK_FRAMES)


def place(part: IntArray, other: IntArray, offsets: Iterable[int]) -> Placement | None:
    """How all that is audible of `part` lies within `other` at one of these offsets in frames, if it does."""
    inner, outer = _Sound.of(part), _Sound.of(other)
    for offset in offsets:
        early, late = inner.first + offset - outer.first, outer.last - inner.last - offset
        first, last = max(inner.first + offset, outer.first), min(inner.last + offset, outer.last)
        if min(early, late) >= -_SLACK_FRAMES and last - first >= _MIN_FRAMES:
            first, last = first + _EDGE_FRAMES, last - _EDGE_FRAMES
            there = _shared(inner, outer, offset, first - offset, last - offset)
            if _throughout(there) and _throughout(_shared(outer, inner, -offset, first, last)):
                return Placement(offset * FRAME_SECONDS, max(early, late) <= _SLACK_FRAMES)
    return None


def overlap_wholly(a: IntArray, b: IntArray) -> bool:
    """Whether either fingerprint is a copy or an excerpt of the other."""
    pair = a, b
    return any(
        place(pair[part], whole, offsets)
        for whole, suspects in zip(pair, find_suspects(pair), strict=True)
        for part, offsets in suspects
    )


def _shared(sound: _Sound, other: _Sound, offset: int, first: int, last: int) -> BoolArray:
    """For each strong, audible peak between two frames, whether `other` has any peak beside it."""
    own = slice(*np.searchsorted(sound.peaks.frames, [first, last]))
    frames, bins, ranks = (column[own] for column in sound.peaks)
    judged = (ranks < _STRONG_RANKS) & sound.audible[frames // BLOCK_FRAMES]
    points = np.append(other.peaks.frames.astype(np.int64) << 9 | other.peaks.bins, np.iinfo(np.int64).max)
    lowest = (frames[judged] + offset + np.arange(-1, 2)[:, None] << 9) + bins[judged] - 1
    return np.asarray((points[np.searchsorted(points, lowest)] <= lowest + 2).any(axis=0))


def _throughout(shared: BoolArray) -> bool:
    if len(shared) < _RUN_PEAKS // 2 or shared.mean() < _LEAST_IN_ALL:
        return False
    run = min(_RUN_PEAKS, len(shared))
    return bool(np.convolve(shared, np.ones(run) / run, "valid").min() >= _LEAST_IN_A_RUN)
