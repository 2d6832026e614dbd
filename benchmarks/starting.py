"""What starting costs: a whole `hum` and `identify` among 1,022 tracks, and the first run after installing.

    python benchmarks/starting.py SETS WORK [--release SRC] [--rounds N]

`--release` is the src folder of a version of byear to run in turn with this one, on a library of its own.
"""

import argparse
import compileall
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from common import BYEAR, Cost, Row, print_rows, run

import byear

_SETS = ("hum-recordings", "similar", "described")
_QUERIES = {"hum": "hum-recordings", "identify": "clips"}
_GOAL_RATIOS = {"hum": 0.5, "identify": 0.6}
_FIRST_RUN_GOAL_SECONDS = 5


def _medians(costs: Sequence[Cost]) -> tuple[float, float]:
    return median(each.wall_seconds for each in costs), median(each.cpu_seconds for each in costs)


def command_rows(sets: Path, work: Path, release: Path | None, rounds: int) -> Iterator[Row]:
    sources = {"now": Path(byear.__file__).parents[1]} | ({"release": release} if release else {})

    def cost(version: str, *arguments: object) -> Cost:
        python_path = f"PYTHONPATH={sources[version]}"
        return run("env", python_path, *BYEAR, *arguments, library=work / f"starting-{version}")

    for version, source in sources.items():
        compileall.compile_dir(source, quiet=1)  # as pip does
        cost(version, "add", *(sets / name / "library" for name in _SETS), "--only=hum", "--only=identify")
    for job, name in _QUERIES.items():
        queries = sorted((sets / name / "queries").glob("*.wav"))[: rounds + 1]
        # The first round compiles the kernels.
        _, *turns = ([cost(version, job, query) for version in sources] for query in queries)
        now, *before = map(_medians, zip(*turns, strict=True))
        yield Row(f"A whole `{job}`", "{:.2f} s | {:.2f} s".format(*now))
        for wall, cpu in before:
            yield Row("The same in the earlier release", f"{wall:.2f} s | {cpu:.2f} s")
            ratios, goal = (now[0] / wall, now[1] / cpu), _GOAL_RATIOS[job]
            yield Row("Their ratio", "{:.2f} | {:.2f}".format(*ratios), str(goal), ratios[0] <= goal)


def first_run_rows(sets: Path) -> Iterator[Row]:
    """With nothing in numba's cache, less the same again. A few songs are added, and one is hummed."""
    songs = sorted((sets / "speed/library").iterdir())[:4]
    hum = min((sets / "hum-recordings/queries").glob("*.wav"))
    with tempfile.TemporaryDirectory() as scratch:
        command = ["env", f"NUMBA_CACHE_DIR={scratch}/kernels", *BYEAR]
        first, later = (
            [run(*command, *each, library=Path(scratch, name)) for each in (["add", *songs], ["hum", hum])]
            for name in ("first", "later")
        )
    wall = [one.wall_seconds - other.wall_seconds for one, other in zip(first, later, strict=True)]
    cpu = [one.cpu_seconds - other.cpu_seconds for one, other in zip(first, later, strict=True)]
    for job, *extra in zip(("add", "hum"), wall, cpu, strict=True):
        yield Row(
            f"The first `{job}` after installing, beyond later ones", "{:.1f} s | {:.1f} s".format(*extra)
        )
    goal = _FIRST_RUN_GOAL_SECONDS
    yield Row("Both", f"{sum(wall):.1f} s | {sum(cpu):.1f} s", f"{goal} s", sum(wall) <= goal)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--rounds", type=int, default=9, help="queries, of which the median is given")
    given = parser.parse_args()
    commands = command_rows(given.sets.resolve(), given.work.resolve(), given.release, given.rounds)
    print_rows([*commands, *first_run_rows(given.sets)], ["Time", "CPU"])
