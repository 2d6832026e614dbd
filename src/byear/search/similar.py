"""Tracks that sound like a given one."""

from dataclasses import dataclass

import numpy as np

from byear.arrays import BoolArray, FloatArray, IntArray
from byear.collection import Collection, Hit, Index
from byear.results import Match, Track, Where
from byear.search.queries import Seed, seed_features
from byear.timbre.analysis import KIND, LAYOUT, read_vectors
from byear.timbre.neighbours import ANCHORS, Space, highest, unit


@dataclass(frozen=True, eq=False)
class Soundscape:
    """An index of sound vectors, ready to search. Get it by `index.derive(Soundscape.of)`."""

    space: Space
    anchors: FloatArray

    @staticmethod
    def of(index: Index) -> "Soundscape":
        space = Space([segment.arrays for segment in index.segments])
        return Soundscape(space, space.vectors(sample_rows(index, index.live, ANCHORS)))

    def rank(self, vector: FloatArray, allowed: BoolArray, count: int) -> list[Hit]:
        rows, scores = self.space.nearest(vector, self.anchors, allowed, count)
        return [Hit(row, score) for row, score in zip(rows.tolist(), scores.tolist(), strict=True)]


def sample_rows(index: Index, allowed: BoolArray, count: int) -> IntArray:
    """Up to `count` allowed rows, in the order of their keys.

    Keys are hashes, so the highest are a fair sample. It doesn't depend on the order in which tracks were
    added, and changes little when more are.
    """
    rows = np.flatnonzero(allowed)
    rows = rows[highest(index.keys[rows], count)]
    return rows[np.argsort(index.keys[rows])]


def seed_vector(
    collection: Collection, query: Seed, sample_rate: int | None = None
) -> tuple[FloatArray, Track | None]:
    """A query's sound vector, and its track where it is in the library."""
    features, track = seed_features(collection, query, sample_rate, KIND)
    return unit(read_vectors([features])[0]), track


def similar(
    collection: Collection, query: Seed, *, sample_rate: int | None, top: int, where: Where
) -> list[Match]:
    """The `top` tracks that sound most like `query`, which is never among them."""
    vector, track = seed_vector(collection, query, sample_rate)
    index = collection.index(LAYOUT)

    def rank(allowed: BoolArray, count: int) -> list[Hit]:
        return index.derive(Soundscape.of).rank(vector, allowed, count)

    return collection.search(index, rank, top=top, where=where, skip=track)
