"""`identify` and `duplicates` in large libraries: the `clips` set, filled up with synthetic tracks.

    python benchmarks/identify_scale.py SETS WORK [SIZE ...]

A synthetic track is four minutes of peaks from the real tracks that are no query's answer, half a minute at a
time, each piece transposed by up to six semitones and played at 0.8 to 1.25 times its tempo. So it has the
tuning, chords and rhythms of real music. Libraries are kept in WORK: 100,000 tracks take 9 GB.
"""

import shutil
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import common
import numpy as np
from identify_clips import GOALS, Clip, ask, figures, read_clips, real_library, spell

from byear import Library
from byear.collection import Collection
from byear.fingerprint.analysis import KIND
from byear.fingerprint.bands import ROW_BLOCKS
from byear.fingerprint.record import (
    BINS,
    BLOCK_FRAMES,
    FIRST_BIN,
    FRAME_SECONDS,
    Peaks,
    loudness_db,
    pack,
    unpack,
)
from byear.fingerprint.stored import Stored

SIZES = (1_000, 10_000, 100_000)
BLOCKS = round(240 / FRAME_SECONDS / BLOCK_FRAMES)
PIECE_BLOCKS = BLOCKS // 8


def synthetic(real: Sequence[Stored], count: int) -> Iterator[bytes]:
    rng = np.random.default_rng(0)
    pieces = [(unpack(words), 10 ** (loudness_db(words)[:PIECE_BLOCKS] / 10)) for words, _ in real]
    bands = np.concatenate([each.bands for each in real])[: BLOCKS // ROW_BLOCKS]  # only their size matters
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
        yield Stored(pack(peaks, np.concatenate(powers)), bands).to_bytes()


def _fill(path: Path, real: Path, files: Path, clips: Sequence[Clip], size: int) -> None:
    """Makes a library of `size` tracks, unless it has been made."""
    if (path / "filled").exists():
        return
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(real, path)
    collection, answers = Collection(real), {clip.answer for clip in clips}
    tracks = list(collection.files.tracks())
    spare = [track for track in tracks if track.path.name not in answers and 20 < track.seconds < 60]
    stored = [Stored.from_bytes(collection.features(KIND, track.key)) for track in spare]
    collection.close()
    common.add_synthetic(path, files, ({KIND: each} for each in synthetic(stored, size - len(tracks))))
    (path / "filled").touch()


def _measure(path: Path, clips: Sequence[Clip], size: int) -> Iterator[common.Row]:
    label = f"{size:,} tracks, all but 493 synthetic"
    common.run(*common.BYEAR, "identify", clips[0].path, library=path)  # builds the index, in another process
    with Library(path) as library:
        answers, times = [], []
        for clip in clips:
            began = time.perf_counter()
            answers.append(ask(library, clip))
            times.append(time.perf_counter() - began)
        memory, status = common.private_bytes(), library.status()
    disk = status.size / 1000 / (status.seconds / 60)
    measured, seconds = figures(clips, answers), statistics.median(times)
    met = seconds <= 0.2 and measured["absent"] >= GOALS["absent"]
    yield common.Row(
        f"`identify`, {label}", f"{1000 * seconds:.0f} ms; {spell(measured)}", "200 ms, absent 0.995", met
    )
    yield common.Row(f"Memory in `identify`, {label}", f"{memory / 1e9:.2f} GB", "2 GB", memory <= 2e9)
    yield common.Row(f"Disk for `identify`, {label}", f"{disk:.1f} kB a minute", "38 kB", disk <= 38)
    whole = min(
        common.run(*common.BYEAR, "identify", clip.path, library=path).wall_seconds for clip in clips[:3]
    )
    goal = ("2 s", whole <= 2) if size <= 10_000 else ()
    yield common.Row(f"`identify`, the whole command, {label}", f"{whole:.2f} s", *goal)
    cost = common.run(*common.BYEAR, "duplicates", library=path)
    yield common.Row(f"`duplicates`, the whole command, {label}", f"{cost.wall_seconds:.1f} s")


def rows(sets: Path, work: Path, sizes: Sequence[int]) -> list[common.Row]:
    clips, real, measured = read_clips(sets), real_library(sets, work), []
    for size in sizes:
        path = work / f"identify-{KIND.version}-{size}"
        _fill(path, real, work / "synthetic", clips, size)
        measured += _measure(path, clips, size)
    return measured


if __name__ == "__main__":
    common.print_rows(
        rows(Path(sys.argv[1]), Path(sys.argv[2]), [int(size) for size in sys.argv[3:]] or SIZES)
    )
