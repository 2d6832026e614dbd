"""Which tracks searches can't reach."""

import threading
import time
from collections.abc import Hashable
from concurrent.futures import Future, wait
from dataclasses import replace

from byear.library import Library
from byear.results import LeftOut

_FEW_TRACKS = 1000
"""Up to so many files are looked at for every request: a few milliseconds on a local disk."""
_REST = 20
"""A larger library is looked at again after so many times as long as the last look took."""
_PATIENCE_SECONDS = 0.3
"""How long a request waits for that look, when what is known of the library is outdated."""
_PAUSE_SECONDS = 0.02
"""Between spells of work, in a look that is only routine. At full speed it would hold up the views."""


class Availability:
    """It takes a look at every file, which in a large library goes on in the background."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._lock = threading.Lock()
        self._known = LeftOut((), 0, 0, 0, {})
        self._look: Future[None] | None = None
        self._looked_at: Hashable = None
        self._next_look = 0.0
        self._hurry = threading.Event()

    def left_out(self, *jobs: str, fresh: bool = False) -> LeftOut:
        """With `pending` for `jobs` alone, or else for all. Only a `fresh` one is sure to be up to date."""
        known = self._library.left_out() if fresh or self._library.count() <= _FEW_TRACKS else self._recent()
        self._known = known
        return replace(known, pending={job: known.pending.get(job, 0) for job in jobs}) if jobs else known

    def _recent(self) -> LeftOut:
        library = self._library
        state = (None if library.adding() else library.revision(), tuple(library.away()))
        with self._lock:
            outdated = state != self._looked_at
            if outdated:
                self._hurry.set()
            else:
                self._hurry.clear()
            if (not self._look or self._look.done()) and (outdated or time.monotonic() > self._next_look):
                self._look = Future()
                threading.Thread(target=self._look_again, args=(self._look, state), daemon=True).start()
            look = self._look
        if outdated and look:
            wait([look], _PATIENCE_SECONDS)
        return self._known

    def _look_again(self, look: Future[None], state: Hashable) -> None:
        began, paused = time.monotonic(), 0.0

        def pause() -> None:
            nonlocal paused
            if not self._hurry.wait(_PAUSE_SECONDS):
                paused += _PAUSE_SECONDS

        try:
            with Library(self._library.path) as own:  # whose long reads don't hold up a request's
                self._known = own.left_out(pause=pause)
        finally:
            ended = time.monotonic()
            self._looked_at, self._next_look = state, ended + _REST * (ended - began - paused)
            look.set_result(None)
