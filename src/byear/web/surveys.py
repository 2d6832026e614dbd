"""Answers about the whole library, such as its duplicates, which are kept until it changes."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool

from byear.library import Library
from byear.results import LeftOut, Progress
from byear.web.availability import Availability

Question = tuple[Any, ...]
"""A survey's name, and what it is given."""

_KEPT_ANSWERS = 16
_MOST_LONG_AT_ONCE = 2
_MOST_SHORT_AT_ONCE = 4


class Surveys:
    """Each is worked out once, however many ask for it, and goes on if they leave."""

    def __init__(self, library: Library, availability: Availability) -> None:
        self._library, self._availability = library, availability
        self._answers: dict[tuple[Hashable, ...], Future[Any]] = {}  # only the event loop touches it
        self._long = threading.Semaphore(_MOST_LONG_AT_ONCE)
        self._short = threading.Semaphore(_MOST_SHORT_AT_ONCE)
        self.progress: dict[str, Progress] = {}
        """Of the long ones that are under way, by their names."""

    def latest(self, question: Question) -> Any:
        """The last answer that was given to it, however old, or None."""
        done = [each for old, each in self._answers.items() if old[0] == question and each.done()]
        return next((each.result() for each in reversed(done) if not each.exception()), None)

    async def answer[Answer](
        self, question: Question, work_out: Callable[[Library], Answer], *jobs: str, long: bool = False
    ) -> tuple[Answer, LeftOut]:
        """What `work_out` gives, and what `jobs` leave out.

        A `long` one may take minutes. People delete files on its word, so all files are looked at first.
        """
        key: tuple[Hashable, ...]
        for has_waited in (False, True):
            revision, left_out = await run_in_threadpool(
                lambda: (self._library.revision(), self._availability.left_out(*jobs, fresh=long))
            )
            key = (question, revision, left_out.away_folders, left_out.deleted_ids, left_out.changed)
            under_way = [old for old, each in self._answers.items() if old[0] == question and not each.done()]
            if key in self._answers or not under_way:
                break
            if has_waited:  # this one began after we asked, and during an `add` none stays up to date
                key = under_way[0]
                break
            with suppress(Exception):  # what it stores meanwhile spares the next one that work
                await asyncio.wrap_future(self._answers[under_way[0]])
        answer = self._answers.pop(key, None)
        if answer is None or (answer.done() and answer.exception()):
            answer = Future()
            answer.set_running_or_notify_cancel()  # so that no caller's leaving cancels it
            threading.Thread(
                target=self._work, args=(answer, question[0], work_out, long), daemon=True
            ).start()
        recent = list(self._answers)[-_KEPT_ANSWERS:]
        self._answers = {old: each for old, each in self._answers.items() if old in recent or not each.done()}
        self._answers[key] = answer
        return await asyncio.wrap_future(answer), left_out

    def _work[Answer](
        self, answer: Future[Answer], name: str, work_out: Callable[[Library], Answer], long: bool
    ) -> None:
        try:
            with self._long if long else self._short:
                answer.set_result(self._with_progress(name, work_out) if long else work_out(self._library))
        except Exception as error:
            answer.set_exception(error)

    def _with_progress[Answer](self, name: str, work_out: Callable[[Library], Answer]) -> Answer:
        try:
            with Library(self._library.path, progress=partial(self.progress.__setitem__, name)) as reporting:
                return work_out(reporting)
        finally:
            self.progress.pop(name, None)
