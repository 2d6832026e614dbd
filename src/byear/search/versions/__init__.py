"""Other performances of the same song: of one query (`matches`), and throughout the library (`songs`)."""

from byear.search.versions.matches import SEARCH, versions
from byear.search.versions.pairs import SongSet
from byear.search.versions.songs import Song, songs

__all__ = ["SEARCH", "Song", "SongSet", "songs", "versions"]
