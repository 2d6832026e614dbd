"""Finds which fingerprints may share their sound, in about linear time.

Every fingerprint leaves a few probes in one sorted table, and then all of another's triples of strong peaks
are looked up there. Unlike pairs, triples are so rare that unrelated music hardly shares any (Six and Leman
2014 hash triples too). So a short fingerprint is found within a long one, but not the other way round.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, FloatArray, IntArray, read_only
from byear.fingerprint.record import BLOCK_FRAMES, FIRST_PEAK_WORD
from byear.kernels import kernel

PROBES = 160
NO_FRAME = -1
_PROBE_RANKS, _SEARCH_RANKS = 4, 6  # a copy's peaks change rank a little; 7 found no more groups
_TRIPLE_FRAMES = 24
_TRIPLES_A_PEAK = 4  # on average, at most: music has about two
_SCRAMBLER = 0x61C8864680B583EB
_MAX_SHARERS = 16  # of one triple; so tracks that share a loop don't cost the square of their number
_MIN_VOTES, _MIN_SHARE = 3, 0.04  # of its probes; a copy at the worst offset keeps about a tenth
# Chance hardly ever lays two openings together, so there fewer will do, as one channel of wide stereo needs.
_MIN_OPENING_VOTES = 2
# A copy's votes come from all over it, and a sampled passage's don't. They must span so much of the shorter
# one for each pair of them, up to a quarter. Chance denies that to 1 in 200 copies with 6 votes.
_SPREAD_A_PAIR, _SPREAD = 1 / 40, 1 / 4
_MAX_OFFSETS = 6
# A vote is a row, an offset, the probe's number, and how many share its triple. An entry of the table is a
# hash, and then the probe's place among all.
_FRAME_BITS = 23  # twice the frames of the longest recording fit
_PROBE_BITS, _SHARER_BITS, _PLACE_BITS = 8, 5, 31
_BUCKET_BITS = 7  # a bucket of the sorted probes spans so many bits of the filter


class Candidate(NamedTuple):
    """The fingerprint of row `part` may begin at one of these frames of another, the likeliest first."""

    votes: float
    """Each weighed by how rare its triple is."""
    part: int
    offsets: list[int]


def probes_of(fingerprints: Sequence[IntArray]) -> tuple[IntArray, IntArray]:
    """The probes' hashes and frames, each of shape (fingerprints, PROBES). Spare places have `NO_FRAME`."""
    hashes = np.zeros((len(fingerprints), PROBES), np.uint32)
    frames = np.full(hashes.shape, NO_FRAME, np.int32)
    for row, words in enumerate(fingerprints):
        own, starts = _triples(read_only(words), _PROBE_RANKS)
        count = min(len(own), PROBES)
        chosen = np.arange(count) * len(own) // max(count, 1)
        hashes[row, :count], frames[row, :count] = own[chosen], starts[chosen]
    return hashes, frames


class ProbeTable:
    """The probes of many fingerprints, a row each. `only` leaves out those that these fingerprints lack."""

    def __init__(self, hashes: IntArray, frames: IntArray, *, only: Sequence[IntArray] | None = None) -> None:
        kept = frames != NO_FRAME
        self._frames, self._spans = read_only(frames), frames.max(axis=1) - frames[:, 0]
        self._needed = np.maximum(_MIN_VOTES, _MIN_SHARE * kept.sum(axis=1))
        if only is not None:
            wanted = np.zeros(1 << 22, bool)
            for words in only:
                wanted[_triples(read_only(words), _SEARCH_RANKS)[0] >> 10] = True
            kept &= wanted[hashes >> 10]
        self._entries = hashes[kept].astype(np.int64) << _PLACE_BITS | np.flatnonzero(kept)
        self._entries.sort()
        # A filter of about 16 bits a probe spares most lookups their search.
        self._shift = int(np.clip(28 - len(self._entries).bit_length(), 3, 22))
        bits = self._entries >> _PLACE_BITS + self._shift
        present = np.zeros(1 << 32 - self._shift, bool)
        present[bits] = True
        self._filter = np.packbits(present, bitorder="little")
        counts = np.bincount(bits >> _BUCKET_BITS, minlength=len(present) >> _BUCKET_BITS)
        self._buckets = np.append(0, np.cumsum(counts)).astype(np.int32)

    def within(self, words: IntArray, *, own_row: int = -1, most: int) -> list[Candidate]:
        """The `most` likeliest rows, but for its own, that share much of their length, or of this one's."""
        hashes, frames = _triples(read_only(words), _SEARCH_RANKS)
        table = self._filter, self._shift, self._buckets, self._entries, self._frames
        votes = _look_up(hashes, frames, own_row, *table)
        votes.sort()
        # Votes within a frame of each other count together. Nearly all are alone, and go at once.
        places, is_joined = votes >> _PROBE_BITS + _SHARER_BITS, np.zeros(len(votes) + 1, bool)
        is_joined[1:-1] = places[1:] - places[:-1] <= 1
        is_joined = is_joined[1:] | is_joined[:-1]
        votes, places = votes[is_joined], places[is_joined]
        rows, offsets = places >> _FRAME_BITS, places % (1 << _FRAME_BITS) - (1 << _FRAME_BITS - 1)
        firsts, ends = np.arange(len(votes)), places.searchsorted(places + 1, "right")
        enough = ends - firsts >= np.where(np.abs(offsets) <= 1, _MIN_OPENING_VOTES, self._needed[rows])
        if enough.any():
            counted = np.maximum.accumulate(ends * enough) > firsts
            enough[counted] &= self._is_spread(votes[counted], rows[counted], frames[-1] - frames[0])
        if not enough.any():
            return []
        firsts = np.flatnonzero(enough & (np.diff(places, prepend=-1) > 0))
        totals = np.append(0, np.cumsum(1 / (votes % (1 << _SHARER_BITS))))
        middles = (firsts + ends[firsts]) // 2
        return _likeliest(totals[ends[firsts]] - totals[firsts], rows[middles], offsets[middles], most)

    def _is_spread(self, votes: IntArray, rows: IntArray, whole_frames: int) -> BoolArray:
        """For each vote, whether those of its row span enough."""
        frames = self._frames[rows, (votes >> _SHARER_BITS) % (1 << _PROBE_BITS)]
        is_first = np.ones(len(rows), bool)
        is_first[1:] = rows[1:] != rows[:-1]
        (firsts,) = is_first.nonzero()
        spans = np.maximum.reduceat(frames, firsts) - np.minimum.reduceat(frames, firsts)
        counts = rows.searchsorted(rows[firsts], "right") - firsts
        shorter = np.minimum(self._spans[rows[firsts]], whole_frames)
        shares = np.minimum(_SPREAD_A_PAIR * counts * (counts - 1) / 2, _SPREAD)
        return np.asarray(spans >= shorter * shares).repeat(counts)


def _likeliest(support: FloatArray, rows: IntArray, offsets: IntArray, most: int) -> list[Candidate]:
    """Of crowds of votes, each with its weight, row and offset."""
    found: dict[int, Candidate] = {}
    # Among the rounds of a loop, the one that lays the two openings together is the likeliest.
    for crowd in np.lexsort((np.abs(offsets), -support.round(2)))[: 4 * most * _MAX_OFFSETS].tolist():
        row, offset = int(rows[crowd]), int(offsets[crowd])
        if row in found or len(found) < most:
            known = found.setdefault(row, Candidate(float(support[crowd]), row, [])).offsets
            if len(known) < _MAX_OFFSETS and all(abs(offset - other) > 1 for other in known):
                known.append(offset)
    return list(found.values())


@kernel
def _triples(words: IntArray, limit: int) -> tuple[IntArray, IntArray]:
    """The hash and first frame of each triple of nearby peaks whose ranks add up to less than `limit`."""
    frames, bins, ranks = np.empty((3, len(words)), np.int64)
    peaks, block = 0, -1
    for word in words:  # as `record.unpack`, without a branch
        block += word < FIRST_PEAK_WORD
        frames[peaks], bins[peaks], ranks[peaks] = (
            block * BLOCK_FRAMES + (word & 7),
            word >> 7,
            word >> 3 & 15,
        )
        peaks += (word >= FIRST_PEAK_WORD) & (ranks[peaks] < limit)

    hashes, starts = (
        np.empty(_TRIPLES_A_PEAK * peaks + 1, np.uint32),
        np.empty(_TRIPLES_A_PEAK * peaks + 1, np.int32),
    )
    seconds = np.empty(peaks, np.int64)
    count = end = 0
    for first in range(peaks):
        while end < peaks and frames[end] <= frames[first] + _TRIPLE_FRAMES:
            end += 1
        pairs = 0
        for second in range(first + 1, end):
            apart = frames[second] - frames[first]
            is_chosen = (
                (bins[first] << 9 | bins[second]) << 5 | apart
            ) * _SCRAMBLER >> 40 & 1  # half suffice
            seconds[pairs] = second
            pairs += is_chosen & (apart > 0) & (ranks[first] + ranks[second] < limit)
        room = _TRIPLES_A_PEAK * (first + 1)  # a peak begins more than its share only if others left room
        for second in seconds[:pairs]:
            spare = limit - ranks[first] - ranks[second]
            pair = (bins[first] << 9 | bins[second]) << 5 | frames[second] - frames[first]
            for third in range(second + 1, end):
                plain = (pair << 9 | bins[third]) << 5 | frames[third] - frames[second]
                hashes[count], starts[count] = plain * _SCRAMBLER >> 32, frames[first]
                count += (ranks[third] < spare) & (count < room)
    return hashes[:count], starts[:count]


@kernel
def _look_up(
    wanted: IntArray,
    frames: IntArray,
    own_row: int,
    present: IntArray,
    shift: int,
    buckets: IntArray,
    entries: IntArray,
    probe_frames: IntArray,
) -> IntArray:
    """The votes of the probes that have one of these hashes.

    Each loop reads from one large array, and hardly branches, so that its cache misses overlap.
    """
    hopeful, count = np.empty(len(wanted) + 1, np.int64), 0
    for triple in range(len(wanted)):
        bit = np.int64(wanted[triple]) >> shift
        hopeful[count] = triple
        count += present[bit >> 3] >> (bit & 7) & 1
    firsts, lengths = np.empty((2, count), np.int64)
    for place in range(count):
        bucket = np.int64(wanted[hopeful[place]]) >> shift + _BUCKET_BITS
        firsts[place], lengths[place] = buckets[bucket], buckets[bucket + 1] - buckets[bucket]
    searching, left = np.arange(count), count
    while left:  # a step of every binary search in turn
        searched, left = left, 0
        for place in searching[:searched]:
            half = lengths[place] >> 1
            is_later = entries[firsts[place] + half] >> _PLACE_BITS < wanted[hopeful[place]]
            firsts[place] += is_later * (half + 1)
            lengths[place] = half - is_later * (1 - (lengths[place] & 1))
            searching[left] = place
            left += lengths[place] > 0

    votes, places = np.empty((2, count * _MAX_SHARERS), np.int64)
    total = 0
    for place in range(count):
        triple, first, end = hopeful[place], firsts[place], firsts[place]
        while end < min(len(entries), first + _MAX_SHARERS) and entries[end] >> _PLACE_BITS == wanted[triple]:
            end += 1
        for entry in entries[first:end]:
            places[total] = entry & (1 << _PLACE_BITS) - 1
            votes[total] = np.int64(frames[triple]) << _PROBE_BITS + _SHARER_BITS | end - first
            total += places[total] // PROBES != own_row
    for vote in range(total):
        row, probe = divmod(places[vote], PROBES)
        start = (row << _FRAME_BITS) + (1 << _FRAME_BITS - 1) - probe_frames[row, probe]
        votes[vote] += (start << _PROBE_BITS | probe) << _SHARER_BITS
    return votes[:total]
