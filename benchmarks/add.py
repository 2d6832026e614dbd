"""What `add` costs: beside the peers, on other kinds of file, and in a large library. `speed.py` runs it."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from common import BYEAR, Cost, Row, add_synthetic, run
from similar_peers import peer_time

from byear import Library, registry
from byear.collection import Collection
from byear.features import with_inputs

DECODE = "import av, sys\nfor path in sys.argv[1:]:\n    for _ in av.open(path).decode(audio=0): pass"
ESSENTIA = """import sys, essentia.standard as es
for path in sys.argv[1:]:
    samples = es.MonoLoader(filename=path)()
    es.PercivalBpmEstimator()(samples), es.KeyExtractor()(samples)"""


def add_cost(folder: Path, *options: object) -> tuple[Cost, int, float]:
    """What `add` costs in a new library; then that library's bytes, and its seconds of music."""
    with tempfile.TemporaryDirectory() as scratch:
        cost = run(*BYEAR, "add", folder, *options, library=Path(scratch))
        with Library(scratch) as library:
            status = library.status()
    return cost, status.size, status.seconds


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def audfprint_cost(peers: Path, folder: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        return run(peers / "audfprint", "--dbase", Path(scratch, "table.pklz"), "new", *folder.iterdir())


def release_cost(source: Path, folder: Path) -> Cost:
    """Of `add` by another version of byear, from its `src` folder."""
    with tempfile.TemporaryDirectory() as scratch:
        return run("env", f"PYTHONPATH={source}", *BYEAR, "add", folder, library=Path(scratch))


def peer_rows(folder: Path, peers: Path, release: Path | None, rounds: int) -> Iterator[Row]:
    """`peers` is the `bin` folder of an environment with the packages of peers.txt."""
    files = sorted(folder.iterdir())
    add_cost(files[0])  # compiles the kernels, which is done once for an installation
    if release:
        release_cost(release, files[0])
    sizes: list[tuple[int, float]] = []

    def whole_add() -> Cost:
        cost, *size = add_cost(folder)
        sizes.append(size)
        return cost

    runs: dict[str, Callable[[], Cost]] = {
        "bliss": lambda: peer_time(peers, "bliss", folder),
        "`add`": whole_add,
        **({"`add` of the earlier release": lambda: release_cost(release, folder)} if release else {}),
        "`add --only similar`": lambda: add_cost(folder, "--only", "similar")[0],
        "Decoding alone": lambda: run(sys.executable, "-c", DECODE, *files),
        "Musly, which decodes only 30 s of a track": lambda: peer_time(peers, "musly", folder),
        "audfprint2": lambda: audfprint_cost(peers, folder),
        "Essentia's tempo and key": lambda: run(peers / "python", "-c", ESSENTIA, *files),
    }
    costs = [{what: measure() for what, measure in runs.items()} for _ in range(rounds)]
    cpu, (size, seconds) = {what: median(each[what].cpu_seconds for each in costs) for what in runs}, sizes[0]
    for what, cost in cpu.items():
        share = cost / cpu["bliss"]
        measured = f"{cost:.1f} s of CPU, {seconds / cost:,.0f}× real time, {share:.2f} of bliss"
        yield Row(what, measured, *(("0.7 of bliss", share <= 0.7) if what == "`add`" else ()))
    times = (cpu["bliss"] + cpu["audfprint2"] + cpu["Essentia's tempo and key"]) / cpu["`add`"]
    yield Row(
        "`add` against bliss, audfprint2 and Essentia together", f"{times:.1f}× as fast", "4×", times >= 4
    )
    per_track = size / seconds * 240 / 1000
    yield Row("Disk for 4 minutes, catalog and indexes", f"{per_track:.0f} kB", "161 kB", per_track <= 161)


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
    """A library whose tracks have every analysis: the speed set's, over and over."""
    path, files = work / f"whole-{size}", work / f"whole-{size}-files"
    if not (path / "filled").exists():
        music, kinds = (
            sets / "speed/library",
            with_inputs(each for job in registry.jobs() for each in registry.job(job).analyses),
        )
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
