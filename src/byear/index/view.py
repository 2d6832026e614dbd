"""An index as a search sees it: segments side by side, and a row for each sound in them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from byear.arrays import Array, IntArray

Derived = TypeVar("Derived")
KEYS = "_keys"


class Hit(NamedTuple):
    """A row that a search found; the other fields are `Match`'s."""

    row: int
    score: float
    start: float | None = None
    convincing: bool | None = None


@dataclass(frozen=True, eq=False)
class Segment:
    path: Path
    arrays: Mapping[str, Array]
    """What the layout built. Track `i` of these arrays is row `rows.start + i` of the index."""
    keys: IntArray
    rows: slice


class Index:
    """An unchanging view of the segments `files`, where the catalog holds the ascending keys `wanted`."""

    def __init__(self, files: Mapping[Path, Mapping[str, Array]], wanted: IntArray) -> None:
        segments, start = [], 0
        for path, arrays in sorted(files.items(), key=lambda item: (-len(item[1][KEYS]), item[0])):
            keys = arrays[KEYS]
            segments.append(Segment(path, arrays, keys, slice(start, start + len(keys))))
            start += len(keys)
        self.segments: Sequence[Segment] = segments
        self.keys: IntArray = np.concatenate([np.empty(0, np.int64), *(s.keys for s in segments)])
        distinct, first = np.unique(self.keys, return_index=True)
        kept = np.isin(distinct, wanted, assume_unique=True)
        self._live_keys, self._live_rows = distinct[kept], first[kept]
        self.live = np.zeros(len(self.keys), bool)
        """False for the rows of removed sounds, and for the later rows of a sound in two segments."""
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

    def holds_exactly(self, wanted: IntArray) -> bool:
        return np.array_equal(self._live_keys, wanted)

    def derive(self, function: Callable[["Index"], Derived]) -> Derived:
        """`function(self)`, computed once for each function."""
        with self._lock:
            if function not in self._derived:
                self._derived[function] = function(self)
            return self._derived[function]  # type: ignore[no-any-return]
