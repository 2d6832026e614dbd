"""Keeps one index's segments in step with the catalog.

A segment names its sounds by their hash, so it is never wrong, only incomplete or in part unwanted.
New sounds go into a new segment, which swallows those of about its own size or less: each sound is
rewritten a logarithmic number of times, and a small addition never sets off a large rebuild.
"""

import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from byear.arrays import Array, IntArray
from byear.catalog.sounds import Sounds
from byear.errors import LibraryError
from byear.features import Layout
from byear.index.segment import SUFFIX, read_segment, write_segment
from byear.index.view import KEYS, Index, Segment
from byear.progress import Meter, Reporter

_FREE_MERGE_TRACKS = 500  # rewriting this many is quick enough for any search or addition to do
_SMALL_TRACKS = 32


class IndexStore:
    def __init__(self, root: Path, layout: Layout, sounds: Sounds) -> None:
        self._folder = root / layout.name / f"{layout.kind.version}.{layout.version}"
        self._layout, self._sounds = layout, sounds
        self._lock = threading.Lock()
        self._files: dict[Path, dict[str, Array]] = {}
        self._index: Index | None = None
        self._generation = -1

    def current(self, generation: int, report: Reporter | None) -> Index:
        """The index, with all that the catalog holds at `generation`."""
        with self._lock:
            if self._index is None or generation > self._generation:
                wanted, _ = self._sounds.inventory(self._layout.kind)
                if self._index is None or not self._index.holds_exactly(wanted):
                    self._index = self._open(wanted)
                if not self._index.holds_exactly(wanted):
                    self._index = self._update(0, report)
                self._generation = generation
            return self._index

    def tidy(self, added: int, report: Reporter | None) -> None:
        """Brings the files up to date after `added` tracks came in, merging in proportion to that."""
        with self._lock:
            self._index = self._update(added, report)

    def _open(self, wanted: IntArray) -> Index:
        paths = self._folder.glob("*" + SUFFIX)
        opened = {path: self._files.get(path) or read_segment(path) for path in paths}
        self._files = {path: arrays for path, arrays in opened.items() if arrays}
        return Index(self._files, wanted)

    def _update(self, added: int, report: Reporter | None) -> Index:
        from filelock import FileLock

        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder.parent / "lock"):
                wanted, sizes = self._sounds.inventory(self._layout.kind)
                index = self._open(wanted)
                rows = index.rows_of(wanted)
                row_sizes = np.zeros(len(index.keys), np.int64)
                row_sizes[rows[rows >= 0]] = sizes[rows >= 0]
                kept = self._worth_keeping(index, row_sizes, int((rows < 0).sum()), added)
                todo = ~np.isin(wanted, np.concatenate([wanted[:0], *(segment.keys for segment in kept)]))
                meter = Meter(report, "Indexing", int(todo.sum()))
                paths = {segment.path for segment in kept}
                for batch in self._batches(wanted[todo], sizes[todo]):
                    paths.update(self._write(batch))
                    meter.advance(len(batch))
                self._delete_all_but(paths)
                return self._open(wanted)
        except OSError as error:
            raise LibraryError(
                f"{self._folder}: the index can't be written: {error.strerror or error}. "
                "Your tracks are safe. Free some space on that disk, and run this again."
            ) from error

    def _worth_keeping(self, index: Index, row_sizes: IntArray, new: int, added: int) -> list[Segment]:
        """The segments that needn't be merged with the `new` sounds, nor rebuilt as mostly unwanted."""
        allowance = max(_FREE_MERGE_TRACKS, 4 * max(new, added))
        kept: list[Segment] = []
        merged: list[Segment] = []
        total = new
        for segment in reversed(index.segments):
            live, size = int(index.live[segment.rows].sum()), int(row_sizes[segment.rows].sum())
            full = 2 * size > self._layout.max_bytes or 2 * live > self._layout.max_tracks
            if 2 * live < len(segment.keys):
                total += live
            elif not full and total + live <= allowance and live <= max(2 * total or live, _SMALL_TRACKS):
                merged.append(segment)
                total += live
            else:
                kept.append(segment)
        alone = len(merged) == 1 and total == index.live[merged[0].rows].sum()
        return kept + merged if alone else kept

    def _batches(self, keys: IntArray, sizes: IntArray) -> Iterator[IntArray]:
        ends, start = np.cumsum(sizes), 0
        while start < len(keys):
            fitting = int(np.searchsorted(ends, ends[start] - sizes[start] + self._layout.max_bytes, "right"))
            stop = min(max(fitting, start + 1), start + self._layout.max_tracks)
            yield keys[start:stop]
            start = stop

    def _write(self, keys: IntArray) -> list[Path]:
        stored = {key: self._sounds.features(self._layout.kind, key) for key in keys.tolist()}
        features = {key: data for key, data in stored.items() if data}  # less any removed meanwhile
        if not features:
            return []
        arrays = {**self._layout.build(list(features.values())), KEYS: np.array(list(features), np.int64)}
        return [write_segment(self._folder, arrays)]

    def _delete_all_but(self, paths: set[Path]) -> None:
        for path in set(self._folder.iterdir()) - paths:
            self._files.pop(path, None)
            with suppress(PermissionError):  # Windows keeps a file that is mapped: the next update retries
                path.unlink()
        for version in self._folder.parent.iterdir():
            if version.is_dir() and version != self._folder:
                shutil.rmtree(version, ignore_errors=True)
