"""The index: a batch of tracks' tunes end to end, and their windows' vectors in an inverted file.

The encoder files each vector under its nearest k-means centroid, and a search reads only the lists nearest to
the query (Sivic and Zisserman, 2003). A general vector index would need a second copy of the vectors here,
since `candidates` also reads them in the order of time.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray, read_only
from byear.kernels import kernel
from byear.melody.encoder import CODE_BYTES, CODE_STEP, LISTS, HumWindows, TuneWindows
from byear.melody.retrieval.excerpts import Excerpts, cut
from byear.melody.tune import Tune, join

_SCALE = 200
"""A hum's vectors become integers, times this. Their products with a code then just fit 16 bits."""
COSINE_STEP = CODE_STEP / _SCALE
_BINS, _BIN_SHIFT = 1024, 4


def index_arrays(tracks: Sequence[tuple[Tune, TuneWindows]]) -> dict[str, Array]:
    """The arrays of a `WindowIndex`."""
    lists = np.concatenate([windows.lists for _, windows in tracks])
    order = np.argsort(lists, kind="stable").astype(np.uint32)
    rows = np.empty_like(order)
    rows[order] = np.arange(len(order))
    return vars(join([tune for tune, _ in tracks])) | {
        "bounds": np.cumsum([0, *(len(tune) for tune, _ in tracks)]),
        "window_bounds": np.cumsum([0, *(len(windows.lists) for _, windows in tracks)]),
        "list_bounds": np.append(0, np.cumsum(np.bincount(lists, minlength=LISTS))).astype(np.int32),
        "codes": np.concatenate([windows.codes for _, windows in tracks])[order],
        "windows": order,
        "rows": rows,
    }


class WindowIndex:
    """One segment. Track `i` has frames `bounds[i]` up to `bounds[i + 1]` of `tune`, and likewise windows by
    `window_bounds`. `codes` lie list by list: window `w` has the row `rows[w]`."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        arrays = {name: read_only(array) for name, array in arrays.items()}
        self.tune = Tune(arrays["steps"], arrays["weights"], arrays["marks"], arrays["jumps"])
        self.bounds, self.window_bounds = arrays["bounds"], arrays["window_bounds"]
        self.codes, self.rows = arrays["codes"], arrays["rows"]
        self._windows, self._list_bounds = arrays["windows"], arrays["list_bounds"]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def nearest(self, hum: HumWindows, count: int, allowed: BoolArray) -> IntArray:
        """For each window of a hum, the `count` nearest in its lists, of `allowed` tracks; -1 for too few."""
        barred = np.zeros(0, bool) if allowed.all() else np.repeat(~allowed, np.diff(self.window_bounds))
        spans = np.stack([self._list_bounds[hum.lists], self._list_bounds[hum.lists + 1]], axis=2)
        found = np.full((len(spans), count), -1)
        closeness = np.empty(np.diff(spans).sum(axis=1).max(), np.int16)
        _nearest(as_integers(hum.vectors), spans, self.codes, self._windows, barred, closeness, found)
        return found


def as_integers(vectors: FloatArray) -> Array:
    """As `product` takes them: the even dimensions, the odd ones, and the term that centres the codes."""
    whole = np.rint(np.hstack([vectors[:, ::2], vectors[:, 1::2]]) * _SCALE)
    return np.column_stack([whole, -7.5 * whole.sum(axis=1)]).astype(np.int16)


@kernel
def product(vectors: Array, ours: int, codes: Array, row: int | np.int64) -> np.int16:
    """The cosine of one of a hum's vectors and a stored one, in units of `COSINE_STEP`."""
    i16, total = np.int16, vectors[np.uint64(ours), 2 * CODE_BYTES]
    for d in range(CODE_BYTES):
        byte = i16(codes[np.uint64(row), d])
        even = i16(i16(byte & 15) * vectors[np.uint64(ours), d])
        total = i16(total + i16(even + i16(i16(byte >> 4) * vectors[np.uint64(ours), CODE_BYTES + d])))
    return i16(total)


@kernel
def _nearest(
    vectors: Array, spans: Array, codes: Array, windows: Array, barred: Array, closeness: Array, found: Array
) -> None:
    """A histogram of the products gives the least that is among the best, and a second pass takes those."""
    histogram = np.empty(_BINS, np.int64)
    for ours in range(len(spans)):
        for level in range(_BINS):
            histogram[level] = 0
        at = 0
        for probe in range(spans.shape[1]):
            for row in range(spans[ours, probe, 0], spans[ours, probe, 1]):
                level = min(
                    max((int(product(vectors, ours, codes, row)) >> _BIN_SHIFT) + _BINS // 2, 1), _BINS - 1
                )
                if len(barred) and barred[windows[row]]:
                    level = 0
                closeness[np.uint64(at)] = level
                histogram[np.uint64(level)] += 1
                at += 1
        least, room = _BINS - 1, found.shape[1]
        while least > 1 and histogram[least] < room:
            least, room = least - 1, room - histogram[least]
        at = taken = 0
        for probe in range(spans.shape[1]):
            for row in range(spans[ours, probe, 0], spans[ours, probe, 1]):
                level = closeness[np.uint64(at)]
                if level >= least and (level > least or room):
                    found[ours, taken] = windows[row]
                    taken, room = taken + 1, room - (level == least)
                at += 1


class Segments:
    """All the segments of a library, whose tracks are numbered through them in turn."""

    def __init__(self, indexes: Sequence[WindowIndex]) -> None:
        self._indexes = indexes
        self.track_frames = np.concatenate([np.diff(index.bounds) for index in indexes])
        self.windows = sum(len(index.codes) for index in indexes)

    def __iter__(self) -> Iterator[tuple[WindowIndex, slice]]:
        """Each segment, with the numbers of its tracks."""
        first = 0
        for index in self._indexes:
            yield index, slice(first, first := first + len(index))

    def cut(self, track: IntArray, *, middle: FloatArray, tempo: FloatArray, width: int) -> Excerpts:
        """An excerpt around the frame `middle` of each `track`, at `tempo`."""
        order, pieces = np.argsort(track, kind="stable"), []
        for index, tracks in self:
            if len(own := order[slice(*np.searchsorted(track[order], [tracks.start, tracks.stop]))]):
                first, stop = (index.bounds[track[own] - tracks.start + end] for end in (0, 1))
                centre = first + middle[own]
                pieces.append(
                    cut(index.tune, middle=centre, tempo=tempo[own], first=first, stop=stop, width=width)
                )
        return Excerpts.joined(pieces)[np.argsort(order)]

    def seconds(self, track: int, frames: IntArray) -> FloatArray:
        """When these frames of a track sound. Those outside it count as its first or its last."""
        index, tracks = next(pair for pair in self if track < pair[1].stop)
        first = index.bounds[track - tracks.start]
        return index.tune.seconds(first + frames.clip(0, self.track_frames[track] - 1))
