"""Runs the analysis on a Dask cluster. Its workers read the audio; only the caller writes the catalog."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from byear.errors import LibraryError
from byear.ingest.workers import CrashError, attempt

_CONNECT_SECONDS = 20


class ClusterWorkers:
    """The workers of the scheduler at `address`. Dask gives a dead worker's calls to the others."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise LibraryError(
                '--cluster needs Dask. In byear\'s folder, run: pip install ".[cluster]"'
            ) from error
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise LibraryError(f"no Dask scheduler answers at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            versions = set(self._client.run(version, "byear").values())
        except (TimeoutError, ImportError) as error:
            self._client.close()
            raise LibraryError(f"the cluster at {address} has no workers with byear installed.") from error
        if versions != {version("byear")}:
            self._client.close()
            raise LibraryError(f"the workers at {address} must all have byear {version('byear')}.")
        self.slots = 2 * sum(self._client.nthreads().values())  # one call running, one waiting

    def call[Result](
        self, function: Callable[..., Result], *arguments: Any, timeout_seconds: float
    ) -> Result:
        from distributed import KilledWorker

        try:
            future = self._client.submit(attempt, function, *arguments, pure=False)
            # A call may have to wait its turn, and be run again.
            result: Result | Exception = future.result(timeout=4 * timeout_seconds)
        except KilledWorker:
            raise CrashError("the decoder crashed on it, on several workers.") from None
        except TimeoutError:
            future.cancel()
            raise CrashError("no worker finished it in time.") from None
        except Exception as error:
            raise LibraryError(f"the cluster was lost ({error}). Run this again to go on.") from error
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._client.close()
