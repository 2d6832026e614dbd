"""Takes files through the workers and into the catalog, committing each as it comes back."""

import logging
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

from byear.catalog.database import Database
from byear.catalog.files import Failed, Files
from byear.catalog.scan import Stamp
from byear.catalog.sounds import Sounds
from byear.errors import UnreadableError, why_unreadable
from byear.features import Analysis
from byear.ingest.analyse import Analysed, Request, analyse, describe
from byear.ingest.moves import Moves
from byear.ingest.plan import Reading
from byear.ingest.workers import CrashError, FaultError, Workers
from byear.media.description import Description
from byear.progress import Meter

FILE_COST_BYTES = 50_000
"""For the estimate of time left: opening a file costs about as much as analysing this many bytes."""
_PATIENCE_SECONDS = 120  # covers a disk that spins up, and the first compiling of the kernels
_SLOWEST_BYTES_A_SECOND = 500_000
_SLOWEST_SHARE_OF_REAL_TIME = 0.25
_CRASH_RETRIES = 2

_log = logging.getLogger(__name__)


class Intake:
    """Analyses files for those of `analyses`, each listed after its inputs, that their tracks lack."""

    def __init__(self, database: Database, workers: Workers, analyses: Sequence[Analysis]) -> None:
        self._database, self._files, self._sounds = database, Files(database), Sounds(database)
        self._workers, self._analyses = workers, analyses
        self._moves = Moves(database)
        self._failed = self._files.failed()
        self._stopped = threading.Event()

    def run(self, files: Mapping[str, Reading], meter: Meter) -> Counter[str]:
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
                for path, reading in files.items():
                    future = pool.submit(self._take, path, reading)
                    running[future] = reading.stamp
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

    def _take(self, path: str, reading: Reading) -> str:
        try:
            description, analysed = self._read(path, reading)
        except (UnreadableError, CrashError, FaultError, OSError) as error:
            if not self._stopped.is_set():
                self._record_failure(path, reading.stamp, error)
            return "skipped"
        by_name, faults = {analysis.name: analysis for analysis in self._analyses}, []
        with self._database.write():
            for key, track in analysed.items():
                faults += [each for each in track.outcomes.values() if isinstance(each, FaultError)]
                if features := {by_name[n]: f for n, f in track.outcomes.items() if isinstance(f, bytes)}:
                    self._sounds.put(key, track.seconds, features)
            moved_from = self._moves.origin(path, description)
            self._files.put(path, reading.stamp, description, context=reading.context, moved_from=moved_from)
            if faults:
                self._record_failure(path, reading.stamp, faults[0])
        return "skipped" if faults else "analysed" if analysed else "recognised"

    def _read(self, path: str, reading: Reading) -> tuple[Description, dict[int, Analysed]]:
        patience = _PATIENCE_SECONDS + reading.stamp.size / _SLOWEST_BYTES_A_SECOND
        description = self._workers.call(describe, path, reading.encoding, timeout_seconds=patience)
        requests = {key: request for key in description.tracks if (request := self._request(key))}
        if not requests:
            return description, {}
        patience += description.seconds * _SLOWEST_SHARE_OF_REAL_TIME
        analysed = self._workers.call(analyse, path, description, requests, timeout_seconds=patience)
        if Stamp.of(Path(path).stat()) != reading.stamp:  # or these would be stored under another's key
            raise OSError(0, "it changed while it was being read")
        return description, analysed

    def _request(self, key: int) -> Request | None:
        """The analyses of a sound that are outdated, and those that read them."""
        current, todo = self._sounds.current(self._analyses, key), list[Analysis]()
        for analysis in self._analyses:
            if analysis not in current or analysis.tags or any(each in todo for each in analysis.inputs):
                todo.append(analysis)
        inputs = {each for analysis in todo for each in analysis.inputs if each not in todo}
        stored = {
            each.name: data for each in inputs if (data := self._sounds.features(each, key)) is not None
        }
        if len(stored) < len(inputs):  # one was damaged, and has been dropped
            return self._request(key)
        return Request(todo, stored) if todo else None

    def _record_failure(self, path: str, stamp: Stamp, error: Exception) -> None:
        """A bad file is left alone until it changes, a crash is tried again a few times, the rest always."""
        with self._database.write():
            if isinstance(error, UnreadableError):
                self._files.forget([path])
                self._files.put_failure(path, Failed(stamp, 0), str(error))
            elif isinstance(error, OSError):
                self._files.put_failure(path, Failed(stamp, 1), why_unreadable(error))
            elif isinstance(error, FaultError):
                _log.debug("%s: %s", path, "".join(error.__notes__))
                self._files.put_failure(path, Failed(stamp, 1), str(error))
            else:
                before = self._failed.get(path)
                retries = before.retries - 1 if before and before.stamp == stamp else _CRASH_RETRIES
                self._files.put_failure(path, Failed(stamp, retries), str(error))
