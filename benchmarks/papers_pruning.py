"""Luo et al.'s open problem: the pruned EMD search beside POT on every pair, among 1,951 excerpts.

python benchmarks/papers_pruning.py SETS WORK
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import ot
from common import Row, print_rows
from threadpoolctl import threadpool_limits

from byear.arrays import Array, IntArray
from byear.media import audio, container
from byear.timbre.luo.analysis import EXCERPT_SECONDS, from_bytes, to_bytes
from byear.timbre.luo.clusters import signature
from byear.timbre.luo.kl import kl_terms, paired_terms
from byear.timbre.luo.mfcc import HOP, SAMPLE_RATE, mfcc
from byear.timbre.luo.ranking import ground_distances, nearest, tabulate

EXCERPTS = 1951
QUERIES = 20
_LIMIT_SECONDS = 3600


def excerpts(folder: Path, cache: Path) -> tuple[Array, IntArray]:
    """Stored signatures of 30 s excerpts, and the recording that each is from.

    Every recording gives one, and the rest are spread evenly over what is longer than 30 s.
    """
    if not cache.exists():
        files = sorted(folder.iterdir())
        lengths = np.array([container.describe(file, max_seconds=_LIMIT_SECONDS).seconds for file in files])
        spare = np.cumsum(np.maximum(lengths - EXCERPT_SECONDS - 1, 0))
        counts = 1 + np.diff(np.rint(spare / spare[-1] * (EXCERPTS - len(files))), prepend=0).astype(int)
        stored, length = [], EXCERPT_SECONDS * SAMPLE_RATE // HOP
        for file, count in zip(files, counts, strict=True):
            frames = mfcc(audio.load(file, sample_rate=SAMPLE_RATE, max_seconds=_LIMIT_SECONDS))
            for start in np.linspace(0, max(len(frames) - length, 0), count).astype(int):
                stored.append(np.frombuffer(to_bytes(signature(frames[start : start + length])), np.uint8))
        cache.parent.mkdir(parents=True, exist_ok=True)
        np.savez(cache, stored=stored, sources=np.repeat(np.arange(len(files)), counts))
    with np.load(cache) as saved:
        return saved["stored"], saved["sources"]


def rows(sets: Path, work: Path) -> list[Row]:
    """CPU time on one thread. A query's own recording is left out, since near copies make pruning easy."""
    stored, sources = excerpts(sets / "hum-recordings" / "library", work / "papers" / "excerpts.npz")
    signatures = [from_bytes(each.tobytes()) for each in stored]
    table = tabulate(signatures)
    queries = np.random.default_rng(0).choice(len(signatures), QUERIES, replace=False)

    def with_pot(query: int) -> IntArray:
        """It gets its ground distances in byear's fast way, so the gain is the search's alone."""
        others, weights = np.flatnonzero(sources != sources[query]), signatures[query].weights
        ground = ground_distances(table["terms"], paired_terms(kl_terms(signatures[query]))).astype(float)
        distances = [ot.emd2(table["weights"][row], weights, ground[row]) for row in others]
        return others[np.argsort(distances, kind="stable")]

    def with_byear(query: int, top: int) -> IntArray:
        return nearest(signatures[query], [table], top=top, allowed=sources != sources[query]).rows

    def timed(search: Callable[[int], IntArray]) -> tuple[float, list[IntArray]]:
        search(0)
        began = time.process_time()
        rankings = [search(query) for query in queries]
        return (time.process_time() - began) / len(queries), rankings

    with threadpool_limits(1):
        reference, expected = timed(with_pot)
        results = [
            Row(f"EMD among {len(signatures):,} excerpts: POT, every pair", f"{1000 * reference:.0f} ms")
        ]
        for what, top, goal in (("every pair", EXCERPTS, 0), ("top 100", 100, 10), ("top 10", 10, 10)):
            seconds, found = timed(partial(with_byear, top=top))
            same = sum(np.array_equal(a, b[:top]) for a, b in zip(found, expected, strict=True))
            measured = f"{1000 * seconds:.1f} ms, {reference / seconds:.1f}× as fast"
            results.append(
                Row(
                    f"byear, {what}",
                    f"{measured}; POT's ranking for {same} of {len(queries)} queries",
                    f"{goal}×" if goal else "",
                    reference / seconds >= goal and same == len(queries) if goal else None,
                )
            )
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    print_rows(rows(arguments.sets, arguments.work))
