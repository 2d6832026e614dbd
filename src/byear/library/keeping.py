"""Keeping a library in step with the music, and telling how it stands."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from byear import registry
from byear.catalog.names import containing, spellings
from byear.catalog.scan import Stamp, is_gone, is_there
from byear.catalog.tracks import Outline
from byear.errors import UsageError
from byear.features import with_inputs
from byear.filters import Where
from byear.library.base import Opened, several
from byear.progress import StoppedError
from byear.results import AddReport, AnyPath, Failure, LeftOut, Progress, Status, Track

_FILES_BETWEEN_PAUSES = 250


class Keeping(Opened):
    def add(
        self,
        paths: AnyPath | Sequence[AnyPath] = (),
        *,
        only: str | Sequence[str] = (),
        exclude: AnyPath | Sequence[AnyPath] = (),
        encoding: str | None = None,
        workers: int | None = None,
        cluster: str | None = None,
    ) -> AddReport:
        """Analyse what is new or changed in these files and folders, or else in all those added before.

        `only` names the jobs to prepare for, such as "hum". Folders in `exclude` are removed, and left out
        from now on. `encoding` is, from now on, that of the tags and cue sheets under `paths` which declare
        none. The analysis runs in `workers` processes, by default one a core, or on the Dask scheduler at
        the address `cluster`.
        """
        from byear.ingest.add import choose_roots, name_encoding
        from byear.library.adding import Adder

        adder, database = Adder(self._collection, several(only), workers, cluster), self._collection.database
        with self._collection.exclusive():
            with database.write():
                if encoding is not None:
                    name_encoding(database, several(paths), encoding)
                roots = choose_roots(database, several(paths), several(exclude))
            if exclude:
                self._collection.sounds.drop_unused()
            return adder.run(roots)

    def watch(
        self,
        paths: AnyPath | Sequence[AnyPath] = (),
        *,
        stop: threading.Event | None = None,
        on_report: Callable[[AddReport], None] | None = None,
        only: str | Sequence[str] = (),
        workers: int | None = None,
        cluster: str | None = None,
    ) -> None:
        """`add`, and go on adding what is new, changed or moved in any added folder, until `stop` is set.

        `on_report` hears of each batch of files. Other `add`s and `remove`s take their turns meanwhile.
        """
        from byear.ingest.add import choose_roots
        from byear.ingest.watch import watch
        from byear.library.adding import Adder

        stop, collection = stop or threading.Event(), self._collection
        adder = Adder(collection, several(only), workers, cluster, stop)
        if several(paths):
            choose_roots(collection.database, several(paths), ())
        with suppress(StoppedError):
            for report in watch(collection.database, adder.run_in_turn, stop):
                if on_report:
                    on_report(report)

    def remove(
        self, paths: AnyPath | Track | Sequence[AnyPath | Track] = (), *, missing: bool = False
    ) -> int:
        """Forget the tracks at or under `paths`, and their analysis. Returns how many. No file is touched.

        With `missing`, only those whose file isn't there; and if there are no `paths`, wherever they were.
        That spares the folders that are `away`, unless a path is one of them or lies in one.
        """
        paths = [each.path if isinstance(each, Track) else each for each in several(paths)]
        if not all(map(os.fspath, paths)) or not (paths or missing):
            raise UsageError("name the files or folders to remove, or ask for the missing ones.")
        collection = self._collection
        with collection.exclusive():
            before = collection.tracks.count()
            with collection.database.write():
                for path in paths or [None]:
                    if missing:
                        collection.files.forget_absent(self._deleted(path))
                    elif path:
                        collection.files.forget_under(path)
            collection.sounds.drop_unused()
            return before - collection.tracks.count()

    def failures(self) -> list[Failure]:
        """The files that `add` skipped, and why."""
        return self._collection.files.failures()

    def revision(self) -> int:
        """A number that grows whenever any process changes the library. Cheap to poll."""
        return self._collection.database.generation()

    def adding(self) -> Progress | None:
        """How far an `add` has come that is under way in any process. Cheap to poll."""
        return self._collection.adds.progress()

    def pending(self, job: str) -> int:
        """How many tracks a job, such as "hum", leaves out until the next `add` has analysed them."""
        lacking = self._lacking(job)
        outlines = self._outlines() if lacking else ()
        return len({track.key for track in outlines if track.key in lacking and is_there(track.path)})

    def away(self) -> list[Path]:
        """The added folders, and the links and disks in them, that are missing or empty now."""
        return self._collection.folders.away()

    def left_out(
        self, jobs: str | Sequence[str] = (), *, pause: Callable[[], object] | None = None
    ) -> LeftOut:
        """What these jobs, or else all, can't reach.

        It looks at every track's file. It calls `pause` every few hundred, to let other threads go first.
        """
        away, keys, deleted, changed = self.away(), list[int](), set[int](), 0
        for number, track in enumerate(self._outlines(), 1):
            if pause and number % _FILES_BETWEEN_PAUSES == 0:
                pause()
            try:
                changed += Stamp.of(os.stat(track.path)) != track.stamp  # noqa: PTH116
                keys.append(track.key)
            except OSError:
                deleted.add(track.id)
        return LeftOut(
            away_folders=tuple(away),
            away=self._collection.tracks.count() - len(keys) - len(deleted),
            deleted=len(deleted),
            deleted_ids=frozenset(deleted),
            changed=changed,
            pending={
                job: len(self._lacking(job).intersection(keys)) for job in several(jobs) or registry.jobs()
            },
        )

    def status(self) -> Status:
        """What the library holds. It looks for every track's file."""
        collection = self._collection
        absent = collection.tracks.absent()
        gone = {path for path, _ in absent}
        present = [each for each in collection.tracks.outlines() if each.path not in gone]
        midi_files, keys = sum(each.is_midi for each in present), {each.key for each in present}
        return Status(
            path=self.path,
            folders=tuple(collection.folders.added()),
            excluded=tuple(collection.folders.excluded()),
            recordings=len(present) - midi_files,
            midi_files=midi_files,
            seconds=sum(each.seconds for each in present),
            unavailable=sum(key not in keys for _, key in absent),
            failed=len(self.failures()),
            pending={job: len(self._lacking(job) & keys) for job in registry.jobs()},
            size=collection.size(),
        )

    def _outlines(self) -> Iterator[Outline]:
        return self._collection.tracks.outlines(Where(exclude=self.away()))

    def _lacking(self, job: str) -> set[int]:
        """Less what a search can derive by itself."""
        read = [each for each in with_inputs(registry.job(job).analyses) if not each.derived]
        return {key for analysis in read for key in self._collection.sounds.lacking(analysis)}

    def _deleted(self, under: AnyPath | None) -> list[str]:
        """The files that aren't there, but for those in a folder that is away and wasn't named."""
        named = spellings(under) if under else []
        spared = [folder for folder in self.away() if not any(containing([folder], each) for each in named)]
        absent = self._collection.tracks.absent(Where(under=under, exclude=spared))
        return [path for path, _ in absent if is_gone(path)]
