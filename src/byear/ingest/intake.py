"""Takes files through the workers and into the catalog, committing each as it comes back."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from byear.catalog.database import Database
from byear.catalog.files import Failed, Files, Stamp
from byear.catalog.sounds import Sounds
from byear.errors import UnreadableError
from byear.features import Kind
from byear.ingest import analyse
from byear.ingest.workers import CrashError, FaultError, Workers
from byear.media.container import Description
from byear.progress import Meter

FILE_COST_BYTES = 50_000
"""For the estimate of time left: opening a file costs about as much as analysing this many bytes."""
_PATIENCE_SECONDS = 120  # covers a disk that spins up, and the first compiling of the kernels
_SLOWEST_BYTES_A_SECOND = 500_000
_SLOWEST_SHARE_OF_REAL_TIME = 0.25
_CRASH_RETRIES = 2


@dataclass(frozen=True)
class _Read:
    description: Description
    seconds: float
    features: Mapping[Kind, bytes]


class Intake:
    """Analyses files for those of `kinds` that their sound lacks.

    `vacated` gives, by key, the catalog's paths that no longer hold their file: a file with that key
    has moved from one of them.
    """

    def __init__(
        self, database: Database, workers: Workers, kinds: Sequence[Kind], vacated: dict[int, list[str]]
    ) -> None:
        self._database, self._files, self._sounds = database, Files(database), Sounds(database)
        self._workers, self._kinds, self._vacated = workers, kinds, vacated
        self._failed = self._files.failed()
        self._stopped = threading.Event()

    def run(self, files: Mapping[str, Stamp], meter: Meter) -> Counter[str]:
        """Counts the files as "analysed", "recognised" or "skipped". Closes the workers, whatever happens."""
        counts: Counter[str] = Counter()
        finished: SimpleQueue[Future[str]] = SimpleQueue()
        running: dict[Future[str], Stamp] = {}

        def collect() -> None:
            future = finished.get()
            counts[future.result()] += 1
            meter.advance(cost=running.pop(future).size + FILE_COST_BYTES)

        with ThreadPoolExecutor(self._workers.slots) as pool:
            try:
                for path, stamp in files.items():
                    future = pool.submit(self._take, path, stamp)
                    running[future] = stamp
                    future.add_done_callback(finished.put)
                    if len(running) >= 2 * self._workers.slots:
                        collect()
                while running:
                    collect()
            finally:
                self._stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
                self._workers.close()
        return counts

    def _take(self, path: str, stamp: Stamp) -> str:
        try:
            read = self._read(path, stamp)
        except (UnreadableError, CrashError, FaultError, OSError) as error:
            if not self._stopped.is_set():
                self._record_failure(path, stamp, error)
            return "skipped"
        key = read.description.key
        with self._database.write():
            self._sounds.put(key, read.seconds, read.features)
            origins = self._vacated.get(key)
            self._files.put(path, stamp, read.description, moved_from=origins.pop() if origins else None)
        return "analysed" if read.features else "recognised"

    def _read(self, path: str, stamp: Stamp) -> _Read:
        patience = _PATIENCE_SECONDS + stamp.size / _SLOWEST_BYTES_A_SECOND
        description = self._workers.call(analyse.describe, path, timeout_seconds=patience)
        versions = self._sounds.versions(description.key)
        kinds = [kind for kind in self._kinds if versions.get(kind.name) != kind.version]
        if not kinds:
            return _Read(description, description.seconds, {})
        patience += description.seconds * _SLOWEST_SHARE_OF_REAL_TIME
        analysis = self._workers.call(analyse.analyse, path, description, kinds, timeout_seconds=patience)
        if Stamp.of(Path(path).stat()) != stamp:  # or these features would be stored under another's key
            raise OSError(0, "it changed while it was being read")
        return _Read(description, analysis.seconds, dict(zip(kinds, analysis.features, strict=True)))

    def _record_failure(self, path: str, stamp: Stamp, error: Exception) -> None:
        """A bad file is left alone until it changes, a crash is tried again a few times, the rest always."""
        with self._database.write():
            if isinstance(error, UnreadableError):
                self._files.forget([path])
                self._files.put_failure(path, Failed(stamp, 0), str(error))
            elif isinstance(error, OSError):
                self._files.put_failure(path, Failed(stamp, 1), f"it can't be read: {error.strerror}.")
            elif isinstance(error, FaultError):
                self._files.put_failure(path, Failed(stamp, 1), str(error))
            else:
                before = self._failed.get(path)
                retries = before.retries - 1 if before and before.stamp == stamp else _CRASH_RETRIES
                self._files.put_failure(path, Failed(stamp, retries), str(error))
