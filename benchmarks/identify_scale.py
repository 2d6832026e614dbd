"""`identify` in large libraries: the `clips` set, filled up with synthetic tracks.

    python benchmarks/identify_scale.py SETS DATA WORK [--sizes N ...] [--slow-every N]

A synthetic track is four minutes of real peaks, half a minute at a time, each piece transposed by up to six
semitones and played at 0.8 to 1.25 times its tempo. So it has the tuning, chords and rhythms of real music.
The pieces are from the set's 400 short tracks, none of which is an answer, and from the produced songs of
DATA/covers. Libraries are kept in WORK: 100,000 tracks take 8 GB. Times are CPU time.
With --slow-every, only so many of the absent and the changed clips are asked: they take the whole cascade.
The kinds of change come in turn, so N must be no multiple of 2 or 3.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import common
import numpy as np
from identify_clips import CHANGED_GOALS, GOALS, Clip, ask, figures, read_clips, real_library

from byear import Library
from byear.arrays import FloatArray, IntArray
from byear.collection import Collection
from byear.fingerprint.analysis import PEAKS
from byear.fingerprint.record import (
    BINS,
    BLOCK_FRAMES,
    FIRST_BIN,
    FIRST_PEAK_WORD,
    FRAME_SECONDS,
    Peaks,
    from_bytes,
    loudness_db,
    pack,
    to_bytes,
    unpack,
)

SIZES = (1_000, 10_000, 100_000)
BLOCKS = round(240 / FRAME_SECONDS / BLOCK_FRAMES)
PIECE_BLOCKS = BLOCKS // 8


def _pieces(words: IntArray) -> Iterator[tuple[Peaks, FloatArray]]:
    """The peaks and the blocks' powers of each half minute of a fingerprint."""
    starts = np.flatnonzero(words < FIRST_PEAK_WORD)[::PIECE_BLOCKS]
    for piece in np.split(words, starts[1:]):
        if len(levels := loudness_db(piece)) > PIECE_BLOCKS / 2:
            yield unpack(piece), 10 ** (levels / 10)


def synthetic(real: Sequence[IntArray], count: int) -> Iterator[bytes]:
    rng = np.random.default_rng(0)
    pieces = [piece for words in real for piece in _pieces(words)]
    for _ in range(count):
        points, powers, blocks = [], [], 0
        while blocks < BLOCKS:
            (frames, bins, ranks), power = pieces[rng.integers(len(pieces))]
            slower, higher = (
                1.25 ** rng.uniform(-1, 1),
                2 ** ((rng.integers(-6, 7) + rng.normal(0, 0.05)) / 12),
            )
            length = min(int(len(power) * slower), BLOCKS - blocks)
            frames, bins = (frames * slower + 0.5).astype(np.int32), (bins * higher + 0.5).astype(np.int32)
            kept = (frames < length * BLOCK_FRAMES) & (bins >= FIRST_BIN) & (bins < BINS - 2)
            points.append((frames + blocks * BLOCK_FRAMES << 13 | bins << 4 | ranks)[kept])
            powers.append(power[(np.arange(length) / slower).astype(int)])
            blocks += length
        ordered = np.sort(np.concatenate(points))
        peaks = Peaks(ordered >> 13, ordered >> 4 & 511, ordered & 15)
        yield to_bytes(pack(peaks, np.concatenate(powers)))


def _fingerprints(library: Path, but: Container[str] = ()) -> list[IntArray]:
    with closing(Collection(library)) as collection:
        tracks = [track for track in collection.tracks.all() if track.path.name not in but]
        return [from_bytes(collection.features(PEAKS, track.key)) for track in tracks]


def filled_library(sets: Path, data: Path, work: Path, size: int) -> Path:
    """The folder of a library of `size` tracks, which is made on first use."""
    path = work / f"identify-{PEAKS.version}-{size}"
    if not (path / "filled").exists():
        real = real_library(sets, work)
        with Library(work / "covers") as covers:
            covers.add(data / "covers", only="identify")
        with Library(real) as library:
            tracks = library.tracks()
        long = {track.path.name for track in tracks if track.seconds > 31}  # every answer, and its album
        sources = [*_fingerprints(real, but=long), *_fingerprints(work / "covers")]
        shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(real, path)
        features = ({PEAKS: each} for each in synthetic(sources, size - len(tracks)))
        common.add_synthetic(path, work / "synthetic", features)
        (path / "filled").touch()
    return path


def _asked(library: Library, clips: Sequence[Clip]) -> tuple[dict[str, float], list[float]]:
    answers, times = [], []
    for clip in clips:
        began = time.process_time()
        answers.append(ask(library, clip))
        times.append(time.process_time() - began)
    return figures(clips, answers), times


def _time_row(what: str, times: Sequence[float], goal_ms: int) -> common.Row:
    median, mean = 1000 * statistics.median(times), 1000 * statistics.fmean(times)
    return common.Row(
        f"{what}: median, mean", f"{median:.0f}, {mean:.0f} ms", f"{goal_ms} ms", mean <= goal_ms
    )


def _found_row(measured: dict[str, float], goals: dict[str, float]) -> common.Row:
    groups = [group for group in goals if group in measured and group != "start"]
    return common.Row(
        f"Right: {', '.join(groups)}",
        ", ".join(f"{measured[group]:.2f}" for group in groups),
        ", ".join(str(goals[group]) for group in groups),
        all(measured[group] >= goals[group] for group in groups),
    )


def rows(sets: Path, data: Path, work: Path, size: int, slow_every: int = 1) -> Iterator[common.Row]:
    path, clips = filled_library(sets, data, work, size), read_clips(sets)
    present, absent = [clip for clip in clips if clip.answer], [clip for clip in clips if not clip.answer]
    common.run(
        *common.BYEAR, "identify", present[0].path, library=path
    )  # builds the index, in another process
    with Library(path) as library:
        ask(library, present[0])
        measured, times = _asked(library, present)
        yield _time_row("A clip of 5 s, once loaded", times, 40)
        refused, times = _asked(library, absent[::slow_every])
        yield _time_row("An absent one", times, 2000)
        yield _found_row(measured | refused, GOALS)
        measured, times = _asked(library, read_clips(sets, "clips-changed")[::slow_every])
        yield _time_row("A changed clip of 10 s", times, 2000)
        yield _found_row(measured, CHANGED_GOALS)
        memory, status = common.private_bytes(), library.status()
    whole = [
        common.run(*common.BYEAR, "identify", clip.path, library=path).cpu_seconds for clip in present[:3]
    ]
    yield common.Row("The whole command", f"{statistics.median(whole):.2f} s")
    yield common.Row("Memory, mapped files aside", f"{memory / 1e6:.0f} MB", "2 GB", memory <= 2e9)
    disk = status.size / 1000 / (status.seconds / 60)
    yield common.Row("Disk for a minute, catalog included", f"{disk:.1f} kB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("sets", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--slow-every", type=int, default=1)
    given = parser.parse_args()
    common.print_sizes(
        partial(rows, given.sets, given.data, given.work, slow_every=given.slow_every), given.sizes
    )
