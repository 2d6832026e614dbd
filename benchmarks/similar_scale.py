"""`similar`, `playlist` and the map in large libraries: the `similar` set, filled up with synthetic tracks.

    python benchmarks/similar_scale.py SETS WORK [SIZE ...]

A synthetic vector is a random blend of three real ones, plus noise that has the real ones' covariance, so
that the library is as crowded around the queries as a real one. Libraries are kept in WORK.
"""

import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import common
import numpy as np

from byear import Library
from byear.arrays import FloatArray
from byear.collection import Collection
from byear.search.similar import VectorIndex
from byear.timbre.analysis import INDEX, SOUND, read_vectors, write_vector
from byear.timbre.neighbours import highest, radii, scores, unit

SIZES = (1_000, 10_000, 100_000, 1_000_000)
QUERIES = 40
BATCH = 10_000


def synthetic(real: FloatArray, count: int) -> Iterator[FloatArray]:
    rng = np.random.default_rng(0)
    spread = np.linalg.cholesky(np.cov(real.T) + 1e-9 * np.eye(real.shape[1])).T
    for first in range(0, count, BATCH):
        parents, shares = real[rng.integers(len(real), size=(BATCH, 3))], rng.dirichlet([0.5] * 3, BATCH)
        noise = 0.5 * rng.standard_normal((BATCH, real.shape[1])) @ spread
        yield from unit(np.einsum("np,npd->nd", shares, parents) + noise)[: count - first]


def _fill(path: Path, music: Path, files: Path, size: int) -> None:
    """Makes a library of `size` tracks, unless it has been made."""
    if (path / "filled").exists():
        return
    shutil.rmtree(path, ignore_errors=True)
    with Library(path.with_name("similar")) as library:
        library.add(music, only="similar")
        keys = [track.key for track in library.tracks(under=music)]
    shutil.copytree(library.path, path)
    collection = Collection(path)
    real = read_vectors([collection.features(SOUND, key) for key in keys])
    collection.close()
    common.add_synthetic(path, files, ({SOUND: write_vector(v)} for v in synthetic(real, size - len(real))))
    (path / "filled").touch()


def _recall(path: Path, found: dict[int, list[int]]) -> float:
    """The share of each key's exact top 10, from scoring every track in full, that is among those found."""
    collection = Collection(path)
    index = collection.index(INDEX)
    vector_index, rows = index.derive(VectorIndex.of), index.rows_of(list(found))
    queries, parts = vector_index.space.vectors(rows), []
    own = radii(queries, vector_index.anchors)[:, None]
    for batch in np.array_split(np.arange(len(index.keys)), len(index.keys) // BATCH + 1):
        vectors = vector_index.space.vectors(batch)
        parts.append(scores(queries @ vectors.T, own, radii(vectors, vector_index.anchors)))
    exact = np.concatenate(parts, 1)
    exact[np.arange(len(rows)), rows] = 0
    collection.close()
    return fmean(
        np.isin(index.keys[highest(row, 10)], keys).mean()
        for row, keys in zip(exact, found.values(), strict=True)
    )


def _measure(path: Path, queries: Sequence[Path], size: int) -> Iterator[common.Row]:
    with Library(path) as library:
        search = common.median_seconds(library.similar, queries)
        found = {library.find(q).key: [match.key for match in library.similar(q)] for q in queries}
        playlist = common.median_seconds(library.playlist, queries[:10])
        journey = common.median_seconds(lambda q: library.playlist(q, to=queries[-1]), queries[:5])
        drawing = common.median_seconds(lambda _: library.sound_map(), queries[:2])
    recall = _recall(path, found)
    yield common.Row("`similar`, once loaded", f"{1000 * search:.1f} ms", "50 ms", search <= 0.05)
    yield common.Row("Found, of the exact top 10", f"{recall:.1%}", "95%", recall >= 0.95)
    yield common.command_row("similar", queries, path, size, goal_seconds=1)
    for what, seconds in {
        "A playlist of 20": playlist,
        "One with `--to`": journey,
        "The map": drawing,
    }.items():
        yield common.Row(f"{what}, once loaded", f"{1000 * seconds:,.0f} ms")
    yield common.disk_row(path, size, goal_kb=8)


def rows(sets: Path, work: Path, size: int) -> Iterator[common.Row]:
    music, path = sets / "similar/library", work / f"similar-{SOUND.version}-{size}"
    _fill(path, music, work / "synthetic", size)
    return _measure(path, sorted(music.iterdir())[:QUERIES], size)


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[3:]] or SIZES
    common.print_sizes(partial(rows, Path(sys.argv[1]), Path(sys.argv[2])), sizes)
