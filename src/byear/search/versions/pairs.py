"""Whether some tracks are the same song, as playlists ask."""

import numpy as np

from byear.collection import Collection
from byear.results import Track
from byear.search.versions.performances import INDEX, ranker


class SongSet:
    """Some tracks, such as a playlist's so far. One that isn't analysed for `versions` matches nothing."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._index = collection, collection.index(INDEX)
        self._members = np.zeros(len(self._index.keys), bool)

    def add(self, track: Track) -> None:
        if (row := self._row(track)) >= 0:
            self._members[row] = True

    def has(self, track: Track) -> bool:
        """Whether the track is a version or a copy of any of them."""
        row = self._row(track)
        return row >= 0 and any(ranker(self._collection, self._index).sure_versions(row, self._members))

    def _row(self, track: Track) -> int:
        return int(self._index.rows_of([track.key])[0])
