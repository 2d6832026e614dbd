"""Decides from two fingerprints whether their recordings are alike enough to be worth decoding.

Most of the strong peaks of each must be in the other. That holds of copies and excerpts, and also of edits,
damaged copies and mixes with a soft part more: telling those apart takes the waveforms.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from byear.arrays import BoolArray, IntArray
from byear.fingerprint.record import BLOCK_FRAMES, FRAME_SECONDS, loudness_db, unpack

_AUDIBLE_DB = 28  # under a recording's loud passages
_MIN_FRAMES = round(3 / FRAME_SECONDS)
_STRONG_RANKS = 4  # 8 peaks a second
_RUN = 16  # strong peaks that are placed together, so that the offset may change every two seconds
_NEAR = 2  # frames and bins
_MIN_OVERLAP = 0.8  # of the shorter one
# Shares of the strong peaks, chosen on benchmarks/duplicates.py. Copies at 48 kb/s keep over 0.9, and one
# channel of wide stereo over 0.65.
SAME, ALIKE = 0.88, 0.6
_CUT_MISSES = 1 / 3


class Sound:
    """A fingerprint, ready to be compared."""

    def __init__(self, words: IntArray) -> None:
        frames, bins, ranks = unpack(words)
        levels = loudness_db(words)
        audible = levels > np.percentile(levels[levels > levels.max() - 60], 90) - _AUDIBLE_DB
        blocks = np.flatnonzero(audible)
        self.first, self.last = int(blocks[0]) * BLOCK_FRAMES, int(blocks[-1] + 1) * BLOCK_FRAMES
        self._points = frames.astype(np.int64) << 9 | bins
        self._strong = self._points[(ranks < _STRONG_RANKS) & audible[frames // BLOCK_FRAMES]]

    @cached_property
    def _widened(self) -> IntArray:
        """Each peak at every frame near its own, in order, and then a point past them all."""
        near = np.arange(-_NEAR, _NEAR + 1)[:, None] << 9
        return np.append(np.sort(self._points + near, axis=None), np.iinfo(np.int64).max)

    def shared_with(self, other: Sound, offsets: IntArray, first: int, last: int) -> BoolArray:
        """Shape (offsets, peaks): whether `other` has a peak beside each strong one between these frames."""
        strong = self._strong[slice(*self._strong.searchsorted([first << 9, last << 9]))]
        lowest = strong + (offsets[:, None] << 9) - _NEAR
        return np.asarray(other._widened[other._widened.searchsorted(lowest)] <= lowest + 2 * _NEAR)


def likeness(ours: Sound, theirs: Sound, offsets: Sequence[int]) -> tuple[float, list[int]]:
    """The share of strong peaks that the two have in common, and the offsets with the best first.

    An offset is a frame of theirs at which ours may begin.
    """
    shifts = np.array(offsets)
    firsts, lasts = np.maximum(ours.first, theirs.first - shifts), np.minimum(ours.last, theirs.last - shifts)
    shorter = min(ours.last - ours.first, theirs.last - theirs.first)
    if (lasts - firsts).max() < max(_MIN_OVERLAP * shorter, _MIN_FRAMES):
        return 0, []
    if ours.last - ours.first == shorter:
        whole = ours.shared_with(theirs, shifts, ours.first, ours.last)
    else:
        whole = theirs.shared_with(ours, -shifts, theirs.first, theirs.last)
    order = np.argsort(-whole.sum(axis=1), kind="stable")
    shift, first, last = shifts[order[:1]], firsts[order[0]], lasts[order[0]]
    plain = min(
        _share(ours.shared_with(theirs, shift, first, last)),
        _share(theirs.shared_with(ours, -shift, first + shift[0], last + shift[0])),
    )
    # Where a piece was cut out, each offset fits only its own part, and together they miss far less.
    pieced = _share(whole)
    is_cut = pieced >= SAME and 1 - pieced < _CUT_MISSES * (1 - plain)
    return max(plain, SAME * is_cut), shifts[order].tolist()


def _share(shared: BoolArray) -> float:
    """Of the peaks that are shared, where each run of them is taken at the offset that suits it best."""
    if shared.shape[1] < _RUN:
        return 0
    runs = np.add.reduceat(shared, np.arange(0, shared.shape[1], _RUN), axis=1, dtype=np.int64)
    return float(runs.max(axis=0).sum() / shared.shape[1])
