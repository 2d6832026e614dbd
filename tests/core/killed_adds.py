"""A script: adds MUSIC to many new libraries under OUT, each time dying by SIGKILL at a random line."""

import os
import random
import signal
import sys
import threading
from pathlib import Path

from sounds import InProcessWorkers

import byear.ingest.workers
from byear import Library

WATCHED = tuple(str(Path(byear.__file__).parent / part) for part in ("catalog", "index", "ingest/intake.py"))


def add(music, library, fatal_line=None):
    """Returns how many lines of the storing code ran. Each commit is reported on standard output."""
    lines = 0

    def trace(frame, event, _):
        nonlocal lines
        if not frame.f_code.co_filename.startswith(WATCHED) or frame.f_code.co_filename.endswith("names.py"):
            return None
        lines += 1
        if lines == fatal_line:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    def report(progress):
        if progress.task == "Analysing":
            os.write(1, f"{library.name} {progress.done}\n".encode())  # in one piece, whenever the kill comes

    threading.settrace(trace)
    sys.settrace(trace)
    with Library(library, progress=report) as opened:
        opened.add(music, only="identify")
    sys.settrace(None)
    return lines


if __name__ == "__main__":
    music, out, times = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    byear.ingest.workers.LocalWorkers = InProcessWorkers
    add(music, out / "warm-up")
    total = add(music, out / "undisturbed")
    for line in random.Random(0).sample(range(1, total - 20), times):
        if (child := os.fork()) == 0:
            add(music, out / f"killed-{line}", line)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
