"""Listens in the terminal, with a level meter on standard error, and searches while it records."""

import math
import os
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from typing import Protocol

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from byear.arrays import FloatArray
from byear.errors import QueryError
from byear.media.microphone import microphone
from byear.melody.contour import Contour
from byear.melody.pitch import track_pitch
from byear.results import Match

_METER_CELLS = 30
_FLOOR_DB = -60
_ROUND_SECONDS = 0.5
"""The wait between one search and the next."""
_SHORTEST_HUM_SECONDS = 5
"""Of voice. Less is searched only when no more will come, as its best match says little."""
_LONGEST_PAUSE_SECONDS = 6
"""After so long without the voice, a room that is as loud as the hum was no longer keeps us listening."""


class ClipSearch(Protocol):
    def __call__(self, samples: FloatArray, /, *, sample_rate: int) -> list[Match]: ...


def listen_to_hum(search: Callable[[Contour], list[Match]], *, max_seconds: float) -> list[Match]:
    """Record until the person stops humming, Enter is pressed, or `max_seconds` have passed.

    Gives the matches of the whole hum, unless those of an earlier part were convincing and scored higher.
    """
    kept: list[Match] = []
    searched = np.zeros(0, np.intp)
    with closing(_recordings("Hum, sing or whistle the tune", max_seconds)) as recordings:
        for samples, sample_rate in recordings:
            contour = track_pitch(samples, sample_rate=sample_rate)
            if 2 * np.count_nonzero(contour.pitch[searched]) < len(searched):
                kept, searched = [], searched[:0]  # it was the radio, and now a nearer voice has begun
            if _has_stopped(contour):
                break
            if contour.voiced_seconds >= max(_SHORTEST_HUM_SECONDS, len(searched) * contour.hop_seconds + 1):
                searched = np.flatnonzero(contour.pitch)
                with suppress(QueryError):
                    kept = _better(kept, search(contour))
    try:
        return _better(kept, search(contour))
    except QueryError:
        if _is_convincing(kept):
            return kept
        raise


def listen_to_clip(search: ClipSearch, *, max_seconds: float) -> list[Match]:
    """Record until there is a convincing match, Enter is pressed, or `max_seconds` have passed."""
    with closing(_recordings("Listening to what is playing", max_seconds)) as recordings:
        for samples, sample_rate in recordings:
            with suppress(QueryError):
                if _is_convincing(matches := search(samples, sample_rate=sample_rate)):
                    return matches
    return search(samples, sample_rate=sample_rate)


def _has_stopped(contour: Contour) -> bool:
    lately = contour.pitch[-round(_LONGEST_PAUSE_SECONDS / contour.hop_seconds) :]
    return contour.ended or (contour.voiced_seconds >= _SHORTEST_HUM_SECONDS and not lately.any())


def _is_convincing(matches: list[Match]) -> bool:
    return bool(matches and matches[0].convincing)


def _better(kept: list[Match], later: list[Match]) -> list[Match]:
    if _is_convincing(kept) and not (_is_convincing(later) and later[0].score >= kept[0].score):
        return kept
    return later


def _recordings(prompt: str, max_seconds: float) -> Generator[tuple[FloatArray, int]]:
    """All that has been heard so far and its rate, again and again. The last is the whole recording.

    A thread reads the device, so no sound is lost while the caller searches.
    """
    console = Console(stderr=True)
    heard: list[FloatArray] = []
    with microphone() as (blocks, sample_rate), ThreadPoolExecutor(1) as thread:
        console.print(Text.assemble((prompt, "bold"), ("  Press Enter to stop.", "dim")))
        stop, limit = _on_enter(), round(max_seconds * sample_rate)

        def record() -> None:
            count = 0
            with Live(console=console, transient=True, refresh_per_second=20) as live:
                for block in blocks:
                    heard.append(block)
                    count += len(block)
                    live.update(_meter(block, count / sample_rate, max_seconds))
                    if stop.is_set() or count >= limit:
                        break

        recording = thread.submit(record)
        try:
            while not wait([recording], _ROUND_SECONDS).done:
                if heard:
                    yield np.concatenate(heard.copy())[:limit], sample_rate
        finally:
            stop.set()
        recording.result()
    samples = np.concatenate(heard)[:limit]
    if not samples.any():
        raise QueryError(
            "The microphone is silent. Unmute it, and let this terminal use it in the system settings."
        )
    yield samples, sample_rate


def _on_enter() -> threading.Event:
    pressed = threading.Event()

    def read_line() -> None:
        # Not sys.stdin: a thread that still holds its buffer's lock makes Python abort as it exits.
        os.read(sys.stdin.fileno(), 1024)
        pressed.set()

    if sys.stdin.isatty():
        threading.Thread(target=read_line, daemon=True).start()
    return pressed


def _meter(block: FloatArray, seconds: float, max_seconds: float) -> Text:
    peak = float(np.abs(block).max())
    lit = round(_METER_CELLS * min(1, max(0, 1 - 20 * math.log10(peak + 1e-9) / _FLOOR_DB)))
    clipping = peak >= 0.99
    return Text.assemble(
        ("█" * lit, "red" if clipping else "green"),
        ("░" * (_METER_CELLS - lit), "dim"),
        f" {seconds:4.1f} of {max_seconds:.0f} s",
        ("  too loud" if clipping else "", "red"),
    )
