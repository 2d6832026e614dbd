"""Records a query in the terminal, with a level meter on standard error."""

import math
import os
import sys
import threading

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from byear.arrays import FloatArray
from byear.errors import QueryError
from byear.media.microphone import microphone

_METER_CELLS = 30
_FLOOR_DB = -60


def record(prompt: str, max_seconds: float) -> tuple[FloatArray, int]:
    """Record until Enter is pressed or `max_seconds` have passed. Returns the samples and their rate."""
    console = Console(stderr=True)
    heard, count = [], 0
    with microphone() as (blocks, sample_rate):
        console.print(Text.assemble((prompt, "bold"), ("  Press Enter to stop.", "dim")))
        stop = _on_enter()
        with Live(console=console, transient=True, refresh_per_second=20) as live:
            for block in blocks:
                heard.append(block)
                count += len(block)
                live.update(_meter(block, count / sample_rate, max_seconds))
                if stop.is_set() or count >= max_seconds * sample_rate:
                    break
    samples = np.concatenate(heard)[: round(max_seconds * sample_rate)]
    if not samples.any():
        raise QueryError(
            "The microphone is silent. Unmute it, and let this terminal use it in the system settings."
        )
    return samples, sample_rate


def _on_enter() -> threading.Event:
    pressed = threading.Event()

    def wait() -> None:
        # Not sys.stdin: a thread that still holds its buffer's lock makes Python abort as it exits.
        os.read(sys.stdin.fileno(), 1024)
        pressed.set()

    if sys.stdin.isatty():
        threading.Thread(target=wait, daemon=True).start()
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
