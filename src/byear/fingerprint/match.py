"""Finds a clip in a table: shared hashes propose alignments, and all the stored peaks judge each one.

An alignment's `shift` is the tick of the table's axis at which the clip's tick 0 lies.
"""

from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, FloatArray, IntArray
from byear.fingerprint.clip import Clip
from byear.fingerprint.record import BLOCK_FRAMES, FIRST_PEAK_WORD
from byear.fingerprint.table import GAP_FRAMES, PAGE_FRAMES, Table
from byear.kernels import kernel

_MAX_POSTINGS = 400_000
_MAX_PROPOSALS = 600
_NEAR_TICKS, _CROWD_TICKS = 2, 6
_PRIOR_VARIANCE = 6.0  # keeps a handful of peaks from convincing
_RANK_DISCOUNT = 0.04  # weaker peaks are likelier lost to noise


class Alignments(NamedTuple):
    tracks: IntArray
    ticks: IntArray
    """Where in its track the clip's tick 0 lies; negative if the track begins during the clip."""
    certainties: FloatArray


def align(table: Table, clip: Clip, allowed: BoolArray) -> Alignments:
    """The likeliest alignments of `clip` with the `allowed` tracks, at a capped cost."""
    shifts, votes = _tally(np.sort(_look_up(table, clip)))
    if not allowed.all():
        kept = allowed[_tracks_at(table, shifts)]
        shifts, votes = shifts[kept], votes[kept]
    if len(shifts) > _MAX_PROPOSALS:
        shifts = shifts[np.argpartition(-votes, _MAX_PROPOSALS)[:_MAX_PROPOSALS]]
    tracks = _tracks_at(table, shifts)
    ticks, certainties = _judge(table, clip, tracks, shifts - 2 * table.frame_starts[tracks])
    return Alignments(tracks, ticks, certainties)


def _tracks_at(table: Table, shifts: IntArray) -> IntArray:
    return np.searchsorted(table.frame_starts[1:-1], shifts // 2 + GAP_FRAMES - 1, side="right")


def _look_up(table: Table, clip: Clip) -> IntArray:
    """The shift that each shared hash implies. If there are too many, the commonest hashes are left out."""
    buckets = clip.hashes >> table.low_bits
    starts, ends = table.buckets[buckets], table.buckets[buckets + 1]
    sizes = ends - starts
    if sizes.sum() > _MAX_POSTINGS:
        ascending = np.sort(sizes)
        ends = np.where(sizes < ascending[np.argmax(np.cumsum(ascending) > _MAX_POSTINGS)], ends, starts)
    return _shifts(table.postings, table.low_bits, starts, ends, clip.hashes, clip.ticks)


@kernel
def _shifts(
    postings: IntArray, low_bits: int, starts: IntArray, ends: IntArray, hashes: IntArray, ticks: IntArray
) -> IntArray:
    shifts = np.empty((ends - starts).sum(), np.int32)
    mask, count = (1 << low_bits) - 1, 0
    for pair in range(len(hashes)):
        bucket, wanted, tick = postings[starts[pair] : ends[pair]], hashes[pair] & mask, ticks[pair]
        for at in range(len(bucket)):
            shifts[count] = 2 * (bucket[at] >> low_bits) - tick
            count += bucket[at] & mask == wanted
    return shifts[:count]


@kernel
def _tally(shifts: IntArray) -> tuple[IntArray, IntArray]:
    """The median and the size of each crowd in ascending `shifts`."""
    medians, votes = np.empty(len(shifts), np.int64), np.empty(len(shifts), np.int32)
    count = first = 0
    for at in range(1, len(shifts) + 1):
        if at == len(shifts) or shifts[at] > min(shifts[at - 1] + _NEAR_TICKS, shifts[first] + _CROWD_TICKS):
            medians[count], votes[count] = shifts[(first + at) // 2], at - first
            count += at - first > 1
            first = at
    return medians[:count], votes[:count]


@kernel
def _judge(table: Table, clip: Clip, tracks: IntArray, ticks: IntArray) -> tuple[IntArray, FloatArray]:
    """For each alignment, the best within a tick of it, and its certainty."""
    best, certainties = ticks.copy(), np.zeros(len(ticks))
    length = clip.evidence.shape[1]
    for at in range(len(ticks)):
        track, tick = tracks[at], ticks[at]
        page = max(tick, 0) // (2 * PAGE_FRAMES)
        first = table.pages[table.frame_starts[track] // PAGE_FRAMES + page]
        block = 2 * (page * PAGE_FRAMES - BLOCK_FRAMES) - tick
        early = exact = late = 0.0
        variance = _PRIOR_VARIANCE
        for word in table.words[first : table.word_starts[track + 1]]:
            if word < FIRST_PEAK_WORD:
                block += 2 * BLOCK_FRAMES
                if block >= length:
                    break
                continue
            moment, weight = block + 2 * (word & 7), 1 - _RANK_DISCOUNT * (word >> 3 & 15)
            if 0 < moment < length - 1:
                row = word >> 7
                early += weight * clip.evidence[row, moment + 1]
                exact += weight * clip.evidence[row, moment]
                late += weight * clip.evidence[row, moment - 1]
                variance += weight * weight * clip.variance[row]
        total = max(early, exact, late)
        best[at] = tick if total == exact else tick - 1 if total == early else tick + 1
        certainties[at] = total / np.sqrt(variance)
    return best, certainties
