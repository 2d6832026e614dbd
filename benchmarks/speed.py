"""The speed table of docs/benchmarks.md, with the peers run beside byear. Run it on a quiet Linux machine.

    python benchmarks/speed.py SETS WORK [--parts PART ...] [--sizes N ...]

SETS holds the benchmark sets. WORK keeps the large libraries between runs: delete it when an engine changes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

from common import BYEAR, Cost, Row, add_synthetic, print_rows, run
from similar_peers import bliss_cost

from byear import Library
from byear.collection import Collection
from byear.ingest.jobs import JOBS, layout

PARTS = ("add", "long", "formats", "rescan", "hum", "identify", "similar")
DECODE = "import av, sys\nfor path in sys.argv[1:]:\n    for _ in av.open(path).decode(audio=0): pass"


def add_cost(folder: Path, *options: object, cores: int | None = None) -> tuple[Cost, int, float]:
    """What `add` costs in a new library; then that library's bytes, and its seconds of music."""
    pin = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    with tempfile.TemporaryDirectory() as scratch:
        cost = run(*pin, *BYEAR, "add", folder, *options, library=Path(scratch))
        with Library(scratch) as library:
            status = library.status()
    return cost, status.size, status.seconds


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def add_rows(folder: Path) -> Iterator[Row]:
    add_cost(min(folder.iterdir()))  # compiles the kernels, which is done once for an installation
    bliss = bliss_cost(folder).cpu_seconds
    two, size, seconds = add_cost(folder, cores=2)

    def beside_bliss(cpu: float) -> str:
        return f"{cpu:.1f} s, {seconds / cpu:,.0f}× real time, {cpu / bliss:.2f} of bliss"

    yield Row(f"bliss, speed set ({seconds / 3600:.1f} h of MP3), CPU", beside_bliss(bliss))
    decoding = run(sys.executable, "-c", DECODE, *folder.iterdir()).cpu_seconds
    yield Row("Decoding alone, CPU", beside_bliss(decoding))
    cpu = two.cpu_seconds
    yield Row("`add`, all three kinds, CPU", beside_bliss(cpu), "1.0 of bliss", cpu <= bliss)
    for job in ("similar", "identify", "hum"):
        cpu = add_cost(folder, "--only", job)[0].cpu_seconds
        goal = ("0.5 of bliss", cpu <= bliss / 2) if job == "similar" else ()
        yield Row(f"`add --only {job}`, CPU", beside_bliss(cpu), *goal)
    one = add_cost(folder, cores=1)[0]
    gain = one.wall_seconds / two.wall_seconds
    measured = f"{gain:.2f}× ({one.wall_seconds:.1f} s to {two.wall_seconds:.1f} s)"
    yield Row("`add` on 2 cores against 1", measured, "1.8×", gain >= 1.8)
    per_track = size / seconds * 240 / 1000
    yield Row("Disk for 4 minutes, catalog and indexes", f"{per_track:.0f} kB", "250 kB", per_track <= 250)
    wall = min(run(*BYEAR, "--help").wall_seconds for _ in range(5))
    yield Row("`byear --help`", f"{wall:.2f} s", "0.2 s", wall <= 0.2)


def long_rows(folder: Path, work: Path) -> Iterator[Row]:
    """The speed set end to end, and round again, as one file."""
    if not (path := work / "four-hours.mp3").exists():
        (work / "mix.txt").write_text("".join(f"file '{track}'\n" for track in sorted(folder.iterdir()) * 2))
        ffmpeg("-f", "concat", "-safe", 0, "-i", work / "mix.txt", "-t", 4 * 3600, "-c", "copy", path)
    cost, _, seconds = add_cost(path)
    measured = f"{cost.peak_bytes / 1e6:.0f} MB, at {seconds / cost.cpu_seconds:,.0f}× real time"
    yield Row("Memory in `add`, largest process, a 4-hour file", measured, "500 MB", cost.peak_bytes <= 500e6)


def format_rows(sets: Path, work: Path) -> Iterator[Row]:
    for suffix, options in {".flac": ["-sample_fmt", "s16"], ".m4a": ["-aac_coder", "fast"]}.items():
        if not (folder := work / f"speed{suffix}").exists():
            folder.mkdir()
            for track in sorted((sets / "speed/library").iterdir())[:16]:
                ffmpeg("-i", track, *options, folder / track.with_suffix(suffix).name)
        cost, _, seconds = add_cost(folder)
        yield Row(f"`add`, 16 tracks as {suffix}, CPU", f"{seconds / cost.cpu_seconds:,.0f}× real time")
    for name, folder in {"30 s Opus clips": "similar/library", "MIDI files": "hum-anywhere/library"}.items():
        count, wall = len(list((sets / folder).iterdir())), add_cost(sets / folder)[0].wall_seconds
        yield Row(f"`add`, {count:,} {name}", f"{wall:.1f} s")


def whole_library(sets: Path, work: Path, size: int) -> Path:
    """A library whose tracks have all three kinds of features: the speed set's, over and over."""
    path, files = work / f"whole-{size}", work / f"whole-{size}-files"
    if not (path / "filled").exists():
        music, kinds = sets / "speed/library", [layout(job).kind for job in JOBS]
        with Library(path) as library, closing(Collection(path)) as collection:
            library.add(music)
            real = [
                {kind: collection.features(kind, t.key) for kind in kinds}
                for t in library.tracks(under=music)
            ]
            library.remove(music)
            add_synthetic(path, files, islice(cycle(real), size))
            library.add(files)
        (path / "filled").touch()
    return path


def rescan_rows(sets: Path, work: Path, size: int) -> Iterator[Row]:
    library, new = whole_library(sets, work, size), work / "ten-more"
    label = f"{size:,} synthetic tracks"
    wall = run(*BYEAR, "add", library=library).wall_seconds
    yield Row(f"`add` again, nothing changed, {label}", f"{wall:.1f} s", "10 s", wall <= 10)
    shutil.rmtree(new, ignore_errors=True)
    new.mkdir()
    for track in sorted((sets / "speed/library").iterdir())[-10:]:
        shutil.copy(track, new)
    beyond = run(*BYEAR, "add", new, library=library).wall_seconds - add_cost(new)[0].wall_seconds
    run(*BYEAR, "remove", new, library=library)
    yield Row(f"`add` of 10 to {label}, beyond adding them to none", f"{beyond:.1f} s", "10 s", beyond <= 10)


def rows(sets: Path, work: Path, parts: Sequence[str], sizes: Sequence[int]) -> Iterator[Row]:
    if "add" in parts:
        yield from add_rows(sets / "speed/library")
    if "long" in parts:
        yield from long_rows(sets / "speed/library", work)
    if "formats" in parts:
        yield from format_rows(sets, work)
    if "rescan" in parts:
        yield from rescan_rows(sets, work, max(sizes))
    for engine in ("hum", "identify", "similar"):
        if engine in parts:
            larger = [10 * max(sizes)] if engine == "similar" else []
            yield from import_module(f"{engine}_scale").rows(sets, work, [*sizes, *larger])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    print_rows(rows(given.sets.resolve(), given.work.resolve(), given.parts, given.sizes))
