"""`versions` in large libraries: the versions set, filled up with synthetic tracks.

    python benchmarks/versions_scale.py SETS WORK [--sizes 1000 100000]

A synthetic track is four minutes spliced from the stored features of three real ones, at another tempo and in
one key. Produced songs are the hardest company, so one of the three is a cover. The tracks that are cut from
a query's own song are left out of its search, since they are versions of it.

Aligning every track in every key and tempo would take hours a query. It is done for the answers, and their
rivals come from a search with three times the effort. Rivals could only gain by more, so an exhaustive search
can't pass that figure. Times are medians of CPU time, once loaded.
"""

import argparse
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import common
import numpy as np
import versions as accuracy

from byear import Match
from byear.arrays import Array, BoolArray
from byear.collection import Collection
from byear.features import Analysis
from byear.filters import Where
from byear.harmony.analysis import HARMONY
from byear.harmony.candidates import TEMPI, effort_among
from byear.harmony.chroma import FRAME_SECONDS, Chroma
from byear.harmony.scoring import compare, least_to_group
from byear.harmony.sequence import Performance
from byear.melody.analysis import MELODY, pack
from byear.melody.tune import FRAME_SECONDS as MELODY_SECONDS
from byear.melody.tune import line
from byear.search.versions.performances import INDEX, of_query, ranker, stored

FRAMES, PIECE_FRAMES = 800, 50
RIVALS = 200
MOMENTS = round(FRAME_SECONDS / MELODY_SECONDS)


def _source(performance: Performance) -> list[Array]:
    """Treble, bass, cepstra, and the melody's pitch and weight, frame by frame, with C the commonest note."""
    chroma, melody = performance.chroma, performance.melody
    tonic = int(chroma.treble.sum(axis=0).argmax())
    moments = np.rint(melody.seconds / MELODY_SECONDS).astype(int).clip(max=len(chroma) * MOMENTS - 1)
    pitch, weight = np.zeros((2, len(chroma) * MOMENTS, 3), np.float32)
    pitch[moments], weight[moments] = melody.pitch.T - chroma.tuning - (tonic + 6) % 12 + 6, melody.weight.T
    arrays = [*(np.roll(each, -tonic, axis=1) for each in (chroma.treble, chroma.bass)), chroma.cepstra]
    return arrays + [each.reshape(-1, MOMENTS, 3) for each in (pitch, weight)]


def synthetic(
    covers: Sequence[list[Array]], others: Sequence[list[Array]], count: int, seed: int
) -> Iterator[dict[Analysis, bytes]]:
    rng, sources = np.random.default_rng(seed), [*others, *covers]
    lengths = np.array([len(source[0]) for source in sources])
    arrays, ends = [np.concatenate(each) for each in zip(*sources, strict=True)], np.cumsum(lengths)
    shares = lengths[: len(others)] / ends[len(others) - 1]
    for _ in range(count):
        three = [*rng.choice(len(others), 2, p=shares), rng.integers(len(others), len(sources))]
        which = rng.choice(three, FRAMES // PIECE_FRAMES)
        at = rng.uniform(0, lengths[which])[:, None] + np.arange(PIECE_FRAMES) * 2 ** rng.uniform(-0.3, 0.3)
        frames = ((ends - lengths)[which, None] + at.astype(int) % lengths[which, None]).ravel()
        treble, bass, cepstra, pitch, weight = (each[frames] for each in arrays)
        key, pitch, weight = int(rng.integers(-6, 6)), pitch.reshape(-1, 3).T, weight.reshape(-1, 3).T
        chroma = Chroma(np.roll(treble, key, axis=1), np.roll(bass, key, axis=1), cepstra, 0.0)
        tune = line(pitch + key, weight, np.zeros(pitch.shape[1], np.uint8), weight.any(axis=0))
        yield {HARMONY: chroma.pack(), MELODY: pack(tune)}


def _cut_from(path: Path, query: accuracy.Query) -> Path:
    """The folder of the synthetic tracks that have pieces of the query's song."""
    return path.with_name("synthetic") / min(query.own, *query.answers).stem


def _fill(path: Path, real: Path, queries: Sequence[accuracy.Query], size: int) -> None:
    """Makes a library of `size` tracks, unless it has been made."""
    if (path / "filled").exists():
        return
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(real, path)
    with closing(Collection(path)) as collection:
        tracks = {each.path: stored(collection, each.key) for each in collection.tracks.all()}
    sources = {file: _source(performance) for file, performance in tracks.items() if performance}
    works = {_cut_from(path, query): sorted({query.own, *query.answers}) for query in queries}
    covers = [[sources.pop(file) for file in files] for files in works.values()]
    firsts = np.linspace(0, size - len(tracks), len(works) + 1).astype(int).tolist()
    for folder, own, (first, stop) in zip(works, covers, pairwise(firsts), strict=True):
        common.add_synthetic(
            path, folder, synthetic(own, [*sources.values()], stop - first, first), first=first
        )
    (path / "filled").touch()


def _allowed(collection: Collection, query: accuracy.Query) -> BoolArray:
    where = Where(exclude=[query.own, _cut_from(collection.path, query)])
    return collection.allowed(collection.index(INDEX), where)


def _ranked(collection: Collection, query: accuracy.Query, scores: dict[int, float]) -> float:
    """The average precision of these scores of sounds."""
    paths = {track.key: track.path for track in collection.tracks.with_keys(scores)}
    return accuracy.average_precision(query, [paths[key] for key in sorted(scores, key=lambda k: -scores[k])])


def _best_possible(collection: Collection, query: accuracy.Query, found: Sequence[Match]) -> float:
    scores = {match.key: match.score for match in found}
    if (ours := _ranked(collection, query, scores)) == 1:
        return 1
    performance, index = of_query(collection, query.file, None)[0], collection.index(INDEX)

    def align_every_way(keys: Iterable[int]) -> None:
        for key in keys:
            track = stored(collection, key)
            assert track
            against = partial(compare, performance.section(0), track.section(0))
            agreements = [
                against(semitones=semitones, tempo=tempo) for semitones in range(12) for tempo in TEMPI
            ]
            scores[key] = max([scores.get(key, 0), *(each.score for each in agreements if each)])

    align_every_way(collection.tracks.at(path)[0].key for path in query.answers)
    if _ranked(collection, query, scores) > ours:
        allowed = _allowed(collection, query)
        usual = effort_among(int(allowed.sum()), 0)
        wide = replace(usual, scans=3 * usual.scans, rescans=3 * usual.rescans, kept=RIVALS)
        for row, agreement, _ in ranker(collection, index).rank(performance, allowed, wide):
            key = int(index.keys[row])
            scores[key] = max(scores.get(key, 0), agreement.score)
    return _ranked(collection, query, scores)


def _search_rows(
    collection: Collection, name: str, queries: Sequence[accuracy.Query], goal_seconds: float
) -> Iterator[common.Row]:
    times, found = [], {}
    for query in queries:
        began = time.process_time()
        found[query] = accuracy.search(collection, query, exclude=[_cut_from(collection.path, query)])
        times.append(time.process_time() - began)
    ours = fmean(accuracy.average_precision(q, [each.path for each in found[q]]) for q in found)
    lost = fmean(_best_possible(collection, query, found[query]) for query in found) - ours
    false = fmean(bool(found[q][0].convincing) and found[q][0].path not in q.answers for q in found)
    seconds = median(times)
    yield common.Row(f"{name}: CPU time", f"{1000 * seconds:.0f} ms", "200 ms; 1 s", seconds <= goal_seconds)
    yield common.Row(f"{name}: MAP", f"{ours:.3f}")
    yield common.Row(f"{name}: lost to the index, at most", f"{lost:.3f}", "0.05", lost <= 0.05)
    yield common.Row(f"{name}: false", f"{false:.2f}", "0.02", false <= 0.02)


def _grouping_rows(collection: Collection, queries: Sequence[accuracy.Query]) -> Iterator[common.Row]:
    """Each cover as the last track to be grouped, which takes the longest."""
    index, times, right, wrong = collection.index(INDEX), [], 0, 0
    for query in queries:
        own, *answers = index.rows_of(
            [collection.tracks.at(path)[0].key for path in (query.own, *query.answers)]
        )
        allowed, began = _allowed(collection, query), time.process_time()
        found = list(ranker(collection, index).sure_versions(own, allowed))
        times.append(time.process_time() - began)
        linked = {row for row, agreement in found if agreement.evidence > least_to_group(len(allowed))}
        right, wrong = right + len(linked & {*answers}), wrong + len(linked - {*answers})
    yield common.Row("Grouping: CPU time for one more track", f"{1000 * fmean(times):.0f} ms")
    yield common.Row("Grouping: true pairs joined", f"{right / sum(len(q.answers) for q in queries):.2f}")
    yield common.Row("Grouping: wrong links", str(wrong))


def rows(sets: Path, work: Path, size: int) -> Iterator[common.Row]:
    queries, path = accuracy.read_queries(sets / "versions"), work / f"versions-{size}"
    _fill(path, accuracy.filled(sets, work), queries, size)
    whole, goal = [query for query in queries if not query.is_clip], 0.2 if size <= 1000 else 1.0
    with closing(Collection(path)) as collection:
        accuracy.search(collection, queries[0])
        yield from _search_rows(collection, "Whole", whole, goal)
        yield from _search_rows(collection, "30 s", [query for query in queries if query.is_clip], goal)
        yield from _grouping_rows(collection, whole)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    options = parser.parse_args()
    common.print_sizes(partial(rows, options.sets, options.work), options.sizes)
