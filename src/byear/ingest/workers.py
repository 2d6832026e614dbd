"""Supervised worker processes: a call that crashes or hangs its process costs that call alone.

They are plain subprocesses that speak over pipes, not `multiprocessing`'s, which would run the
caller's script again unless it has a `__main__` guard, and whose pools can't end a single task.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from byear.errors import ByearError
from byear.threads import cores

_ENVIRONMENT = {
    # A worker is one core's worth of work.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # glibc would hand each block's arrays back to the system, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class CrashError(ByearError):
    """A call died or hung. The same call may work another time."""


class FaultError(ByearError):
    """A call raised what it shouldn't: a fault of byear or its installation, more likely than of a file."""

    @staticmethod
    def of(error: Exception, work: str = "analysis") -> FaultError:
        """With the traceback as a note, which survives the way back from a worker."""
        fault = FaultError(f"its {work} failed ({type(error).__name__}: {error}). --verbose shows where.")
        fault.add_note("".join(traceback.format_exception(error)))
        return fault


class Workers(Protocol):
    slots: int
    """How many calls are worth making at once, each from a thread of its own."""

    def call[Result](
        self, function: Callable[..., Result], *arguments: Any, timeout_seconds: float
    ) -> Result:
        """`function(*arguments)`, elsewhere. Raises what `attempt` returns, or a `CrashError`."""

    def close(self) -> None:
        """Ends the calls under way, and refuses others."""


def attempt[Result](function: Callable[..., Result], *arguments: Any) -> Result | Exception:
    """The result of a call, or its error in a form that any process can read."""
    try:
        return function(*arguments)
    except ByearError as error:
        return error
    except Exception as error:
        if isinstance(error, OSError) and type(error).__module__ == "builtins":
            return error
        return FaultError.of(error)


class LocalWorkers:
    """Up to `slots` processes on this machine, each started when it is first needed."""

    def __init__(self, slots: int | None = None) -> None:
        self.slots = slots or cores()
        self._lock = threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: list[subprocess.Popen[bytes]] | None = []

    def call[Result](
        self, function: Callable[..., Result], *arguments: Any, timeout_seconds: float
    ) -> Result:
        request = pickle.dumps((function, *arguments))
        process = self._take()
        assert process.stdin and process.stdout
        watchdog = threading.Timer(timeout_seconds, process.kill)
        watchdog.start()
        try:
            process.stdin.write(request)
            process.stdin.flush()
            result: Result | Exception = pickle.load(process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            _end(process)
            if watchdog.finished.wait(0.1):
                raise CrashError(
                    f"the decoder hung on it, and was ended after {timeout_seconds:.0f} s."
                ) from None
            raise CrashError(f"the decoder crashed on it (exit code {process.returncode}).") from None
        finally:
            watchdog.cancel()
        with self._lock:
            self._idle.append(process)
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        with self._lock:
            processes, self._all = self._all or [], None
        for process in processes:
            process.kill()
        for process in processes:
            _end(process)

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._all is None:
                raise CrashError("the workers were stopped.")
            if self._idle:
                return self._idle.pop()
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as workers; workers.serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is for the supervisor
            )
            self._all.append(process)
            return process


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            if pipe:
                pipe.close()


def serve() -> None:
    """A worker's life: answer calls until the supervisor closes the pipe, or dies."""
    gc.set_threshold(50_000)  # loading numba makes many objects, and no garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not get among the replies
        while True:
            replies.write(pickle.dumps(attempt(*pickle.load(sys.stdin.buffer))))
            replies.flush()
