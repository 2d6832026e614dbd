"""A hash table from pairs of strong peaks to where they occur, beside the fingerprints themselves.

The tracks of a table lie end to end on one axis of frames, each after a gap longer than any clip.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from byear.arrays import Array, IntArray
from byear.fingerprint.record import BLOCK_FRAMES, FIRST_PEAK_WORD, FRAME_SECONDS, WORD, Peaks, unpack

HASH_BITS = 22
GAP_FRAMES = 320
PAGE_FRAMES = 8 * BLOCK_FRAMES
PAIR_FRAMES = 16
STORED_RANKS = 7
"""Pairs are indexed if their ranks add up to less than this, which gives about 40 a second."""
_BUILD_PAIRS = 1 << 18  # at a time, to bound the memory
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

    def tracks_at(self, frames: IntArray) -> IntArray:
        """The track that is nearest to each of these frames of the axis."""
        return np.searchsorted(self.frame_starts[1:-1], frames + GAP_FRAMES // 2, side="right")

    @property
    def seconds(self) -> float:
        return float(self.frame_starts[-1] - GAP_FRAMES * len(self.frame_starts)) * FRAME_SECONDS


class Tables:
    """The tables of a library. Their tracks, in order, are its `rows`."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        self._first_rows = np.cumsum([0, *(table.tracks for table in tables)])
        self.rows = int(self._first_rows[-1])
        self.seconds = sum(table.seconds for table in tables)

    def track_seconds(self, row: int) -> float:
        """A row's length, rounded down to whole pages."""
        number = int(np.searchsorted(self._first_rows, row, "right")) - 1
        table, track = self._tables[number], row - self._first_rows[number]
        frames = table.frame_starts[track + 1] - table.frame_starts[track] - GAP_FRAMES - PAGE_FRAMES
        return float(frames) * FRAME_SECONDS

    def passage(self, row: int, first_frame: float, last_frame: float) -> tuple[int, IntArray]:
        """Words that cover these frames of a row, as far as it has them, and the frame they begin at."""
        words, _, first_frames = self.passages(*(np.array([each]) for each in (row, first_frame, last_frame)))
        return int(first_frames[0]), words

    def with_rows(self) -> Iterator[tuple[Table, slice]]:
        return zip(self._tables, starmap(slice, pairwise(self._first_rows)), strict=True)

    def passages(self, rows: IntArray, firsts: Array, lasts: Array) -> tuple[IntArray, IntArray, IntArray]:
        """The pages that cover frames `firsts` to `lasts` of ascending `rows`, as far as those have them.

        Returns their words end to end, how many each row has, and the frame at which they begin.
        """
        pages = (np.stack([firsts, lasts + PAGE_FRAMES]).clip(0) // PAGE_FRAMES).astype(np.int64)
        words: list[IntArray] = [np.empty(0, WORD)]
        sizes = np.empty(len(rows), np.int64)
        edges = np.searchsorted(rows, self._first_rows)
        for number in np.flatnonzero(np.diff(edges)).tolist():
            table, own = self._tables[number], slice(edges[number], edges[number + 1])
            tracks = rows[own] - self._first_rows[number]
            on_axis = table.frame_starts[tracks] // PAGE_FRAMES + pages[:, own]
            begins, ends = table.pages[np.minimum(on_axis, table.frame_starts[tracks + 1] // PAGE_FRAMES - 1)]
            sizes[own] = ends - begins
            words.append(table.words[expand(begins, sizes[own])])
        return np.concatenate(words), sizes, pages[0] * PAGE_FRAMES


def expand(firsts: IntArray, sizes: IntArray) -> IntArray:
    """The ranges of these `sizes` from each of `firsts`, end to end."""
    ends = np.cumsum(sizes)
    indices = np.repeat(firsts + sizes - ends, sizes)
    indices += np.arange(len(indices))
    return indices


def pair_peaks(peaks: Peaks, *, ranks: int, frames: int = PAIR_FRAMES) -> tuple[IntArray, IntArray]:
    """The earlier and the later of all peaks 1 to `frames` apart whose ranks add up to less than `ranks`."""
    strong = np.flatnonzero(peaks.ranks < ranks)
    times, own = peaks.frames[strong], peaks.ranks[strong]
    firsts = np.searchsorted(times, times, "right")
    sizes = np.searchsorted(times, times + frames, "right") - firsts
    earlier, later = np.repeat(np.arange(len(strong)), sizes), expand(firsts, sizes)
    kept = np.flatnonzero(own[earlier] + own[later] < ranks)
    return strong[earlier[kept]], strong[later[kept]]


def hash_pairs(earlier_bins: IntArray, later_bins: IntArray, frames_apart: IntArray) -> IntArray:
    """A hash of `HASH_BITS` for each pair of peaks. No two kinds of pair share one."""
    plain = earlier_bins << 13 | later_bins << 4 | frames_apart % PAIR_FRAMES
    return np.asarray(plain.astype(np.int64) * _SCRAMBLER & (1 << HASH_BITS) - 1)


def build_table(fingerprints: Sequence[IntArray]) -> Table:
    """The table of one or more fingerprints. It is about four times their size."""
    word_starts = np.cumsum([0, *map(len, fingerprints)])
    pages = [np.zeros(GAP_FRAMES // PAGE_FRAMES, np.int64)]
    for words, start in zip(fingerprints, word_starts, strict=False):
        firsts = np.flatnonzero(words < FIRST_PEAK_WORD)[:: PAGE_FRAMES // BLOCK_FRAMES]
        pages.append(start + np.append(firsts, pages[0] + len(words)))
    frame_starts = PAGE_FRAMES * np.cumsum([len(part) for part in pages])

    spare_bits = 32 - int(frame_starts[-1]).bit_length()
    low_bits = min(max(HASH_BITS - (int(word_starts[-1]) // 8).bit_length(), 0), spare_bits, HASH_BITS)
    frames, hashes = _sorted_pairs(fingerprints, frame_starts)
    buckets = np.zeros((1 << HASH_BITS - low_bits) + 1, np.uint32)
    postings = np.empty(len(hashes), np.uint32)
    for first in range(0, len(hashes), _BUILD_PAIRS):
        part = slice(first, first + _BUILD_PAIRS)
        postings[part] = frames[part] << low_bits | hashes[part] & (1 << low_bits) - 1
        high = hashes[part] >> low_bits
        buckets[high[0] + 1 : high[-1] + 2] += np.bincount(high - high[0]).astype(np.uint32)
    np.cumsum(buckets, out=buckets)
    words = np.concatenate(fingerprints, dtype=WORD)
    return Table(words, word_starts, frame_starts, np.concatenate(pages).astype(np.uint32), buckets, postings)


def _sorted_pairs(fingerprints: Sequence[IntArray], frame_starts: IntArray) -> IntArray:
    """The frames on the axis and the hashes of all stored pairs, in order of hash: shape (2, pairs)."""
    memory = bytearray()  # grows in place, where joining arrays would need twice the room
    for words, start in zip(fingerprints, frame_starts, strict=False):
        frames, bins, _ = peaks = unpack(words)
        earlier, later = pair_peaks(peaks, ranks=STORED_RANKS)
        hashes = hash_pairs(bins[earlier], bins[later], frames[later] - frames[earlier])
        memory += (hashes << 32 | frames[earlier] + start).astype("<i8").data
    pairs = np.frombuffer(memory, "<i8")
    pairs.sort()
    return pairs.view("<u4").reshape(-1, 2).T
