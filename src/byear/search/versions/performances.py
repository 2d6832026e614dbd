"""Joins what two engines have stored, the harmony and the melody, into performances and their index."""

from collections.abc import Sequence

import numpy as np

from byear.arrays import Array
from byear.collection import Collection, Index
from byear.errors import QueryError
from byear.features import Analysis, FromAnalyses, IndexSpec
from byear.harmony import sketch
from byear.harmony.analysis import HARMONY
from byear.harmony.chroma import Chroma
from byear.harmony.ranking import Ranker
from byear.harmony.sequence import Melody, Performance
from byear.melody.analysis import MELODY, unpack
from byear.melody.tune import BACKING_SHIFT, LOWEST_PITCH, STEPS_PER_SEMITONE
from byear.results import Track
from byear.search.seeds import Seed, named_tracks, seed_features, track_features

_SIZE_BYTES = 4
_BACKING_WEIGHTS = np.exp(-np.arange(16) / 3)
"""A part counts for less the more it looks like an accompaniment: one that plays chords, for a tenth."""


def performance(harmony: bytes, melody: bytes) -> Performance:
    """A MIDI file's parts lie end to end in its stored melody. Here they sound together again."""
    tune = unpack(melody)
    seconds = tune.seconds(np.arange(len(tune)))
    pitch = tune.steps / STEPS_PER_SEMITONE + LOWEST_PITCH
    weight = tune.weights * _BACKING_WEIGHTS[tune.marks >> BACKING_SHIFT] / 255
    return Performance(Chroma.unpack(harmony), Melody(seconds, pitch, weight))


def stored(collection: Collection, key: int) -> Performance | None:
    """None if the sound has no melody or harmony, or hasn't been analysed for them."""
    harmony, melody = collection.features(HARMONY, key), collection.features(MELODY, key)
    return performance(harmony, melody) if harmony and melody else None


def of_query(
    collection: Collection, query: Seed, sample_rate: int | None
) -> tuple[Performance, Track | None]:
    """The query's performance, and its track if it is in the library."""
    named = named_tracks(collection, query)
    if named.kind != "track":
        raise QueryError(f"it names a whole {named.kind}. Give one song: words of its title, or a file.")
    if track := named.first:
        harmony, melody = (track_features(collection, track, each) for each in (HARMONY, MELODY))
        if not (harmony and melody):
            raise QueryError("it has too little melody to tell which song it is.")
    else:
        both, _ = seed_features(collection, query, sample_rate, _BOTH)
        end = _SIZE_BYTES + int.from_bytes(both[:_SIZE_BYTES])
        harmony, melody = both[_SIZE_BYTES:end], both[end:]
    return performance(harmony, melody), track


def ranker(collection: Collection, index: Index) -> Ranker:
    """For an index that isn't empty. Its tracks are the index's rows."""
    return Ranker(index.derive(_sketches), lambda row: stored(collection, int(index.keys[row])))


def _sketches(index: Index) -> sketch.Sketches:
    return sketch.Sketches([segment.arrays for segment in index.segments])


def _build(harmonies: Sequence[bytes], melodies: Sequence[bytes]) -> dict[str, Array]:
    return sketch.build(map(performance, harmonies, melodies, strict=True))


def _both(harmony: bytes, melody: bytes) -> bytes:
    return len(harmony).to_bytes(_SIZE_BYTES) + harmony + melody


INDEX = IndexSpec("harmony", 4, (HARMONY, MELODY), _build)
_BOTH = Analysis("performance", 1, derived=FromAnalyses((HARMONY, MELODY), _both))
"""Never stored. It has a query decoded once for both, as a stream must be."""
