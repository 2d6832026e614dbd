"""The timeline of simulated shows, and false matches of long clips, against the `clips` set's library.

    python benchmarks/identify_timeline.py SETS DATA WORK [--seed N]

A show is 20 to 80 s from each of 30 tracks, one in five of which the library lacks. Each follows the last by
a cut, a crossfade of up to 4 s (whose middle is the true boundary), or a voice alone. It is heard as it is,
and through a simulated room with noise 10 dB down.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import Row, print_rows
from identify_clips import real_library

from byear import Library
from byear.arrays import FloatArray
from byear.demo.queries import simulated_room
from byear.media import audio
from byear.search.timeline import Stretch

RATE = 8000
PIECES = 30
ABSENT = ("nexuiz-music", "xmoto-data")


class Piece(NamedTuple):
    path: Path
    begin: float
    end: float
    start: float


def _load(path: Path) -> FloatArray:
    return audio.load(path, sample_rate=RATE, max_seconds=3600)


def _rms(samples: FloatArray) -> float:
    return float(np.sqrt(np.mean(samples**2)))


def make_show(
    known: Sequence[Path], absent: Sequence[Path], voices: Sequence[Path], rng: np.random.Generator
) -> tuple[FloatArray, list[Piece]]:
    show, pieces, at, fade_in = np.zeros(PIECES * 100 * RATE, np.float32), [], 0, 0
    for number, choice in enumerate(rng.choice(len(known), PIECES, replace=False)):
        path = absent[rng.integers(len(absent))] if number % 5 == 4 else known[choice]
        track = _load(path)
        length = min(int(rng.uniform(20, 80) * RATE), len(track) - 20 * RATE)
        first = rng.integers(5 * RATE, len(track) - length - 12 * RATE)
        link = rng.choice(["cut", "crossfade", "voice"])
        fade_out = int(rng.uniform(1, 4) * RATE) if link == "crossfade" else 0
        ramp = np.interp(np.arange(length), [-1, fade_in, length - fade_out - 1, length], [0, 1, 1, 0])
        music = track[first : first + length]
        show[at : at + length] += music * np.sqrt(ramp) * 0.1 / _rms(music)
        if number % 5 != 4:
            bounds = at + fade_in / 2, at + length - fade_out / 2, first + fade_in / 2
            pieces.append(Piece(path, *(place / RATE for place in bounds)))
        at, fade_in = at + length - fade_out, fade_out
        if link == "voice":
            voice = _load(voices[rng.integers(len(voices))])[: int(rng.uniform(3, 15) * RATE)]
            show[at : at + len(voice)] += voice * 0.1 / _rms(voice)
            at += len(voice)
    return show[: at + fade_in], pieces


def _judge(name: str, stretches: Sequence[Stretch], pieces: Sequence[Piece]) -> Row:
    errors, placed, used = [], 0, 0
    for piece in pieces:
        own = [each for each in stretches if each.track.path == piece.path]
        own = [each for each in own if each.begin < piece.end and each.end > piece.begin]
        if own:
            found, used = max(own, key=lambda each: each.end - each.begin), used + 1
            errors += [abs(found.begin - piece.begin), abs(found.end - piece.end)]
            placed += abs(found.start - found.begin - piece.start + piece.begin) <= 1
    close = sum(error <= 3 for error in errors)
    measured = (
        f"{used} of {len(pieces)} found, {placed} at the right second, {len(stretches) - used} extra; "
        f"{close} of {len(errors)} boundaries within 3 s "
        f"(median {np.median(errors):.1f} s, worst {max(errors):.1f} s)"
    )
    return Row(f"Timeline, {name}", measured, "3 s", close == 2 * len(pieces) == 2 * len(stretches))


def rows(sets: Path, data: Path, work: Path, seed: int = 0) -> Iterator[Row]:
    listings = [sets / "debian" / package / "tracks.txt" for package in ABSENT]
    absent = [each.parent / line for each in listings for line in each.read_text().splitlines()]
    with Library(real_library(sets, work)) as library:
        known = [track.path for track in library.tracks() if track.seconds > 60]
        voices = sorted(data.glob("karaoke/*.voice.opus"))
        show, pieces = make_show(known, absent, voices, np.random.default_rng(seed))
        began = time.process_time()
        yield _judge("as broadcast", library.timeline(show, sample_rate=RATE), pieces)
        yield Row("Timeline, speed", f"{len(show) / RATE / (time.process_time() - began):.0f}× real time")
        heard = simulated_room(show, sample_rate=RATE, noise_db=-10)
        yield _judge("in a simulated room", library.timeline(heard, sample_rate=RATE), pieces)

        strangers = [_load(path) for path in absent]
        for seconds in (2, 10, 30, 60):
            length, step = seconds * RATE, max(seconds, 10) * RATE
            clips = [
                each[at : at + length] for each in strangers for at in range(0, len(each) - length, step)
            ]
            false = sum(bool(library.identify(clip, sample_rate=RATE)) for clip in clips)
            yield Row(
                f"False matches, clips of {seconds} s",
                f"{false} of {len(clips)}",
                "0.5%",
                false <= 0.005 * len(clips),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("sets", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=0)
    print_rows(rows(**vars(parser.parse_args())))
