"""A library's folder as the searches use it: the catalog, its indexes, and which files are there."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import numpy as np

from byear.arrays import BoolArray, IntArray
from byear.catalog.database import Database
from byear.catalog.files import Files
from byear.catalog.folders import Folders
from byear.catalog.lyrics import Lyrics
from byear.catalog.scan import is_there
from byear.catalog.sounds import Sounds
from byear.catalog.tracks import Tracks
from byear.errors import LibraryError, UsageError
from byear.features import Analysis, IndexSpec, with_inputs
from byear.filters import EVERYWHERE, Where
from byear.index.store import IndexStore, folder_of
from byear.index.view import Hit, Index
from byear.ingest.turns import Turns
from byear.progress import Meter, Reporter
from byear.results import Match, Track

__all__ = ["Collection", "Hit", "Index", "Rank"]

Rank = Callable[[BoolArray, int], Sequence[Hit]]
"""A search: from the index rows that are allowed, and how many are wanted, to the best of them in order."""

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 3, 600
_SPARE_HITS = 3  # so that a deleted file or two among the best doesn't cost a second search


def check_top(top: int) -> None:
    if not isinstance(top, int | np.integer) or top < 1:
        raise UsageError(f"top must be a whole number from 1, not {top}.")


class Collection:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, path: Path, report: Reporter | None = None) -> None:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LibraryError(f"{path} can't be made a library folder: {error.strerror}.") from error
        self.path, self.report = path, report
        self.database = Database(path / "catalog.sqlite")
        self.folders, self.files = Folders(self.database), Files(self.database)
        self.tracks, self.lyrics = Tracks(self.database), Lyrics(self.database)
        self.sounds, self.adds = Sounds(self.database), Turns(path)
        self._stores: dict[Path, IndexStore] = {}
        self._complete_at: dict[str, int] = {}
        self._derived_at: dict[str, int] = {}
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

    def exclusive(self) -> AbstractContextManager[None]:
        """Holds off other `add`s and `remove`s, waiting first for any that is under way. Searches go on."""
        return self.adds.take(self.report)

    def meter(self, task: str, total: int, *, estimate_seconds: float | None = None) -> Meter:
        return Meter(self.report, task, total, estimate_seconds=estimate_seconds)

    def features(self, analysis: Analysis, key: int) -> bytes | None:
        """A sound's stored features: None if it hasn't been analysed, empty if it has none."""
        return self.sounds.features(analysis, key)

    def require(self, analysis: Analysis) -> None:
        """Analyses the tracks that lack `analysis`, with an estimate and progress, committing as it goes."""
        with self._completing:
            generation = self.database.generation()
            if self._complete_at.get(analysis.name) == generation:
                return
            if keys := self.sounds.lacking(analysis):
                from byear.ingest.add import complete

                complete(self.database, analysis, keys, report=self.report)
            else:
                self._complete_at[analysis.name] = generation

    def derive(self, analyses: Iterable[Analysis]) -> None:
        """Computes what is missing of these analyses, where stored features are enough for that."""
        for analysis in (each for each in with_inputs(analyses) if each.derived):
            from byear.ingest.derive import derivable, derive

            with self._completing:
                if self._derived_at.get(analysis.name) != (generation := self.database.generation()):
                    if keys := derivable(self.sounds, analysis, outdated=False):
                        derive(self.sounds, analysis, keys, self.report)
                    self._derived_at[analysis.name] = generation

    def model(self, name: str) -> bytes | None:
        """Something that was trained on this library."""
        return self.sounds.model(name)

    def save_model(self, name: str, data: bytes) -> None:
        self.sounds.put_model(name, data)

    def store(self, spec: IndexSpec) -> IndexStore:
        return self._stores.setdefault(folder_of(spec), IndexStore(self.path / "index", spec, self.sounds))

    def index(self, spec: IndexSpec) -> Index:
        """The index, up to date. It is the same object for as long as it holds the same features."""
        self.derive(spec.analyses)
        return self.store(spec).current(self.database.generation(), self.report)

    @contextmanager
    def indexing(self, specs: Sequence[IndexSpec]) -> Iterator[None]:
        """Meanwhile, brings these indexes up to date now and then, which leaves a search little to do."""
        done = threading.Event()

        def keep_up() -> None:
            pause = _FIRST_PAUSE_SECONDS
            with suppress(LibraryError):  # the caller's own last update will meet it too, and report it
                while not done.wait(pause):
                    pause = min(4 * pause, _LONGEST_PAUSE_SECONDS)
                    for spec in specs:
                        self.store(spec).tidy(0, None)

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
        return index.live & np.isin(index.keys, self.tracks.keys(where))

    def tracks_of(self, keys: Iterable[int], where: Where = EVERYWHERE) -> dict[int, list[Track]]:
        """Each sound's tracks within `where` whose files are there, the best-tagged first, if it has any."""
        tracks = defaultdict(list)
        for track in sorted(self.tracks.with_keys(keys, where), key=lambda track: -track.tag_count):
            if is_there(track.path):
                tracks[track.key].append(track)
        return dict(tracks)

    def search(
        self, index: Index, rank: Rank, *, top: int, where: Where, skip: Sequence[Track] = ()
    ) -> list[Match]:
        """The first `top` tracks that `rank` finds within `where`, but for `skip` and those that are away."""
        check_top(top)
        allowed, skipped = self.allowed(index, where), {track.id for track in skip}
        if skip:
            copies = self.tracks_of((track.key for track in skip), where)
            alone = [each.key for each in skip if all(t.id in skipped for t in copies.get(each.key, []))]
            allowed &= ~np.isin(index.keys, alone)
        matches, all_there = self._matches(index, rank, allowed, top, where, skipped)
        if len(matches) < top and not all_there:
            allowed &= ~np.isin(index.keys, self._keys_away(where))
            matches, _ = self._matches(index, rank, allowed, top, where, skipped)
        return matches[:top]

    def _keys_away(self, where: Where) -> IntArray:
        """The sounds whose files within `where` are all absent."""
        keys, copies = np.unique(self.tracks.keys(where), return_counts=True)
        absent = np.sort(np.array([key for _, key in self.tracks.absent(where)], np.int64))
        gone = np.searchsorted(absent, keys, "right") - np.searchsorted(absent, keys, "left")
        return keys[gone >= copies]

    def _matches(
        self, index: Index, rank: Rank, allowed: BoolArray, top: int, where: Where, skipped: set[int]
    ) -> tuple[list[Match], bool]:
        count = min(top + _SPARE_HITS, int(np.count_nonzero(allowed)))
        hits = rank(allowed, count) if count else []
        keys = [int(index.keys[hit.row]) for hit in hits]
        tracks = self.tracks_of(keys, where)
        matches = [
            Match(
                **vars(track),
                score=min(max(float(hit.score), 0.0), 1.0),
                start=None if hit.start is None else round(max(float(hit.start), 0.0), 3),
                convincing=None if hit.convincing is None else bool(hit.convincing),
                tempo=None if hit.tempo is None else float(hit.tempo),
                semitones=None if hit.semitones is None else float(hit.semitones),
                copy=None if hit.copy is None else bool(hit.copy),
            )
            for key, hit in zip(keys, hits, strict=True)
            for track in tracks.get(key, [])
            if track.id not in skipped
        ]
        return matches, all(key in tracks for key in keys)
