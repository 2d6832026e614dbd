"""Proposes alignments of a clip: where in the tables several of its pairs of peaks agree on one.

An unchanged clip votes for offsets, as in Wang (2003). A changed one is looked up at every pitch of a grid,
with every gap between its peaks that some tempo allows. Its votes then lie on a line whose slope is the
tempo, which a Hough transform finds. So one index serves both.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, IntArray
from byear.fingerprint.alignment import MAX_CHANGE, TEMPOS, Alignments
from byear.fingerprint.clip import Clip
from byear.fingerprint.record import BINS, RANKS, Peaks, unpack
from byear.fingerprint.table import PAIR_FRAMES, STORED_RANKS, Table, Tables, expand, hash_pairs, pair_peaks

# Of one table. These bound a search's time. Common hashes say little, and the quick bound lost no clip.
# With 1,000,000 for a changed clip, one in 25 was lost among 10,000 tracks.
_MAX_QUICK_POSTINGS, _MAX_POSTINGS, _MAX_CHANGED_POSTINGS = 10_000, 400_000, 2_500_000
_CROWD_TICKS = 2  # votes within a frame of each other are for one alignment
_PITCHES = np.exp(np.arange(np.log(1 - MAX_CHANGE), np.log(1 + MAX_CHANGE) + 0.003, 0.006))
"""A step apart, a peak at 1,300 Hz moves by a bin; most strong peaks are lower."""
_CHANGED_RANKS = 10  # with 8, one in 240 changed clips was lost; 12 found no more
_GAP_SLACK = 0.6  # frames by which rounding changes the gap between two peaks
_HOUGH_VOTES = 6000  # from one table; the densest are enough, since a true line has dozens
_SAMPLE_STEP = 128  # so few of the votes show about how dense the densest are
# Several numbers are sorted as one. From the top: a change, a tick of the table's axis, a tick of the clip.
_AXIS_BITS, _TICK_BITS = 32, 10
_PITCH_BITS = 6


class _Crowds(NamedTuple):
    """Groups of votes that agree, in one table."""

    ticks: IntArray
    """Of the table's axis, at the clip's middle."""
    votes: IntArray
    changes: IntArray
    """A place in the grid of pitches by tempos."""


def propose_unchanged(
    tables: Tables, allowed: BoolArray, clip: Clip, *, quick: bool, count: int
) -> Alignments:
    """The `count` alignments with most votes from the clip's pairs; if `quick`, from the strongest alone."""
    ranks, limit = (STORED_RANKS, _MAX_QUICK_POSTINGS) if quick else (RANKS, _MAX_POSTINGS)
    rows, ticks, _, _ = _most_voted(
        tables, allowed, _unchanged_voter(clip.peaks, ranks, clip.middle, limit), count
    )
    return Alignments(rows, ticks, np.ones(len(rows)), np.ones(len(rows)))


def propose_changed(tables: Tables, allowed: BoolArray, clip: Clip, *, count: int) -> Alignments:
    """The `count` alignments with most votes, at any tempo and pitch within `MAX_CHANGE`."""
    vote = partial(_vote_changed, *_changed_hashes(clip), clip.middle)
    rows, ticks, _, changes = _most_voted(tables, allowed, vote, count)
    pitches, tempos = np.divmod(changes, len(TEMPOS))
    return Alignments(rows, ticks, TEMPOS[tempos], _PITCHES[pitches])


def locate(tables: Tables, words: IntArray, *, count: int = 10) -> list[tuple[int, int, int]]:
    """Where up to 10 s of a stored fingerprint may begin: row, frame and votes, the most votes first."""
    peaks = unpack(words)
    middle = int(peaks.frames.max(initial=0))
    vote = _unchanged_voter([peaks], STORED_RANKS, middle, _MAX_POSTINGS)
    rows, ticks, votes, _ = _most_voted(tables, np.ones(tables.rows, bool), vote, count)
    found = zip(rows.tolist(), ((ticks - middle) // 2).tolist(), votes.tolist(), strict=True)
    return sorted(found, key=lambda each: -each[2])


def _most_voted(tables: Tables, allowed: BoolArray, vote: Callable[[Table], _Crowds], count: int) -> IntArray:
    """Shape (4, crowds), for the largest in all tables: the row, ascending; its tick; votes; change."""
    found = [np.empty((4, 0), np.int64)]
    for table, rows in tables.with_rows():
        if not (own := allowed[rows]).any():
            continue
        ticks, votes, changes = vote(table)
        kept = np.arange(len(ticks)) if own.all() else np.flatnonzero(own[table.tracks_at(ticks // 2)])
        kept = kept[_largest(votes[kept], count)]
        tracks = table.tracks_at(ticks[kept] // 2)
        track_ticks = ticks[kept] - 2 * table.frame_starts[tracks]
        found.append(np.stack([rows.start + tracks, track_ticks, votes[kept], changes[kept]]))
    crowds = np.concatenate(found, axis=1)
    crowds = crowds[:, _largest(crowds[2], count)]
    return crowds[:, np.argsort(crowds[0])]


def _largest(values: IntArray, count: int) -> IntArray:
    return np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))


def _look_up(table: Table, hashes: IntArray, labels: IntArray, limit: int) -> tuple[IntArray, IntArray]:
    """The frame of each stored pair that has one of the hashes, and that hash's label.

    Where that would be more than `limit`, the commonest hashes are left out.
    """
    buckets = hashes >> table.low_bits
    firsts = table.buckets.take(buckets).astype(np.intp)
    sizes = table.buckets.take(buckets + 1) - firsts
    if sizes.sum() > limit:
        ascending = np.sort(sizes)
        sizes[sizes >= ascending[np.argmax(np.cumsum(ascending) > limit)]] = 0
    postings = table.postings.take(expand(firsts, sizes))
    if not table.low_bits:
        return postings.view(np.int32), np.repeat(labels, sizes)
    owners, mask = np.repeat(np.arange(len(hashes)), sizes), (1 << table.low_bits) - 1
    same = np.flatnonzero((postings ^ hashes.astype(np.uint32).take(owners)) & mask == 0)
    return (postings.take(same) >> table.low_bits).view(np.int32), labels.take(owners.take(same))


def _crowds(ticks: IntArray, gap: int) -> tuple[IntArray, IntArray]:
    """The median and the size of each run of two or more ascending `ticks`, each within `gap` of the next."""
    near = np.flatnonzero(ticks[1:] - ticks[:-1] <= gap)
    firsts = np.flatnonzero(np.diff(near, prepend=-2) > 1)
    sizes = np.diff(firsts, append=len(near)) + 1
    return ticks[near[firsts] + sizes // 2], sizes


def _unchanged_voter(
    phases: Sequence[Peaks], ranks: int, middle: int, limit: int
) -> Callable[[Table], _Crowds]:
    keys = []
    for phase, peaks in enumerate(phases):
        earlier, later = pair_peaks(peaks, ranks=ranks)
        frames = peaks.frames[earlier]
        hashes = hash_pairs(peaks.bins[earlier], peaks.bins[later], peaks.frames[later] - frames)
        keys.append(hashes << _TICK_BITS | 2 * frames + phase)
    hashes, ticks = np.divmod(np.sort(np.concatenate(keys)), 1 << _TICK_BITS)  # in order, for the cache
    return partial(_vote_unchanged, hashes, (middle - ticks).astype(np.int32), limit)


def _vote_unchanged(hashes: IntArray, ticks_to_middle: IntArray, limit: int, table: Table) -> _Crowds:
    frames, ticks = _look_up(table, hashes, ticks_to_middle, limit * (1 + table.low_bits))
    ticks += 2 * frames
    ticks.sort()
    ticks, votes = _crowds(ticks, _CROWD_TICKS)
    return _Crowds(ticks, votes, np.zeros_like(votes))


def _changed_hashes(clip: Clip) -> tuple[IntArray, IntArray]:
    """The hashes that the clip's pairs may have had before a change, and the vote of each at frame 0."""
    peaks = clip.peaks[0]
    below, at, above = np.log(
        clip.magnitudes[2 * peaks.frames, peaks.bins + np.arange(-1, 2)[:, None]] + 1e-12
    )
    vertices = (above - below) / np.maximum(2 * (2 * at - below - above), 1e-6)  # of parabolas through them
    bins = (
        np.rint((peaks.bins + vertices.clip(-0.5, 0.5))[:, None] / _PITCHES).clip(max=BINS).astype(np.int32)
    )

    earlier, later = pair_peaks(peaks, ranks=_CHANGED_RANKS, frames=int(PAIR_FRAMES / (1 - MAX_CHANGE)))
    apart, gaps = (peaks.frames[later] - peaks.frames[earlier])[:, None], np.arange(1, PAIR_FRAMES + 1)
    pairs, places = np.nonzero(np.abs(gaps - apart) <= MAX_CHANGE * apart + _GAP_SLACK)
    earlier, later = earlier[pairs], later[pairs]
    keys = hash_pairs(bins[earlier], bins[later], gaps[places, None]) << _PITCH_BITS | np.arange(
        len(_PITCHES)
    )
    keys = np.sort(keys << _TICK_BITS | 2 * peaks.frames[earlier, None], axis=None)
    ticks, pitches = keys & (1 << _TICK_BITS) - 1, keys >> _TICK_BITS & (1 << _PITCH_BITS) - 1
    return keys >> _TICK_BITS + _PITCH_BITS, (
        pitches << _AXIS_BITS
    ) + clip.middle - ticks << _TICK_BITS | ticks


def _vote_changed(hashes: IntArray, labels: IntArray, middle: int, table: Table) -> _Crowds:
    frames, votes = _look_up(table, hashes, labels, _MAX_CHANGED_POSTINGS)
    votes += np.left_shift(frames, _TICK_BITS + 1, dtype=np.int64)
    votes.sort()
    votes = _densest(votes, int(2 * MAX_CHANGE * middle) << _TICK_BITS)
    pitches, ticks = np.divmod(votes >> _TICK_BITS, 1 << _AXIS_BITS)
    drifts = np.rint((TEMPOS[:, None] - 1) * (middle - (votes & (1 << _TICK_BITS) - 1))).astype(np.int64)
    changes = pitches * len(TEMPOS) + np.arange(len(TEMPOS))[:, None]
    lines, sizes = _crowds(np.sort((changes << _AXIS_BITS) + ticks + drifts, axis=None), 1)
    return _Crowds(lines & (1 << _AXIS_BITS) - 1, sizes, lines >> _AXIS_BITS)


def _densest(votes: IntArray, width: int) -> IntArray:
    """Those of the ascending `votes` that have most others within `width`, about `_HOUGH_VOTES` in all."""

    def begin_runs(size: int, step: int) -> BoolArray:
        """Whether every `step`th vote is the first of `size` that are within `width`."""
        return np.asarray(votes[size - 1 :: step] - votes[: 1 - size : step] <= width)

    size = 3
    while np.count_nonzero(begin_runs(size, _SAMPLE_STEP)) * _SAMPLE_STEP > 4 * _HOUGH_VOTES:
        size += 1 + size // 8
    firsts = np.flatnonzero(begin_runs(size, 1))
    while len(firsts) > _HOUGH_VOTES:
        size += 1 + size // 8
        firsts = firsts[firsts + size <= len(votes)]
        firsts = firsts[votes[firsts + size - 1] - votes[firsts] <= width]
    return votes[expand(firsts, np.minimum(np.diff(firsts, append=len(votes)), size))]
