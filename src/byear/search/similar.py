"""Tracks that sound like a given one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from byear.arrays import BoolArray, FloatArray, IntArray
from byear.collection import Collection, Hit, Index
from byear.filters import Where
from byear.results import Match, Track
from byear.search.record import Search
from byear.search.seeds import Seed, named_tracks, seed_features
from byear.timbre.analysis import INDEX, SOUND, read_vectors
from byear.timbre.neighbours import ANCHORS, Space, highest, unit

WORTH_FINGERPRINTS = 0.9
"""The cosine from which two tracks may be one recording."""
_LIKELY_SAME = 0.985
"""The cosine from which they probably are. Without fingerprints, about one length then settles it."""
_SAME_LENGTH_SECONDS = 4


@dataclass(frozen=True, eq=False)
class VectorIndex:
    """An index of sound vectors, ready to search. Get it by `index.derive(VectorIndex.of)`."""

    space: Space
    anchors: FloatArray

    @staticmethod
    def of(index: Index) -> VectorIndex:
        space = Space([segment.arrays for segment in index.segments])
        return VectorIndex(space, space.vectors(sample_rows(index, index.live, ANCHORS)))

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
    collection: Collection, seed: Seed, sample_rate: int | None = None
) -> tuple[FloatArray, Track | None]:
    """One track's or query's sound vector, and the track where it is in the library."""
    features, track = seed_features(collection, seed, sample_rate, SOUND)
    return unit(read_vectors([features])[0]), track


def seed_vectors(
    collection: Collection, seed: Seed, sample_rate: int | None = None
) -> tuple[FloatArray, Sequence[Track]]:
    """A row for each analysed recording of an album or artist, and those tracks; else as `seed_vector`."""
    named = named_tracks(collection, seed)
    several = [] if named.kind == "track" else named.tracks
    if stored := {track: data for track in several if (data := collection.features(SOUND, track.key))}:
        return unit(read_vectors(list(stored.values()))), list(stored)
    vector, track = seed_vector(collection, named.first or seed, sample_rate)
    return vector[None], [track] if track else []


def similar(
    collection: Collection, query: Seed, *, sample_rate: int | None, top: int, where: Where
) -> list[Match]:
    """The `top` tracks that sound most like `query`, less its own, and with its copies marked."""
    vectors, own = seed_vectors(collection, query, sample_rate)
    vector, index = unit(vectors.mean(0)) if len(vectors) > 1 else vectors[0], collection.index(INDEX)

    def rank(allowed: BoolArray, count: int) -> list[Hit]:
        return index.derive(VectorIndex.of).rank(vector, allowed, count)

    matches = collection.search(index, rank, top=top, where=where, skip=own)
    if len(own) != 1 or not matches:
        return matches
    cosines = (
        index.derive(VectorIndex.of).space.vectors(index.rows_of([each.key for each in matches])) @ vector
    )
    return [
        replace(match, copy=True)
        if cosine > _LIKELY_SAME and are_copies(collection, match, own[0], cosine)
        else match
        for match, cosine in zip(matches, cosines.tolist(), strict=True)
    ]


def are_copies(collection: Collection, a: Track, b: Track, cosine: float) -> bool:
    """Whether two tracks, whose sound vectors have this `cosine`, are one recording. Decodes nothing."""
    from byear.fingerprint.analysis import PEAKS
    from byear.search.duplicates import same_recording

    if a.key == b.key or all(collection.features(PEAKS, track.key) for track in (a, b)):
        return same_recording(collection, a, b)
    return abs(a.seconds - b.seconds) < _SAME_LENGTH_SECONDS and cosine > _LIKELY_SAME


SEARCH = Search(similar, analyses=(SOUND,), indexes=(INDEX,))
