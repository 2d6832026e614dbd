"""Decides whether one fingerprint is a copy or an excerpt of another.

Every few seconds of each must have its strong peaks in the other. A voice, or any part, that only one of
them has fails that where it sounds, however alike they are elsewhere. A softer part shows in the `bands`.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, IntArray
from byear.fingerprint.bands import added_db
from byear.fingerprint.record import BLOCK_FRAMES, FRAME_SECONDS, Peaks, loudness_db, unpack
from byear.fingerprint.stored import Stored
from byear.fingerprint.suspects import find_suspects

# Below a recording's loud passages. What is under the first may have been trimmed as silence; the second
# is further down, so that a tail which hovers about the first doesn't make two copies differ in length.
_AUDIBLE_DB, _FAINT_DB = 28, 36
_SLACK_FRAMES = round(1.5 / FRAME_SECONDS)
_HUSHED_DB, _HUSHED_BLOCKS = 50, 32  # more than 8 s of that is a soft passage, and no mere tail
_MIN_FRAMES = round(4 / FRAME_SECONDS)
_EDGE_FRAMES = 2 * BLOCK_FRAMES  # a cut makes peaks of its own
_STRONG_RANKS = 4  # 8 peaks a second
_MIN_PEAKS = 16
_LEAST_SHARED = {32: 0.65, 96: 0.82, 480: 0.91}  # of any so many strong peaks in a row
_NEAR = 2  # frames and bins
_NEARLY_ALL, _MAX_DRIFT_DB, _MAX_CLIPPED_DB = 0.985, 0.1, 0.2
_MAX_ADDED_DB = 0.02
_SMOOTHING = np.hanning(26)[1:-1]  # in blocks


class Placement(NamedTuple):
    """How one recording lies within another."""

    start: float
    """The second of the other at which it begins; negative if it begins with more silence."""
    whole: bool
    """Whether it has all that can be heard of the other."""
    drift_db: float
    """How far their loudness typically differs, gain aside. Between mere encodings, under 0.05."""


class _Sound:
    def __init__(self, words: IntArray) -> None:
        self.words = words
        levels = loudness_db(words)
        levels -= np.percentile(levels[levels > levels.max() - 60], 90)
        self.levels, self.audible_blocks = levels, levels > -_AUDIBLE_DB
        self.audible, self.faint = _extent(self.audible_blocks), _extent(levels > -_FAINT_DB)

    @cached_property
    def peaks(self) -> Peaks:
        return unpack(self.words)

    def fits_in(self, other: "_Sound", offset: int) -> bool:
        first, last = self.audible + offset
        if first < other.faint[0] - _SLACK_FRAMES or last > other.faint[1] + _SLACK_FRAMES:
            return False
        hushed = np.flatnonzero(self.levels > -_HUSHED_DB) + offset // BLOCK_FRAMES
        return bool(((hushed < 0) | (hushed >= len(other.levels))).sum() <= _HUSHED_BLOCKS)

    def shared_with(self, other: "_Sound", offset: int, first: int, last: int) -> BoolArray:
        """For each strong peak between two of this sound's frames, whether `other` has any peak beside it."""
        frames, bins, ranks = _between(self.peaks, first, last)
        judged = (ranks < _STRONG_RANKS) & self.audible_blocks[frames // BLOCK_FRAMES]
        there = _between(other.peaks, first + offset - _NEAR, last + offset + _NEAR)
        points = np.append(there.frames.astype(np.int64) << 9 | there.bins, np.iinfo(np.int64).max)
        lowest = (frames[judged] + offset + np.arange(-_NEAR, _NEAR + 1)[:, None] << 9) + bins[judged] - _NEAR
        return np.asarray((points[np.searchsorted(points, lowest)] <= lowest + 2 * _NEAR).any(axis=0))

    def drift_db(self, other: "_Sound", offset: int) -> float:
        """How far the two sounds' loudness typically differs, gain aside, taken over a few seconds."""
        own, theirs = (
            10 * np.log10(np.convolve(10 ** (sound.levels / 10), _SMOOTHING, "valid"))
            for sound in (self, other)
        )
        places = np.arange(len(own)) + offset / BLOCK_FRAMES
        compared = (own > own.max() - 20) & (places >= 0) & (places <= len(theirs) - 1)
        if not compared.any():
            return 0
        gaps = own[compared] - np.interp(places[compared], np.arange(len(theirs)), theirs)
        return float(np.abs(gaps - np.median(gaps)).mean())


def place(part: Stored, other: Stored, offsets: Iterable[int], *, coarse: bool) -> Placement | None:
    """How all that is audible of `part` lies within `other` at one of these offsets in frames, if it does.

    A `coarse` encoding fills the gaps between partials as a soft voice would, so its bands are ignored.
    """
    inner, outer = _Sound(part.words), _Sound(other.words)
    for offset in offsets:
        if inner.fits_in(outer, offset) and (shared := _share_in_common(inner, outer, offset)):
            # Clipping alters the loudness a little, coarse encoding some peaks, and another mix both.
            drift = inner.drift_db(outer, offset)
            steady = drift <= (_MAX_CLIPPED_DB if shared >= _NEARLY_ALL else _MAX_DRIFT_DB)
            if steady and (coarse or added_db(part.bands, other.bands, offset) <= _MAX_ADDED_DB):
                return Placement(offset * FRAME_SECONDS, outer.fits_in(inner, -offset), drift)
    return None


def overlap_wholly(a: Stored, b: Stored, *, coarse: bool) -> bool:
    """Whether either fingerprint is a copy or an excerpt of the other."""
    pair = a, b
    return any(
        place(pair[part], whole, offsets, coarse=coarse)
        for whole, suspects in zip(pair, find_suspects([a.words, b.words]), strict=True)
        for part, offsets in suspects
    )


def _share_in_common(inner: _Sound, outer: _Sound, offset: int) -> float:
    """Of the strong peaks where the two overlap; 0 if they part ways anywhere."""
    first = max(inner.faint[0] + offset, outer.faint[0]) + _EDGE_FRAMES
    last = min(inner.faint[1] + offset, outer.faint[1]) - _EDGE_FRAMES
    if last - first < _MIN_FRAMES - 2 * _EDGE_FRAMES:
        return 0
    there = inner.shared_with(outer, offset, first - offset, last - offset)
    if not _throughout(there) or not _throughout(back := outer.shared_with(inner, -offset, first, last)):
        return 0
    return float(min(there.mean(), back.mean()))


def _throughout(shared: BoolArray) -> bool:
    if len(shared) < _MIN_PEAKS:
        return False
    totals = np.cumsum(np.append(0, shared))
    runs = ((min(run, len(shared)), least) for run, least in _LEAST_SHARED.items())
    return all((totals[run:] - totals[:-run]).min() >= least * run for run, least in runs)


def _extent(blocks: BoolArray) -> IntArray:
    """The frames that enclose the true blocks."""
    return np.asarray((np.flatnonzero(blocks)[[0, -1]] + np.arange(2)) * BLOCK_FRAMES)


def _between(peaks: Peaks, first: int, last: int) -> Peaks:
    inside = slice(*np.searchsorted(peaks.frames, [first, last]))
    return Peaks(*(column[inside] for column in peaks))
