"""Looking through a library by its tags."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Unpack

from byear.catalog.scan import is_there
from byear.errors import UsageError
from byear.filters import Filters, Where
from byear.library.base import Opened
from byear.results import Album, AnyPath, Artist, Track
from byear.search.seeds import Named, named_tracks

_MOST_ROWS = 2**62


class Browsing(Opened):
    def tracks(
        self, words: str = "", *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> list[Track]:
        """The tracks whose files are there, with all of `words` in their tags or name.

        They come in order of path, and an album's in order of disc and track number.
        """
        _check_rows(limit, offset)
        tracks = self._collection.tracks.all(Where.of(**filters), words)
        present = (track for track in tracks if is_there(track.path))
        return list(islice(present, offset, None if limit is None else offset + limit))

    def page(
        self,
        words: str = "",
        *,
        limit: int,
        offset: int = 0,
        without: Iterable[int] = (),
        **filters: Unpack[Filters],
    ) -> tuple[list[Track], int]:
        """As `tracks`, and how many there are in all, but as quick at any offset.

        It leaves out folders that are away, but looks for no single file, so a deleted one is listed unless
        its id is in `without`.
        """
        _check_rows(limit, offset)
        where = replace(self._within_reach(filters), without=frozenset(without))
        ids = self._collection.tracks.ids(where, words)
        return self._collection.tracks.with_ids(ids[offset : offset + limit]), len(ids)

    def count(self, words: str = "", **filters: Unpack[Filters]) -> int:
        """How many tracks the catalog has with these words, whether or not their files are there."""
        return self._collection.tracks.count(Where.of(**filters), words)

    def track(self, track_id: int) -> Track | None:
        """The track with this id, if its file is there."""
        return next((track for track in self.tracks_with_ids([track_id]) if is_there(track.path)), None)

    def tracks_with_ids(self, ids: Iterable[int]) -> list[Track]:
        """Those that the catalog has, in the order given, whether or not their files are there."""
        ids = list(ids)
        found = {track.id: track for track in self._collection.tracks.with_ids(ids)}
        return [found[each] for each in ids if each in found]

    def find(self, seed: AnyPath) -> Track | None:
        """The track that a path or some words name.

        None for a file outside the library; a `QueryError` for what is neither a file nor a track's words.
        """
        return self.resolve(seed).first

    def resolve(self, seed: AnyPath) -> Named:
        """What `similar` and `playlist` take a path or some words for: a track, an album or an artist."""
        return named_tracks(self._collection, seed)

    def albums(self, words: str = "", **filters: Unpack[Filters]) -> list[Album]:
        """The albums of the tracks with these words, in order of title, less folders that are away."""
        return self._collection.tracks.albums(self._within_reach(filters), words)

    def artists(self, words: str = "", **filters: Unpack[Filters]) -> list[Artist]:
        """The artists and album artists with these words in their name, less folders that are away."""
        return self._collection.tracks.artists(self._within_reach(filters), words)

    def genres(self) -> list[str]:
        """The genre tags in the library, the commonest first."""
        return self._collection.tracks.values("genre")

    def styles(self) -> list[str]:
        """The style words that its tracks have, the commonest first."""
        return self._collection.tracks.values("style")

    def lyrics(self, track: Track) -> str:
        """From its tags or its .lrc file, or ""."""
        return self._collection.lyrics.text(track.id)

    def cover(self, track: Track) -> bytes | None:
        """The picture in the track's file, or else its folder's cover, as it is stored."""
        from byear.media.cover import cover

        return cover(track.path)

    def is_all_midi(self) -> bool:
        """Whether the library has tracks, and none is a recording."""
        return self._collection.tracks.is_all_midi()

    def _within_reach(self, filters: Filters) -> Where:
        return replace(Where.of(**filters), exclude=self._collection.folders.away())


def _check_rows(limit: int | None, offset: int) -> None:
    if not all(hasattr(each, "__index__") and 0 <= each < _MOST_ROWS for each in (limit or 0, offset)):
        raise UsageError(f"limit and offset must be whole numbers from 0, not {limit} and {offset}.")
