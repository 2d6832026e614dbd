"""`duplicates` in large libraries, which are those of identify_scale.py: whole commands.

    duplicates_scale.py SETS DATA WORK [--sizes N ...]

The synthetic tracks have no audio, so this times the search for pairs, and hardly any decoding.
"""

import argparse
import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import common
from identify_scale import SIZES, filled_library, synthetic

from byear.collection import Collection
from byear.fingerprint.analysis import INDEX, PEAKS
from byear.search.duplicates.links import stored_fingerprint

NEW_TRACKS = 10


def rows(sets: Path, data: Path, work: Path, size: int) -> Iterator[common.Row]:
    filled, path = filled_library(sets, data, work, size), work / "duplicates-scale"
    shutil.rmtree(path, ignore_errors=True)
    with closing(Collection(filled)) as collection:
        keys = collection.index(INDEX).keys[:50].tolist()  # `add` builds that index, so it isn't timed
        sources = [stored_fingerprint(collection, key) for key in keys]
    shutil.copytree(filled, path, ignore=shutil.ignore_patterns("index"))
    shutil.copytree(filled / "index", path / "index", copy_function=os.link)

    def row(what: str, goal: int | None = None) -> common.Row:
        cost = common.run(*common.BYEAR, "duplicates", library=path)
        met = cost.wall_seconds <= goal if goal and size >= 100_000 else None
        measured = f"{cost.wall_seconds:.1f} s; {cost.cpu_seconds:.1f} s of CPU"
        return common.Row(what, measured, f"{goal} s among 100,000" if goal else "", met)

    yield row("The first time", 60)
    yield row("Again")
    features = ({PEAKS: each} for each in synthetic(sources, NEW_TRACKS))
    common.add_synthetic(path, work / "synthetic", features, first=10 * size)
    with closing(Collection(path)) as collection:
        collection.index(INDEX)
    yield row(f"Again, after {NEW_TRACKS} new tracks", 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("sets", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    given = parser.parse_args()
    common.print_sizes(partial(rows, given.sets, given.data, given.work), given.sizes)
