"""An index as a search sees it: segments side by side, and a row for each sound in them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from byear.arrays import Array, IntArray
from byear.catalog.sounds import Inventory

KEYS, CHECKSUMS = "_keys", "_checksums"


class Hit(NamedTuple):
    """A row that a search found; the other fields are `Match`'s."""

    row: int
    score: float
    start: float | None = None
    convincing: bool | None = None
    tempo: float | None = None
    semitones: float | None = None
    copy: bool | None = None


@dataclass(frozen=True, eq=False)
class Segment:
    path: Path
    arrays: Mapping[str, Array]
    """What `IndexSpec.build` gave. Track `i` of these arrays is row `rows.start + i` of the index."""
    keys: IntArray
    rows: slice

    @property
    def checksums(self) -> IntArray:
        """Of the features that it was built from. Format 1's features had none, and nor had its segments."""
        return self.arrays.get(CHECKSUMS, np.zeros(len(self.keys), np.int64))


class Index:
    """An unchanging view of the segments `files`, where the catalog holds `wanted`."""

    def __init__(self, files: Mapping[Path, Mapping[str, Array]], wanted: Inventory) -> None:
        segments, start = [], 0
        for path, arrays in sorted(files.items(), key=lambda item: (-len(item[1][KEYS]), item[0])):
            keys = arrays[KEYS]
            segments.append(Segment(path, arrays, keys, slice(start, start + len(keys))))
            start += len(keys)
        self.segments: Sequence[Segment] = segments
        self.keys: IntArray = np.concatenate([np.empty(0, np.int64), *(s.keys for s in segments)])
        checksums = np.concatenate([self.keys[:0], *(segment.checksums for segment in segments)])
        rows = np.flatnonzero(np.isin(self.keys ^ checksums, wanted.keys ^ wanted.checksums))
        self._live_keys, first = np.unique(self.keys[rows], return_index=True)
        self._live_rows = rows[first]
        self._live_checksums = checksums[self._live_rows]
        self.live = np.zeros(len(self.keys), bool)
        """False for the rows of sounds removed or analysed again, and for a sound's later rows."""
        self.live[self._live_rows] = True
        self.live.flags.writeable = False
        self._derived: dict[object, Any] = {}
        self._lock = threading.RLock()

    def rows_of(self, keys: IntArray | Sequence[int]) -> IntArray:
        """The live row of each key, or -1 where there is none."""
        keys = np.asarray(keys, np.int64)
        if not len(self._live_keys):
            return np.full(len(keys), -1)
        at = np.searchsorted(self._live_keys, keys).clip(max=len(self._live_keys) - 1)
        return np.where(self._live_keys[at] == keys, self._live_rows[at], -1)

    def holds_exactly(self, wanted: Inventory) -> bool:
        return np.array_equal([self._live_keys, self._live_checksums], [wanted.keys, wanted.checksums])

    def derive[Derived](self, function: Callable[[Index], Derived]) -> Derived:
        """`function(self)`, computed once for each function."""
        with self._lock:
            if function not in self._derived:
                self._derived[function] = function(self)
            return self._derived[function]  # type: ignore[no-any-return]
