"""What playlists and radios draw on: the sound of their seeds, and the tracks around a point."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import NamedTuple

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.catalog.names import fold
from byear.collection import Collection
from byear.errors import QueryError
from byear.filters import EVERYWHERE, Where
from byear.results import Track
from byear.search.seeds import Seed, named_tracks
from byear.search.similar import VectorIndex, sample_rows, seed_vector
from byear.timbre.analysis import INDEX
from byear.timbre.neighbours import highest, radii, scores, unit
from byear.timbre.style import style_scores, style_words

AnySeed = Seed | list[Track] | tuple[Track, ...]
"""A seed, or some tracks that together are one, as an album is."""
Condition = Callable[[Track], bool]

_FIRST_LOOK, _DEEPEST_LOOK = 64, 4096
_BATCH = 32  # tracks asked of the catalog at once
_SAMPLE = 512
_BEST_FITTING = 0.25


class Pick(NamedTuple):
    track: Track
    vector: FloatArray


class Sound(NamedTuple):
    """What a seed sounds like."""

    vectors: FloatArray
    """One for a track or a file, and one for each track of an album or an artist."""
    track: Track | None = None
    """The one track of the library that it names, if any."""

    @property
    def centre(self) -> FloatArray:
        return unit(self.vectors.mean(0))


class Pool:
    """The tracks within `where` that meet `only_if`, and whose keys are `among` these. Each is given once."""

    def __init__(
        self,
        collection: Collection,
        where: Where = EVERYWHERE,
        only_if: Condition | None = None,
        among: IntArray | None = None,
    ) -> None:
        self._collection, self._where, self._only_if = collection, where, only_if
        self._index = collection.index(INDEX)
        self._within = collection.allowed(self._index, where)
        if among is not None:
            rows = self._index.rows_of(among)
            self._within &= np.bincount(rows[rows >= 0], minlength=len(self._within)) > 0
        self._left = self._within.copy()

    def refill(self) -> None:
        self._left = self._within.copy()

    def strike(self, tracks: Iterable[Track]) -> None:
        """Never give these tracks, nor their exact copies."""
        rows = self._index.rows_of([track.key for track in tracks])
        self._left[rows[rows >= 0]] = False

    def holds(self, tracks: Sequence[Track]) -> list[Track]:
        """Those that are within it, struck or not."""
        copies = self._collection.tracks_of({track.key for track in tracks}, self._where)
        ids = {track.id for same in copies.values() for track in same}
        return [track for track in tracks if track.id in ids and (not self._only_if or self._only_if(track))]

    def picks(self, tracks: Sequence[Track]) -> list[Pick]:
        """Any tracks of the library with their vectors, less those that have none."""
        rows = self._index.rows_of([track.key for track in tracks])
        known = np.flatnonzero(rows >= 0)
        vectors = self._index.derive(VectorIndex.of).space.vectors(rows[known]) if len(known) else ()
        return [Pick(tracks[place], vector) for place, vector in zip(known.tolist(), vectors, strict=True)]

    def sound(self, seed: AnySeed, sample_rate: int | None = None) -> Sound:
        """A seed's sound. An error names the seed."""
        with _naming(seed):
            if not isinstance(seed, list | tuple):
                named = named_tracks(self._collection, seed)
                if named.kind == "track":
                    vector, track = seed_vector(self._collection, named.first or seed, sample_rate)
                    return Sound(vector[None], track)
            if picks := self.picks(seed if isinstance(seed, list | tuple) else named.tracks):
                return Sound(np.array([pick.vector for pick in picks]))
            raise QueryError("it has no recording that is there and analysed for `similar`. Run: byear add")

    def tracks(self, seeds: Iterable[AnySeed]) -> list[Track]:
        """All the tracks that these name."""
        tracks: list[Track] = []
        for seed in seeds:
            with _naming(seed):
                tracks += (
                    seed if isinstance(seed, list | tuple) else named_tracks(self._collection, seed).tracks
                )
        return tracks

    def own_sound(self) -> Sound | None:
        """That of a fair sample of it, for a start from filters alone. None if it is empty.

        Where they have style words, it is of those in the sample that the words fit best.
        """
        if not len(rows := sample_rows(self._index, self._within, _SAMPLE)):
            return None
        vectors = self._index.derive(VectorIndex.of).space.vectors(rows)
        if wanted := set(fold(self._where.style or "").split()):
            named = [bool(wanted & set(fold(word).split())) for word in style_words()]
            vectors = vectors[highest(style_scores(vectors) @ named, ceil(_BEST_FITTING * len(vectors)))]
        return Sound(vectors)

    def around(self, aim: FloatArray, most: int) -> Iterator[Pick]:
        """The tracks that are left, nearest to `aim` first, until about `most` have been given.

        Tracks that are away or fail `only_if` don't count, so it looks further where they are many.
        """
        depth, given = _FIRST_LOOK, 0
        while given < most and self._left.any():
            vector_index = self._index.derive(VectorIndex.of)
            rows, _ = vector_index.space.nearest(aim, vector_index.anchors, self._left, depth)
            for batch in np.array_split(rows, len(rows) // _BATCH + 1):
                keys = self._index.keys[batch].tolist()
                copies = self._collection.tracks_of(keys, self._where)
                for row, key, vector in zip(batch, keys, vector_index.space.vectors(batch), strict=True):
                    if self._left[row] and given < most:
                        self._left[row] = False
                        if track := next(filter(self._only_if, copies.get(key, [])), None):
                            given += 1
                            yield Pick(track, vector)
            depth = min(4 * depth, _DEEPEST_LOOK)


def centres(vectors: FloatArray, count: int) -> FloatArray:
    """Up to `count` points that each stand for an equal part of the vectors.

    They are halved again and again across their principal axis, as by median cut.
    """
    if len(vectors) <= count:
        return vectors
    if count == 1:
        return unit(vectors.mean(0, keepdims=True))
    centred = vectors - vectors.mean(0)
    order = np.argsort(centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1])
    first = count // 2
    low, high = np.split(vectors[order], [len(vectors) * first // count])
    return np.concatenate([centres(low, first), centres(high, count - first)])


def similarity(collection: Collection, track: Track, others: Sequence[Track]) -> list[float]:
    """The score that `similar` gives each of `others` for `track`: 0 for one that has no sound vector."""
    vector, _ = seed_vector(collection, track)
    if not (picks := Pool(collection).picks(others)):
        return [0.0] * len(others)
    anchors, vectors = (
        collection.index(INDEX).derive(VectorIndex.of).anchors,
        np.array([pick.vector for pick in picks]),
    )
    found = scores(vectors @ vector, radii(vector[None], anchors), radii(vectors, anchors))
    by_key = {pick.track.key: score for pick, score in zip(picks, found.tolist(), strict=True)}
    return [by_key.get(other.key, 0.0) for other in others]


@contextmanager
def _naming(seed: AnySeed) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        name = (
            seed.path
            if isinstance(seed, Track)
            else seed
            if isinstance(seed, str | os.PathLike)
            else "a seed"
        )
        raise QueryError(f"{name}: {error}") from error
