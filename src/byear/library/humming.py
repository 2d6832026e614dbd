"""Searching by humming, and the melodies that it searches."""

from __future__ import annotations  # or inspect.signature fails on the names that only checkers import

from typing import TYPE_CHECKING

from byear.arrays import Array
from byear.library.base import Opened
from byear.results import Track
from byear.search.queries import Query

if TYPE_CHECKING:
    from byear.melody.contour import Contour
    from byear.search.hum import Alignment


class Humming(Opened):
    def contour(self, query: Query | Contour, *, sample_rate: int | None = None) -> Contour:
        """The pitch that `hum` hears in a query."""
        from byear.search.hum import query_contour

        return query_contour(query, sample_rate)

    def align(self, query: Query | Contour, track: Track, *, sample_rate: int | None = None) -> Alignment:
        """A hum laid over the passage of `track` that it matches best."""
        from byear.search.hum import align

        return align(self._collection, query, track, sample_rate=sample_rate)

    def melody(self, track: Track) -> dict[str, Array]:
        """A track's stored melody: ten frames a second, less its long rests, and a MIDI file's parts in turn.

        `seconds` (frames,) is into the track. `pitch` and `weight` (frames, 3) are the candidates in MIDI
        semitones and their probabilities, likeliest first. Where `rest` (frames,) holds, nothing sounds and
        the last note is held. Raises QueryError for a track with no melody.
        """
        from byear.search.hum import stored_melody

        return stored_melody(self._collection, track)

    def embeddings(self, track: Track) -> dict[str, Array]:
        """A track's melody as `vectors` (windows, 64), each of the 5.6 s around its `seconds` (windows,).

        Raises QueryError for a track with no melody.
        """
        from byear.search.hum import stored_embeddings

        return stored_embeddings(self._collection, track)
