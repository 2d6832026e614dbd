"""One file in, its description or its features out. Pure functions, the same on any machine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from byear.arrays import FloatArray
from byear.errors import UnreadableError
from byear.features import Kind
from byear.media import audio, container, midi
from byear.media.container import Description

SAMPLE_RATE = 16_000
"""Every recording is brought to this rate first, so that a kind's features don't depend on the others'."""
MIN_SECONDS = 1.0
MAX_SECONDS = 12 * 3600.0
_SILENT_AMPLITUDE = 1e-4  # 80 dB below full scale: 16-bit dither, and no music
_FEED_SAMPLES = 20 * SAMPLE_RATE


@dataclass(frozen=True)
class Analysis:
    seconds: float
    features: list[bytes]
    """One for each kind that was asked for, in order."""


def describe(path: str) -> Description:
    """The tags of a recording or MIDI file, and the hash of its sound, at a tenth of the cost of decoding."""
    if midi.is_midi(path):
        notes = midi.read_notes(path)
        key = container.as_key(xxhash.xxh3_64(notes.tobytes()))
        description = Description(key=key, seconds=float(notes["end_seconds"].max()), codec="midi")
    else:
        description = container.describe(path, max_seconds=MAX_SECONDS)
    _refuse_if_long(description.seconds)
    return description


def analyse(path: str, description: Description, kinds: Sequence[Kind]) -> Analysis:
    """The features of the file that `description` came from, in one pass over its sound."""
    if description.codec == "midi":
        _refuse_if_short(description.seconds)
        notes = midi.read_notes(path)
        return Analysis(description.seconds, [k.from_notes(notes) if k.from_notes else b"" for k in kinds])
    return listen(audio.blocks(path, sample_rate=SAMPLE_RATE), description.seconds, kinds)


def listen(stream: Iterable[FloatArray], about_seconds: float, kinds: Sequence[Kind]) -> Analysis:
    """The features of a recording, given as blocks at `SAMPLE_RATE`."""
    listeners = [kind.listen(about_seconds) for kind in kinds]
    rates = {kind.sample_rate for kind in kinds}
    resamplers = {rate: audio.Resampler(from_rate=SAMPLE_RATE, to_rate=rate) for rate in rates}
    needs = [kind.needs_seconds(about_seconds) if kind.needs_seconds else np.inf for kind in kinds]
    enough = (max(needs, default=np.inf) + 1) * SAMPLE_RATE
    count, swing = 0, 0.0

    def feed(blocks: list[FloatArray], *, last: bool) -> None:
        samples = np.concatenate([np.empty(0, np.float32), *blocks])
        at_rate = {rate: resampler.push(samples, last=last) for rate, resampler in resamplers.items()}
        for kind, listener in zip(kinds, listeners, strict=True):
            listener.feed(at_rate[kind.sample_rate])

    waiting: list[FloatArray] = []
    for block in stream:
        count += len(block)
        _refuse_if_long(count / SAMPLE_RATE)
        if swing < 2 * _SILENT_AMPLITUDE and len(block):
            swing = float(np.ptp(block))
        waiting.append(block)
        if count > enough and swing >= 2 * _SILENT_AMPLITUDE:
            break
        if sum(map(len, waiting)) >= _FEED_SAMPLES:
            feed(waiting, last=False)
            waiting = []
    _refuse_if_short(count / SAMPLE_RATE)
    if swing < 2 * _SILENT_AMPLITUDE:
        raise UnreadableError("it is silent.")
    feed(waiting, last=True)
    seconds = about_seconds if count > enough else count / SAMPLE_RATE
    return Analysis(seconds, [listener.finish() for listener in listeners])


def _refuse_if_short(seconds: float) -> None:
    if seconds < MIN_SECONDS:
        raise UnreadableError(
            f"it has only {int(100 * seconds) / 100} s of sound, and {MIN_SECONDS:g} s is the least."
        )


def _refuse_if_long(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise UnreadableError(f"it is longer than the limit of {MAX_SECONDS / 3600:g} hours. Split it.")
