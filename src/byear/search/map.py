"""A map of the library by sound."""

from dataclasses import dataclass

from byear.collection import Collection
from byear.errors import UsageError
from byear.filters import Where
from byear.results import Track
from byear.search.similar import VectorIndex, sample_rows
from byear.timbre.analysis import INDEX
from byear.timbre.arrangement import plane

MAX_POINTS = 5000


@dataclass(frozen=True)
class Point:
    """A track's place on the map, from 0 to 1 both ways. Only nearness has a meaning, not the axes."""

    track: Track
    x: float
    y: float


def sound_map(collection: Collection, *, where: Where, limit: int) -> list[Point]:
    """A point for each recording within `where`, or for a fair sample of `limit` of them."""
    if not 1 <= limit <= MAX_POINTS:
        raise UsageError(f"a map holds 1 to {MAX_POINTS:,} tracks, not {limit:,}.")
    index = collection.index(INDEX)
    keys = index.keys[sample_rows(index, collection.allowed(index, where), limit)].tolist()
    found = collection.tracks_of(keys, where)
    tracks = [found[key][0] for key in keys if key in found]
    if not tracks:
        return []
    vectors = index.derive(VectorIndex.of).space.vectors(index.rows_of([track.key for track in tracks]))
    return [Point(track, x, y) for track, (x, y) in zip(tracks, plane(vectors).tolist(), strict=True)]
