"""Search by humming, singing or whistling."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray
from byear.collection import Collection, Hit, Index
from byear.errors import QueryError
from byear.filters import Where
from byear.media import pitch_file
from byear.media.file_part import Source
from byear.melody.analysis import EMBEDDINGS, INDEX, MELODY, embed, pack, unpack, unpack_embeddings
from byear.melody.contour import Contour
from byear.melody.hum import Hum, prepare
from byear.melody.tune import REST, Tune
from byear.results import Match, Track
from byear.search.queries import Query, expanded, query_samples, reading
from byear.search.record import Search

if TYPE_CHECKING:
    from byear.melody.retrieval.window_index import Segments

MAX_SECONDS = 120


@dataclass(frozen=True, eq=False)
class Alignment:
    """A hum laid over a track, ten points to each second of the hum. Pitch is in semitones; 0 is silence."""

    seconds: FloatArray
    """Into the track."""
    track_pitch: FloatArray
    query_pitch: FloatArray
    """Moved to the track's key and octave."""


def read_contour(source: Source) -> Contour:
    """The pitch in a .pv file."""
    with reading():
        return Contour(pitch_file.read_pitch(source), pitch_file.HOP_SECONDS)


def query_contour(query: Query | Contour, sample_rate: int | None) -> Contour:
    """The pitch over time of a recording or a .pv file."""
    if isinstance(query, str | os.PathLike) and Path(query).suffix.lower() == ".pv":
        query = read_contour(expanded(query))
    if not isinstance(query, Contour):
        from byear.melody.pitch import SAMPLE_RATE, track_pitch

        samples = query_samples(query, sample_rate, to_rate=SAMPLE_RATE, max_seconds=MAX_SECONDS)
        return track_pitch(samples, sample_rate=SAMPLE_RATE)
    if np.ndim(query.pitch) != 1 or not query.hop_seconds > 0:
        raise QueryError("a contour needs one pitch a frame, and a hop_seconds above 0.")
    if not query.seconds <= MAX_SECONDS:
        raise QueryError(f"it is longer than the limit of {MAX_SECONDS} s for a hum. Cut out a shorter part.")
    return query


def hum(
    collection: Collection, query: Query | Contour, *, sample_rate: int | None, top: int, where: Where
) -> list[Match]:
    """The tracks that have the query's tune in them, each with the second at which it starts."""
    from byear.melody.ranking import rank

    sung = _hum(query, sample_rate)
    index = collection.index(INDEX)

    def hits(allowed: BoolArray, count: int) -> list[Hit]:
        stock = index.derive(segments)
        found = rank(sung, stock, allowed, count=count)
        return [Hit(one.track, one.score, one.alignment.seconds(stock)[0], one.convincing) for one in found]

    return collection.search(index, hits, top=top, where=where)


def align(
    collection: Collection, query: Query | Contour, track: Track, *, sample_rate: int | None
) -> Alignment:
    """The query warped and transposed onto the passage of `track` that it fits best."""
    from byear.melody.ranking import rank
    from byear.melody.retrieval.window_index import Segments, WindowIndex

    sung = _hum(query, sample_rate)
    if not (melody := collection.features(MELODY, track.key)):
        raise QueryError("no melody is known of that track, so there is nothing to lay the hum over.")
    alone = Segments([WindowIndex(INDEX.build([melody], [embed(melody)]))])
    (found,) = rank(sung, alone, np.ones(1, bool), count=1, scan=True)
    return Alignment(found.alignment.seconds(alone), *found.alignment.pitches(sung))


def stored_melody(collection: Collection, track: Track) -> dict[str, Array]:
    """What `Library.melody` gives."""
    tune = _tune(collection, track)
    return {
        "seconds": tune.seconds(np.arange(len(tune))),
        "pitch": tune.pitch.T,
        "weight": tune.weights.T / np.float32(255),
        "rest": tune.marks & REST > 0,
    }


def stored_embeddings(collection: Collection, track: Track) -> dict[str, Array]:
    """What `Library.embeddings` gives."""
    tune = _tune(collection, track)
    windows = unpack_embeddings(collection.features(EMBEDDINGS, track.key) or embed(pack(tune)))
    return {"seconds": tune.seconds(np.minimum(windows.centres, len(tune) - 1)), "vectors": windows.vectors}


def _tune(collection: Collection, track: Track) -> Tune:
    if not (melody := collection.features(MELODY, track.key)):
        raise QueryError("no melody is known of that track.")
    return unpack(melody)


def segments(index: Index) -> Segments:
    """The index's segments, ready to search."""
    from byear.melody.retrieval.window_index import Segments, WindowIndex

    return Segments([WindowIndex(segment.arrays) for segment in index.segments])


def _hum(query: Query | Contour, sample_rate: int | None) -> Hum:
    contour = query_contour(query, sample_rate)
    return prepare(contour.pitch, hop_seconds=contour.hop_seconds)


SEARCH = Search(hum, analyses=(MELODY, EMBEDDINGS), indexes=(INDEX,))
