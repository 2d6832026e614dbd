"""How well `versions` finds the other recordings of the covers' songs, among the rest of the versions set.

    python benchmarks/versions.py SETS DATA WORK

The settings were chosen on the even works, in alphabetical order. The library is kept in WORK.
"""

import csv
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean

import common
import numpy as np

from byear import Library, Match
from byear.collection import Collection
from byear.demo.queries import simulated_room
from byear.filters import Where
from byear.media import audio
from byear.search.versions import versions
from byear.search.versions.performances import INDEX, ranker

RANKS = 20
SAMPLE_RATE = 16_000


@dataclass(frozen=True)
class Query:
    file: Path
    is_clip: bool
    own: Path
    answers: frozenset[Path]


def read_queries(folder: Path) -> list[Query]:
    music = (folder / "library").resolve()
    with (folder / "truth.csv").open() as file:
        return [
            Query(
                folder / "queries" / row["query"],
                row["group"] == "clip",
                music / row["ignore"],
                frozenset(music / name for name in row["answers"].split("|")),
            )
            for row in csv.DictReader(file)
        ]


def filled(sets: Path, work: Path) -> Path:
    with Library(work / "versions") as library:
        library.add(sets / "versions/library", only="versions")
    return library.path


def average_precision(query: Query, paths: Sequence[Path]) -> float:
    ranks = [rank for rank, path in enumerate(paths[:RANKS], 1) if path in query.answers]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(query.answers)


def search(
    collection: Collection,
    query: Query,
    *,
    own: bool = False,
    room: bool = False,
    exclude: Sequence[Path] = (),
) -> list[Match]:
    """Unless `own`, the library lacks the query's recording, as it would that of a concert."""
    where = Where(exclude=exclude if own else [query.own, *exclude])
    find = partial(versions, collection, sample_rate=SAMPLE_RATE, top=RANKS + 1, where=where)
    if room:
        samples = audio.load(query.file, sample_rate=SAMPLE_RATE, max_seconds=60)[: 20 * SAMPLE_RATE]
        return find(simulated_room(samples, sample_rate=SAMPLE_RATE, noise_db=-10))
    return [match for match in find(query.file) if match.path != query.own]


def _held_out(data: Path) -> set[int]:
    """The sizes of the odd works' files, by which they are known under any name."""
    with (data / "covers/works.csv").open() as file:
        rows = list(csv.DictReader(file))
    odd = sorted({row["work"] for row in rows})[1::2]
    return {(data / "covers" / row["file"]).stat().st_size for row in rows if row["work"] in odd}


def _row(
    what: str, queries: Sequence[Query], ask: Callable[[Query], list[Match]], odd: set[int]
) -> common.Row:
    answers = [(query, ask(query)) for query in queries]
    precision = {query: average_precision(query, [each.path for each in found]) for query, found in answers}
    firsts = [(found[0].path in query.answers, bool(found[0].convincing)) for query, found in answers]
    figures = (
        fmean(precision.values()),
        fmean(value for query, value in precision.items() if query.own.stat().st_size in odd),
        fmean(right for right, _ in firsts),
        fmean(right and sure for right, sure in firsts),
        fmean(sure and not right for right, sure in firsts),
    )
    return common.Row(what, " | ".join(f"{figure:.2f}" for figure in figures))


def rows(path: Path, queries: Sequence[Query], odd: set[int]) -> Iterator[common.Row]:
    clips = [query for query in queries if query.is_clip]
    with closing(Collection(path)) as collection:
        ask = partial(search, collection)
        yield _row("Whole recordings", [query for query in queries if not query.is_clip], ask, odd)
        yield _row("30 s of a recording that the library lacks", clips, ask, odd)
        yield _row("20 s of it, in a simulated room", clips, partial(ask, room=True), odd)
        yield _row("30 s of a recording that the library has", clips, partial(ask, own=True), odd)


def print_groups(path: Path, queries: Sequence[Query]) -> None:
    """The time is that of comparing everything only when the library is new."""
    true = {frozenset([query.own, answer]) for query in queries for answer in query.answers}
    covers = {query.own for query in queries}
    with Library(path) as library:
        began = time.process_time()
        songs = library.songs()
    pairs = {frozenset([a.path, b.path]) for song in songs for a, b in combinations(song.tracks, 2)}
    wrong = [pair for pair in pairs - true if pair & covers]
    print(
        f"\nGrouping, in {time.process_time() - began:.0f} s of CPU time: {len(pairs & true)} of {len(true)}"
    )
    print(
        f"true pairs, {len(wrong)} wrong ones, and {len(pairs - true) - len(wrong)} among unlabelled tracks."
    )


def print_stock_chords(data: Path, work: Path) -> None:
    """Different pop songs, many on the same chords, as a playlist would compare them."""
    with Library(work / "pop") as library:
        library.add(sorted((data / "melodies/pop909-test").iterdir()), only="versions")
    with closing(Collection(library.path)) as collection:
        index = collection.index(INDEX)
        rows, find = np.arange(len(index.keys)), ranker(collection, index).sure_versions
        pairs = sum(len(list(find(row, rows < row))) for row in rows.tolist())
    print(f"Of {len(rows)} pop arrangements, {pairs} of {math.comb(len(rows), 2):,} pairs are convincing.")


if __name__ == "__main__":
    sets, data, work = map(Path, sys.argv[1:])
    library_path, all_queries = filled(sets, work), read_queries(sets / "versions")
    columns = ("MAP", "MAP, held-out works", "top1", "sure", "false")
    common.print_rows(rows(library_path, all_queries, _held_out(data)), columns)
    print_groups(library_path, all_queries)
    print_stock_chords(data, work)
