"""A library's folder as the searches use it: the catalog, its indexes, and which files are there."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from byear.arrays import BoolArray, IntArray
from byear.catalog.database import Database
from byear.catalog.files import Files, is_there
from byear.catalog.sounds import Sounds
from byear.errors import LibraryError, UsageError
from byear.features import Kind, Layout
from byear.index.store import IndexStore
from byear.index.view import Hit, Index
from byear.progress import Meter, Reporter
from byear.results import EVERYWHERE, Match, Track, Where

__all__ = ["Collection", "Hit", "Index", "Rank"]

Rank = Callable[[BoolArray, int], Sequence[Hit]]
"""A search: from the index rows that are allowed, and how many are wanted, to the best of them in order."""

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 3, 600
_SPARE_HITS = 3  # so that a deleted file or two among the best doesn't cost a second search


class Collection:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, path: Path, report: Reporter | None = None) -> None:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LibraryError(f"{path} can't be made a library folder: {error.strerror}.") from error
        self.path, self.report = path, report
        self.database = Database(path / "catalog.sqlite")
        self.files, self.sounds = Files(self.database), Sounds(self.database)
        self._stores: dict[str, IndexStore] = {}
        self._complete_at: dict[str, int] = {}
        self._completing = threading.Lock()

    def close(self) -> None:
        self._stores.clear()
        self.database.close()

    def size(self) -> int:
        """The bytes that the catalog and the indexes take."""
        total = 0
        for path in (*self.path.glob("catalog.sqlite*"), *self.path.glob("index/*/*/*")):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Holds off other `add`s and `remove`s, waiting first for any that is under way. Searches go on."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / "add.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            waiting = self.meter("Waiting for another add to finish", 1)
            lock.acquire()
            waiting.advance()
        try:
            yield
        finally:
            lock.release()

    def meter(self, task: str, total: int, *, estimate_seconds: float | None = None) -> Meter:
        return Meter(self.report, task, total, estimate_seconds=estimate_seconds)

    def features(self, kind: Kind, key: int) -> bytes | None:
        """A sound's stored features: None if it hasn't been analysed, empty if it has none."""
        return self.sounds.features(kind, key)

    def require(self, kind: Kind) -> None:
        """Analyses the tracks that lack `kind`, with an estimate and progress, committing as it goes."""
        with self._completing:
            generation = self.database.generation()
            if self._complete_at.get(kind.name) == generation:
                return
            if keys := self.sounds.lacking(kind):
                from byear.ingest.add import complete

                complete(self.database, kind, keys, report=self.report)
            else:
                self._complete_at[kind.name] = generation

    def model(self, name: str) -> bytes | None:
        """Something that was trained on this library."""
        return self.sounds.model(name)

    def save_model(self, name: str, data: bytes) -> None:
        self.sounds.put_model(name, data)

    def store(self, layout: Layout) -> IndexStore:
        name = f"{layout.name} {layout.version} {layout.kind.version}"
        return self._stores.setdefault(name, IndexStore(self.path / "index", layout, self.sounds))

    def index(self, layout: Layout) -> Index:
        """The index, up to date. It is the same object for as long as it holds the same sounds."""
        return self.store(layout).current(self.database.generation(), self.report)

    @contextmanager
    def indexing(self, layouts: Sequence[Layout]) -> Iterator[None]:
        """Meanwhile, brings these indexes up to date now and then, which leaves a search little to do."""
        done = threading.Event()

        def keep_up() -> None:
            pause = _FIRST_PAUSE_SECONDS
            with suppress(LibraryError):  # the caller's own last update will meet it too, and report it
                while not done.wait(pause):
                    pause = min(4 * pause, _LONGEST_PAUSE_SECONDS)
                    for layout in layouts:
                        self.store(layout).tidy(0, None)

        thread = threading.Thread(target=keep_up)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def allowed(self, index: Index, where: Where) -> BoolArray:
        """Which rows of the index have a file within `where`."""
        if where.everything:
            return index.live.copy()
        return index.live & np.isin(index.keys, self.files.keys(where))

    def tracks_of(self, keys: Iterable[int], where: Where = EVERYWHERE) -> dict[int, list[Track]]:
        """The files within `where` that have each sound, and are there now. A key with none is left out."""
        tracks = defaultdict(list)
        for track in self.files.with_keys(keys, where):
            if is_there(track.path):
                tracks[track.key].append(track)
        return dict(tracks)

    def search(
        self, index: Index, rank: Rank, *, top: int, where: Where, skip: Track | None = None
    ) -> list[Match]:
        """The first `top` files that `rank` finds within `where`, but for `skip` and files that are away."""
        if not isinstance(top, int | np.integer) or top < 1:
            raise UsageError(f"top must be a whole number from 1, not {top}.")
        allowed = self.allowed(index, where)
        if skip and [track.id for track in self.tracks_of([skip.key], where).get(skip.key, [])] in (
            [],
            [skip.id],
        ):
            allowed &= index.keys != skip.key
        matches, all_there = self._matches(index, rank, allowed, top, where, skip)
        if len(matches) < top and not all_there:
            allowed &= ~np.isin(index.keys, self._keys_away(where))
            matches, _ = self._matches(index, rank, allowed, top, where, skip)
        return matches[:top]

    def _keys_away(self, where: Where) -> IntArray:
        """The sounds whose files within `where` are all absent."""
        keys, copies = np.unique(self.files.keys(where), return_counts=True)
        absent = np.sort(np.fromiter(self.files.absent(where).values(), np.int64))
        gone = np.searchsorted(absent, keys, "right") - np.searchsorted(absent, keys, "left")
        return keys[gone >= copies]

    def _matches(
        self, index: Index, rank: Rank, allowed: BoolArray, top: int, where: Where, skip: Track | None
    ) -> tuple[list[Match], bool]:
        count = min(top + _SPARE_HITS, int(np.count_nonzero(allowed)))
        hits = rank(allowed, count) if count else []
        keys = [int(index.keys[hit.row]) for hit in hits]
        tracks = self.tracks_of(keys, where)
        matches = [
            Match(
                **vars(track),
                score=min(max(float(hit.score), 0.0), 1.0),
                start=None if hit.start is None else max(float(hit.start), 0.0),
                convincing=None if hit.convincing is None else bool(hit.convincing),
            )
            for key, hit in zip(keys, hits, strict=True)
            for track in tracks.get(key, [])
            if not skip or track.id != skip.id
        ]
        return matches, all(key in tracks for key in keys)
