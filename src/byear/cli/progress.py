"""Shows a library's progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import threading
import time
from typing import Any

from byear.results import Progress

_SECONDS_BETWEEN_LINES = 15
_SECONDS_BEFORE_SHOWING = 0.7


def duration(seconds: float) -> str:
    """A rough length of time, in words."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Display:
    """A `progress` callback. A task that is over at once, and gave no estimate, isn't shown."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bar: Any = None
        self._due = 0.0

    def __call__(self, progress: Progress) -> None:
        with self._lock:
            now = time.monotonic()
            if progress.done == 0:
                at_once = progress.seconds_left is not None or progress.task != "Indexing"
                self._due = now if at_once else now + _SECONDS_BEFORE_SHOWING
            if progress.done >= progress.total:
                self.close()
            elif now >= self._due:
                left = (
                    "" if progress.seconds_left is None else f", about {duration(progress.seconds_left)} left"
                )
                counts = (
                    f"{progress.done:,} of {progress.total:,}{left}" if progress.total > 1 or left else ""
                )
                if sys.stderr.isatty():
                    self._draw(progress, counts)
                else:
                    print(f"{progress.task}: {counts}".removesuffix(": "), file=sys.stderr, flush=True)
                    self._due = now + _SECONDS_BETWEEN_LINES

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _draw(self, progress: Progress, counts: str) -> None:
        from rich import progress as bars
        from rich.console import Console

        if not self._bar:
            columns = (bars.SpinnerColumn(), "{task.description}", bars.BarColumn(), "{task.fields[counts]}")
            self._bar = bars.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task("", counts="")
            self._bar.start()
        (task,) = self._bar.task_ids
        self._bar.update(
            task, description=progress.task, completed=progress.done, total=progress.total, counts=counts
        )
