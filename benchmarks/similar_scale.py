"""`similar`, `playlist` and the map in large libraries: the `similar` set, filled up with synthetic tracks.

    python benchmarks/similar_scale.py SETS WORK [SIZE ...]

A synthetic vector is a random blend of three real ones, plus noise that has the real ones' covariance, so
that the library is as crowded around the queries as a real one. Libraries are kept in WORK.
"""

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import common
import numpy as np

from byear import Library
from byear.arrays import FloatArray
from byear.collection import Collection
from byear.search.similar import Soundscape
from byear.timbre.analysis import KIND, LAYOUT, read_vectors, write_vector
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
    real = read_vectors([collection.features(KIND, key) for key in keys])
    collection.close()
    common.add_synthetic(path, files, ({KIND: write_vector(v)} for v in synthetic(real, size - len(real))))
    (path / "filled").touch()


def _recall(path: Path, found: dict[int, list[int]]) -> float:
    """The share of each key's exact top 10, from scoring every track in full, that is among those found."""
    collection = Collection(path)
    index = collection.index(LAYOUT)
    soundscape, rows = index.derive(Soundscape.of), index.rows_of(list(found))
    queries, parts = soundscape.space.vectors(rows), []
    own = radii(queries, soundscape.anchors)[:, None]
    for batch in np.array_split(np.arange(len(index.keys)), len(index.keys) // BATCH + 1):
        vectors = soundscape.space.vectors(batch)
        parts.append(scores(queries @ vectors.T, own, radii(vectors, soundscape.anchors)))
    exact = np.concatenate(parts, 1)
    exact[np.arange(len(rows)), rows] = 0
    collection.close()
    return fmean(
        np.isin(index.keys[highest(row, 10)], keys).mean()
        for row, keys in zip(exact, found.values(), strict=True)
    )


def _measure(path: Path, queries: Sequence[Path], size: int) -> Iterator[common.Row]:
    label = f"{size:,} tracks, all but 400 synthetic"
    with Library(path) as library:
        search = common.median_seconds(library.similar, queries)
        found = {library.find(q).key: [match.key for match in library.similar(q)] for q in queries}
        playlist = common.median_seconds(library.playlist, queries[:10])
        journey = common.median_seconds(lambda q: library.playlist(q, to=queries[-1]), queries[:5])
        drawing = common.median_seconds(lambda _: library.sound_map(), queries[:2])
    recall = _recall(path, found)
    measured = f"{1000 * search:.1f} ms, finding {recall:.1%} of the exact top 10"
    yield common.Row(f"`similar`, {label}", measured, "50 ms, 95%", search <= 0.05 and recall >= 0.95)
    whole = min(
        common.run(*common.BYEAR, "similar", query, library=path).wall_seconds for query in queries[:3]
    )
    goal = ("1 s", whole <= 1) if size <= 10_000 else ()
    yield common.Row(f"`similar`, the whole command, {label}", f"{whole:.2f} s", *goal)
    measured = ", ".join(f"{1000 * seconds:.0f} ms" for seconds in (playlist, journey, drawing))
    yield common.Row(f"A playlist of 20, one with `--to`, and the map, {label}", measured)
    collection = Collection(path)
    disk = collection.size() / size
    collection.close()
    yield common.Row(
        f"Disk for `similar`, catalog included, {label}",
        f"{disk / 1000:.1f} kB a track",
        "8 kB",
        disk <= 8000,
    )


def rows(sets: Path, work: Path, sizes: Sequence[int]) -> list[common.Row]:
    music, measured = sets / "similar/library", []
    for size in sizes:
        path = work / f"similar-{KIND.version}-{size}"
        _fill(path, music, work / "synthetic", size)
        measured += _measure(path, sorted(music.iterdir())[:QUERIES], size)
    return measured


if __name__ == "__main__":
    common.print_rows(
        rows(Path(sys.argv[1]), Path(sys.argv[2]), [int(size) for size in sys.argv[3:]] or SIZES)
    )
