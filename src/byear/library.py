"""The front door. Each search is imported when it is first used, since a whole command is short."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from byear.catalog.files import is_there
from byear.catalog.names import real_path
from byear.collection import Collection
from byear.errors import LibraryError, UsageError
from byear.ingest.jobs import JOBS, layout
from byear.methods import Method, choose
from byear.results import AddReport, AnyPath, Failure, Match, Progress, Status, Track, Where
from byear.search.queries import Query, Seed, find_track

if TYPE_CHECKING:
    from byear.melody.contour import Contour
    from byear.search.duplicates import Group
    from byear.search.hum import Alignment
    from byear.search.map import Point
    from byear.search.timeline import Stretch


def default_path() -> Path:
    """`BYEAR_LIBRARY`, or else the platform's data folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get("BYEAR_LIBRARY") or user_data_path("byear", appauthor=False))


class Library:
    """The library in the folder `path`, which is made if it isn't there.

    Threads may share one, and other processes may add to it meanwhile. `progress` is told how long
    tasks are going. In every search, `artist`, `genre` and `under` restrict it to part of the library,
    and a query that is an array needs its `sample_rate`.
    """

    def __init__(
        self, path: AnyPath | None = None, *, progress: Callable[[Progress], None] | None = None
    ) -> None:
        self.path = real_path(path or default_path())
        self._collection = Collection(self.path, progress)
        self._files = self._collection.files

    def close(self) -> None:
        self._collection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(
        self,
        paths: AnyPath | Sequence[AnyPath] = (),
        *,
        only: str | Sequence[str] = (),
        exclude: AnyPath | Sequence[AnyPath] = (),
        workers: int | None = None,
        cluster: str | None = None,
    ) -> AddReport:
        """Analyse what is new or changed in these files and folders, or else in all those added before.

        `only` names the jobs to prepare for: "hum", "similar", "identify". Folders in `exclude` are
        removed, and left out from now on. The analysis runs in `workers` processes, by default one a
        core, or on the Dask scheduler at the address `cluster`.
        """
        from byear.ingest.add import add, choose_roots
        from byear.ingest.cluster import ClusterWorkers
        from byear.ingest.workers import LocalWorkers

        if workers is not None and (workers < 1 or cluster):
            raise UsageError("workers must be 1 or more, and doesn't go with a cluster.")
        layouts = [layout(job) for job in dict.fromkeys(_several(only) or JOBS)]
        collection = self._collection
        with collection.exclusive():
            with collection.indexing(layouts):
                report = add(
                    collection.database,
                    choose_roots(collection.database, _several(paths), _several(exclude)),
                    [each.kind for each in layouts],
                    start_workers=partial(ClusterWorkers, cluster)
                    if cluster
                    else partial(LocalWorkers, workers),
                    report=collection.report,
                )
            for each in layouts:
                collection.store(each).tidy(report.analysed, collection.report)
        return report

    def prepare(self, method: str, **settings: float | None) -> None:
        """Compute now what a published `method` needs, rather than on its first use."""
        choose(None, method, settings).prepare(self._filled())

    def remove(
        self, paths: AnyPath | Track | Sequence[AnyPath | Track] = (), *, missing: bool = False
    ) -> int:
        """Forget the tracks at or under `paths`, and their analysis. Returns how many. No file is touched.

        With `missing`, only those whose file isn't there; and if there are no `paths`, wherever they were.
        """
        paths = [each.path if isinstance(each, Track) else each for each in _several(paths)]
        if not all(map(os.fspath, paths)) or not (paths or missing):
            raise UsageError("name the files or folders to remove, or ask for the missing ones.")
        with self._collection.exclusive():
            with self._collection.database.write():
                if missing:
                    count = sum(map(self._files.forget_absent, paths or [None]))
                else:
                    count = sum(map(self._files.forget_under, paths))
            self._collection.sounds.drop_unused()
        return count

    def tracks(
        self,
        words: str = "",
        *,
        limit: int | None = None,
        offset: int = 0,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
    ) -> list[Track]:
        """The tracks whose files are there, in order of path, with all of `words` in their tags or name."""
        tracks = self._present(Where(artist, genre, under), words)
        return list(islice(tracks, offset, None if limit is None else offset + limit))

    def count(self, words: str = "", *, artist: str | None = None, genre: str | None = None) -> int:
        """How many tracks the catalog has with these words, whether or not their files are there."""
        return self._files.count(Where(artist, genre), words)

    def track(self, track_id: int) -> Track | None:
        """The track with this id, if its file is there."""
        track = self._files.with_id(track_id)
        return track if track and is_there(track.path) else None

    def find(self, seed: AnyPath) -> Track | None:
        """The track that a path or some words name, as `similar` reads them.

        None for a file outside the library; a `QueryError` for what is neither a file nor a track's words.
        """
        return find_track(self._collection, seed)

    def genres(self) -> list[str]:
        """The genre tags in the library, the commonest first."""
        return self._files.genres()

    def cover(self, track: Track) -> bytes | None:
        """The picture in the track's file, or else its folder's cover, as it is stored."""
        from byear.media.cover import cover

        return cover(track.path)

    def failures(self) -> list[Failure]:
        """The files that `add` skipped, and why."""
        return self._files.failures()

    def revision(self) -> int:
        """A number that grows whenever any process changes the library. Cheap to poll."""
        return self._collection.database.generation()

    def pending(self, job: str) -> int:
        """How many tracks the next `add` has yet to analyse for "hum", "similar" or "identify"."""
        lacking = self._collection.sounds.lacking(layout(job).kind)
        return len(self._collection.tracks_of(lacking))

    def is_all_midi(self) -> bool:
        """Whether the library has tracks, and none is a recording: then only `hum` finds anything."""
        return self._files.is_all_midi()

    def away(self) -> list[Path]:
        """The added folders that are missing or empty now."""
        return self._files.away()

    def status(self) -> Status:
        """What the library holds. It looks for every track's file."""
        present, absent = list(self._present(Where())), self._files.absent()
        midi_files, keys = sum(track.is_midi for track in present), {track.key for track in present}
        return Status(
            path=self.path,
            folders=tuple(self._files.folders()),
            excluded=tuple(self._files.folders(excluded=True)),
            recordings=len(present) - midi_files,
            midi_files=midi_files,
            seconds=sum(track.seconds for track in present),
            unavailable=sum(key not in keys for key in absent.values()),
            failed=len(self.failures()),
            pending={job: self.pending(job) for job in JOBS},
            size=self._collection.size(),
        )

    def hum(
        self,
        query: "Query | Contour",
        *,
        sample_rate: int | None = None,
        top: int = 10,
        method: str | None = None,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
        **settings: float | None,
    ) -> list[Match]:
        """The tracks with the tune that is hummed, sung or whistled in `query`, or given in a .pv file.

        `method` is "dtw", "bpnn-dtw" or "kmeans-bpnn-dtw" for Yang's systems, whose `settings` are
        `classes` and `segment_seconds`.
        """
        return self._search(
            choose("hum", method, settings), query, sample_rate, top, Where(artist, genre, under)
        )

    def similar(
        self,
        query: Seed,
        *,
        sample_rate: int | None = None,
        top: int = 10,
        method: str | None = None,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
        **settings: float | None,
    ) -> list[Match]:
        """The recordings that sound most like `query`: a file, an array, a track, or words of a title.

        `method` is "emd" or "kl" for Luo et al.'s, whose one setting is `clusters`.
        """
        chosen = choose("similar", method, settings)
        return self._search(chosen, query, sample_rate, top, Where(artist, genre, under))

    def identify(
        self,
        query: Query,
        *,
        sample_rate: int | None = None,
        top: int = 10,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
    ) -> list[Match]:
        """The recordings that `query` is a clip of, and where in them. An empty list is "no match"."""
        return self._search(
            choose("identify", None, {}), query, sample_rate, top, Where(artist, genre, under)
        )

    def timeline(
        self,
        query: Query,
        *,
        sample_rate: int | None = None,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
    ) -> "list[Stretch]":
        """Which tracks play in a long recording, from when to when."""
        from byear.search.timeline import timeline

        where = Where(artist, genre, under)
        return timeline(self._filled("identify"), query, sample_rate=sample_rate, where=where)

    def duplicates(
        self, *, artist: str | None = None, genre: str | None = None, under: AnyPath | None = None
    ) -> "list[Group]":
        """Groups of files with the same recording, the best copy first."""
        from byear.search.duplicates import duplicates

        return duplicates(self._collection, where=Where(artist, genre, under))

    def playlist(
        self,
        seeds: Seed | Sequence[Seed],
        *,
        unlike: Seed | Sequence[Seed] = (),
        to: Seed | None = None,
        tracks: int | None = None,
        minutes: float | None = None,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
        exclude: AnyPath | Sequence[AnyPath] = (),
        per_artist: int | None = None,
        repeats: bool = False,
        sample_rate: int | None = None,
    ) -> list[Track]:
        """Tracks like `seeds` and not like `unlike`, or a smooth path from them `to` another.

        It is 20 tracks long, unless `tracks` or `minutes` says otherwise. No song comes twice without
        `repeats`, and no artist floods it; `per_artist` sets a fixed limit instead.
        """
        from byear.search.playlist import playlist

        where = Where(artist, genre, under, _several(exclude))
        return playlist(
            self._filled("similar"),
            _several(seeds),
            unlike=_several(unlike),
            to=to,
            tracks=tracks,
            minutes=minutes,
            where=where,
            per_artist=per_artist,
            repeats=repeats,
            sample_rate=sample_rate,
        )

    def sound_map(
        self,
        *,
        limit: int = 2000,
        artist: str | None = None,
        genre: str | None = None,
        under: AnyPath | None = None,
    ) -> "list[Point]":
        """Up to `limit` recordings, placed in a plane so that those that sound alike are near."""
        from byear.search.map import sound_map

        return sound_map(self._collection, where=Where(artist, genre, under), limit=limit)

    def contour(self, query: "Query | Contour", *, sample_rate: int | None = None) -> "Contour":
        """The pitch that `hum` hears in a query."""
        from byear.search.hum import query_contour

        return query_contour(query, sample_rate)

    def align(self, query: "Query | Contour", track: Track, *, sample_rate: int | None = None) -> "Alignment":
        """A hum laid over the passage of `track` that it matches best."""
        from byear.search.hum import align

        return align(self._collection, query, track, sample_rate=sample_rate)

    def _search(
        self, method: Method, query: Any, sample_rate: int | None, top: int, where: Where
    ) -> list[Match]:
        collection = self._filled(None if method.name else method.job)
        return method.search(collection, query, sample_rate=sample_rate, top=top, where=where)

    def _filled(self, job: str | None = None) -> Collection:
        """The collection, provided that it has something to search, and some of it is ready for `job`."""
        if self._files.is_empty():
            raise LibraryError(f"the library in {self.path} is empty. Add your music first: byear add FOLDER")
        if job and not self._collection.sounds.has_any(layout(job).kind):
            raise LibraryError(f"no track has been analysed for `{job}` yet. Run: byear add")
        return self._collection

    def _present(self, where: Where, words: str = "") -> Iterator[Track]:
        return (track for track in self._files.tracks(where, words) if is_there(track.path))


def _several(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple | set | frozenset | Iterator) else [items]
