"""A hash table from pairs of strong peaks to where they occur, beside the fingerprints themselves.

The tracks of a table lie end to end on one axis of frames, each after a gap longer than any clip.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import IntArray
from byear.fingerprint.record import BLOCK_FRAMES, FIRST_PEAK_WORD, FRAME_SECONDS, WORD, Peaks, unpack
from byear.kernels import kernel

HASH_BITS = 22
GAP_FRAMES = 320
PAGE_FRAMES = 8 * BLOCK_FRAMES
_PAIR_FRAMES = 16
_STORED_RANKS = 7  # about 40 pairs a second
_SCRAMBLER = 2592277  # odd, so no two hashes merge; evens out the buckets


class Table(NamedTuple):
    words: IntArray
    """Every track's fingerprint."""
    word_starts: IntArray
    """Where each track begins in `words`, and where the last one ends."""
    frame_starts: IntArray
    """Where each track begins on the axis, and where one more would. Multiples of `PAGE_FRAMES`."""
    pages: IntArray
    """For each `PAGE_FRAMES` of the axis, the first of `words` that isn't before it."""
    buckets: IntArray
    """Where each value of a hash's high bits begins in `postings`. A small table uses few bits."""
    postings: IntArray
    """A pair's first frame on the axis, followed by those low bits of its hash that its bucket leaves."""

    @property
    def tracks(self) -> int:
        return len(self.word_starts) - 1

    @property
    def low_bits(self) -> int:
        return HASH_BITS + 1 - (len(self.buckets) - 1).bit_length()

    def fingerprint(self, track: int) -> IntArray:
        return self.words[self.word_starts[track] : self.word_starts[track + 1]]

    def passage(self, track: int, first_frame: int, frames: int) -> tuple[int, IntArray]:
        """Words that cover these frames of a track, as far as it has them, and the frame they begin at."""
        own = self.pages[
            self.frame_starts[track] // PAGE_FRAMES : self.frame_starts[track + 1] // PAGE_FRAMES
        ]
        first, last = np.clip([first_frame, first_frame + frames + PAGE_FRAMES], 0, None) // PAGE_FRAMES
        return int(first) * PAGE_FRAMES, self.words[
            own[min(first, len(own) - 1)] : own[min(last, len(own) - 1)]
        ]

    @property
    def seconds(self) -> float:
        return float(self.frame_starts[-1] - GAP_FRAMES * len(self.frame_starts)) * FRAME_SECONDS


def pair_hashes(peaks: Peaks, *, ranks: int) -> tuple[IntArray, IntArray]:
    """The hash and first frame of each pair of nearby peaks whose ranks add up to less than `ranks`."""
    strong = peaks.ranks < ranks
    return _pairs(peaks.frames[strong], peaks.bins[strong], peaks.ranks[strong], ranks)


def build_table(fingerprints: Sequence[IntArray]) -> Table:
    """The table of one or more fingerprints. It is about four times their size, and needs little more."""
    word_starts = np.cumsum([0, *map(len, fingerprints)])
    pages = [np.zeros(GAP_FRAMES // PAGE_FRAMES, np.int64)]
    for words, start in zip(fingerprints, word_starts, strict=False):
        firsts = np.flatnonzero(words < FIRST_PEAK_WORD)[:: PAGE_FRAMES // BLOCK_FRAMES]
        pages.append(start + np.append(firsts, pages[0] + len(words)))
    frame_starts = PAGE_FRAMES * np.cumsum([len(part) for part in pages])

    spare_bits = 32 - int(frame_starts[-1]).bit_length()
    low_bits = min(max(HASH_BITS - (int(word_starts[-1]) // 8).bit_length(), 0), spare_bits, HASH_BITS)
    buckets = np.zeros((1 << HASH_BITS - low_bits) + 2, np.uint32)
    for words in fingerprints:
        _count(pair_hashes(unpack(words), ranks=_STORED_RANKS)[0], low_bits, buckets[2:])
    np.cumsum(buckets, out=buckets)
    postings = np.empty(buckets[-1], np.uint32)
    for words, start in zip(fingerprints, frame_starts, strict=False):
        hashes, frames = pair_hashes(unpack(words), ranks=_STORED_RANKS)
        _post(hashes, frames + start, low_bits, buckets[1:], postings)  # moves each start to its end
    words = np.concatenate(fingerprints, dtype=WORD)
    return Table(
        words, word_starts, frame_starts, np.concatenate(pages).astype(np.uint32), buckets[:-1], postings
    )


@kernel
def _pairs(frames: IntArray, bins: IntArray, ranks: IntArray, limit: int) -> tuple[IntArray, IntArray]:
    ends = np.empty(len(frames), np.int64)
    end = most = 0
    for first in range(len(frames)):
        while end < len(frames) and frames[end] <= frames[first] + _PAIR_FRAMES:
            end += 1
        ends[first] = end
        most += end - first
    hashes, starts = np.empty(most, np.int32), np.empty(most, np.int32)
    count = 0
    for first in range(len(frames)):
        for second in range(first + 1, ends[first]):
            apart = frames[second] - frames[first]
            plain = bins[first] << 13 | bins[second] << 4 | apart & 15
            hashes[count], starts[count] = plain * _SCRAMBLER & (1 << HASH_BITS) - 1, frames[first]
            count += (apart > 0) & (ranks[first] + ranks[second] < limit)
    return hashes[:count], starts[:count]


@kernel
def _count(hashes: IntArray, low_bits: int, counts: IntArray) -> None:
    for value in hashes:
        counts[value >> low_bits] += 1


@kernel
def _post(hashes: IntArray, frames: IntArray, low_bits: int, cursors: IntArray, postings: IntArray) -> None:
    places = np.empty(len(hashes), np.uint32)
    for pair in range(len(hashes)):  # two loops, so that their cache misses overlap
        bucket = hashes[pair] >> low_bits
        places[pair] = cursors[bucket]
        cursors[bucket] += 1
    for pair in range(len(hashes)):
        postings[places[pair]] = frames[pair] << low_bits | hashes[pair] & (1 << low_bits) - 1
