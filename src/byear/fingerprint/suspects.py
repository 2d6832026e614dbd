"""Finds which fingerprints may lie within which, in about linear time.

Every fingerprint leaves a few probes in one sorted table, and then all of its triples of strong peaks are
looked up there. Unlike pairs, triples are so rare that unrelated music hardly shares any.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.fingerprint.record import Peaks, unpack
from byear.kernels import kernel

_PROBES = 160
_PROBE_RANKS, _SEARCH_RANKS = 4, 7
_TRIPLE_FRAMES = 24
_SCRAMBLER = 0x61C8864680B583EB
_MAX_SHARERS = 256  # of one triple
_MIN_VOTES, _MIN_SHARE = 3, 0.04  # of its probes; a copy at the worst offset keeps about a tenth
_MAX_OFFSETS = 32
_FRAME_BITS = 23  # twice the frames of the longest recording fit


class Suspect(NamedTuple):
    """Fingerprint `part` may begin at one of these frames of another, the likeliest first."""

    part: int
    offsets: list[int]


def find_suspects(fingerprints: Sequence[IntArray]) -> Iterator[list[Suspect]]:
    """For each fingerprint in turn, the others that share a passage with it."""
    keys, places = (
        np.empty(_PROBES * len(fingerprints), np.uint32),
        np.empty(_PROBES * len(fingerprints), np.int64),
    )
    count, needed = 0, np.empty(len(fingerprints))
    for number, words in enumerate(fingerprints):
        own, frames = _triples(unpack(words), _PROBE_RANKS)
        chosen = np.linspace(0, len(own) - 1, min(len(own), _PROBES)).astype(int)
        needed[number] = max(_MIN_VOTES, _MIN_SHARE * len(chosen))
        new = slice(count, count := count + len(chosen))
        keys[new], places[new] = (
            own[chosen],
            (number << _FRAME_BITS) + (1 << _FRAME_BITS - 1) - frames[chosen],
        )
    order = np.argsort(keys[:count])
    keys, places = keys[order], places[order]
    shift = min(max(29 - count.bit_length(), 5), 27)
    present = np.zeros(1 << 32 - shift, bool)
    present[keys >> shift] = True
    starts = np.searchsorted(keys >> shift + 4, np.arange((len(present) >> 4) + 1, dtype=np.uint32))

    for number, words in enumerate(fingerprints):
        own, frames = _triples(unpack(words), _SEARCH_RANKS)
        hopeful = np.flatnonzero(present[own >> shift])
        own, buckets = own[hopeful], own[hopeful] >> shift + 4
        votes = _votes(keys, places, own, frames[hopeful], starts[buckets], starts[buckets + 1])
        yield _tally(np.sort(votes[votes >> _FRAME_BITS != number]), needed)


def _tally(votes: IntArray, needed: FloatArray) -> list[Suspect]:
    """From ascending votes, each a fingerprint's number above an offset."""
    support = np.searchsorted(votes, votes + 1, "right") - np.arange(len(votes))
    crowds = np.flatnonzero((support >= needed[votes >> _FRAME_BITS]) & (np.diff(votes, prepend=-1) > 0))
    offsets: dict[int, list[int]] = {}
    for first in crowds[np.argsort(-support[crowds], kind="stable")]:
        part, offset = divmod(int(votes[first + support[first] // 2]), 1 << _FRAME_BITS)
        offset -= 1 << _FRAME_BITS - 1
        known = offsets.setdefault(part, [])
        if len(known) < _MAX_OFFSETS and all(abs(offset - other) > 1 for other in known):
            known.append(offset)
    return [Suspect(*each) for each in offsets.items()]


def _triples(peaks: Peaks, ranks: int) -> tuple[IntArray, IntArray]:
    """The key and first frame of each triple of nearby peaks whose ranks add up to less than `ranks`."""
    strong = peaks.ranks < ranks
    columns = peaks.frames[strong], peaks.bins[strong], peaks.ranks[strong]
    room = 4 * len(columns[0])
    keys, frames = np.empty(room, np.uint32), np.empty(room, np.int64)
    count = _fill_triples(*columns, ranks, keys, frames)
    return keys[:count], frames[:count]


@kernel
def _fill_triples(
    frames: IntArray, bins: IntArray, ranks: IntArray, limit: int, keys: IntArray, starts: IntArray
) -> int:
    """Returns how many there are. A peak begins more than its share only if those before it left room."""
    count = end = 0
    for first in range(len(frames)):
        while end < len(frames) and frames[end] <= frames[first] + _TRIPLE_FRAMES:
            end += 1
        room = (first + 1) * len(keys) // len(frames)
        for second in range(first + 1, end):
            spare = limit - ranks[first] - ranks[second]
            pair = (bins[first] << 9 | bins[second]) << 5 | frames[second] - frames[first]
            if spare > 0 and frames[second] > frames[first] and pair * _SCRAMBLER >> 40 & 1:  # half suffice
                for third in range(second + 1, end):
                    if count < room:
                        plain = (pair << 9 | bins[third]) << 5 | frames[third] - frames[second]
                        keys[count], starts[count] = plain * _SCRAMBLER >> 32, frames[first]
                        count += ranks[third] < spare
    return count


@kernel
def _votes(
    keys: IntArray, places: IntArray, wanted: IntArray, frames: IntArray, starts: IntArray, ends: IntArray
) -> IntArray:
    votes = np.empty(np.minimum(ends - starts, _MAX_SHARERS).sum(), np.int64)
    count = 0
    for triple in range(len(wanted)):
        for probe in range(starts[triple], min(ends[triple], starts[triple] + _MAX_SHARERS)):
            votes[count] = places[probe] + frames[triple]
            count += keys[probe] == wanted[triple]
    return votes[:count]
