"""`identify` beside audfprint2, at its defaults and dense, on the `clips` set. Needs ffmpeg.

    python benchmarks/identify_peers.py SETS WORK --peers BIN [--tracks N]

peers.txt says what BIN is.

audfprint2 is slow to index, so all three get the same part of the set: the N tracks with most clips, their
clips, and as many absent ones. `--tracks 0` takes every track that is an answer. audfprint2 is scored at its
own threshold, and at the lowest that lets no absent clip through, which is chosen here and so flatters it.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import common
from identify_clips import CHANGED_GOALS, GOALS, Answer, Clip, ask, figures, read_clips, real_library, spell

from byear import Library

SETTINGS = {"defaults": [], "density 100, fanout 8": ["--density", "100", "--fanout", "8"]}
MATCHED = re.compile(r"Matched (.+) [\d.]+ sec \d+ raw hashes as (.+) at +(-?[\d.]+) s with +(\d+) of")


def _costs(index: common.Cost, search: common.Cost, size: int, seconds: float, queries: int) -> str:
    return (
        f"indexes at {seconds / index.cpu_seconds:.0f}× real time, {size / seconds * 0.06:.0f} kB a minute; "
        f"{1000 * search.cpu_seconds / queries:.0f} ms of CPU a clip"
    )


def _byear(tracks: Sequence[Path], clips: Sequence[Clip], folder: Path) -> tuple[common.Row, float]:
    index = common.run(*common.BYEAR, "add", "--only", "identify", *tracks, library=folder)
    search = common.run(*common.BYEAR, "identify", *(clip.path for clip in clips), library=folder)
    with Library(folder) as library:
        measured, status = figures(clips, [ask(library, clip) for clip in clips]), library.status()
    costs = _costs(index, search, status.size, status.seconds, len(clips))
    return common.Row("byear", f"{spell(measured)}; {costs}"), status.seconds


def _audfprint(
    command: Path, name: str, tracks: Sequence[Path], clips: Sequence[Clip], folder: Path, seconds: float
) -> Iterator[common.Row]:
    database, report = folder / "table.pklz", folder / "matches.txt"
    options = ["--dbase", database, *SETTINGS[name]]
    index = common.run(command, *options, "--maxtimebits", 16, "new", *tracks)
    logged = ["sh", "-c", 'exec "$@" 2> "$0"', report]  # it gives counts only in its log
    search = common.run(*logged, command, *options, "-v", "match", *(clip.path for clip in clips))
    found = {
        Path(query): (Answer(Path(track).name, float(start)), int(count))
        for query, track, start, count in MATCHED.findall(report.read_text())
    }
    counted = [found.get(clip.path, (Answer(), 0)) for clip in clips]

    def above(least: int) -> str:
        return spell(figures(clips, [answer if count > least else Answer() for answer, count in counted]))

    costs = _costs(index, search, database.stat().st_size, seconds, len(clips))
    yield common.Row(f"audfprint2, {name}", f"{above(0)}; {costs}")
    worst = max(count for clip, (_, count) in zip(clips, counted, strict=True) if not clip.answer)
    if worst:
        yield common.Row(f"audfprint2, {name}, over {worst} shared hashes", above(worst))


def rows(sets: Path, work: Path, peers: Path, tracks: int = 20) -> Iterator[common.Row]:
    clips = read_clips(sets)
    with Library(real_library(sets, work)) as library:
        measured = figures(clips, [ask(library, clip) for clip in clips])
        seconds = common.median_seconds(lambda clip: ask(library, clip), clips[:100])
        changed_clips = read_clips(sets, "clips-changed")
        changed = figures(changed_clips, [ask(library, clip) for clip in changed_clips])
    met = all(measured[group] >= goal for group, goal in GOALS.items())
    yield common.Row("byear, the whole set", spell(measured), spell(GOALS), met)
    yield common.Row("byear, a query once loaded", f"{1000 * seconds:.1f} ms", "30 ms", seconds < 0.03)
    met = all(changed[group] >= goal for group, goal in CHANGED_GOALS.items())
    yield common.Row("byear, changed clips", spell(changed), spell(CHANGED_GOALS), met)

    names = dict(Counter(clip.answer for clip in clips if clip.answer).most_common(tracks or None))
    present = [clip for clip in clips if clip.answer in names]
    part = present + [clip for clip in clips if not clip.answer][: len(present)]
    files = [sets / "clips/library" / name for name in names]
    yield common.Row("The part of the set for the rows below", f"{len(files)} tracks, {len(part)} clips")
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        row, seconds = _byear(files, part, Path(scratch))
        yield row
        for name in SETTINGS:
            yield from _audfprint(peers / "audfprint", name, files, part, Path(scratch), seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--tracks", type=int, default=20)
    parser.add_argument("--peers", type=Path, required=True)
    common.print_rows(rows(**vars(parser.parse_args())))
