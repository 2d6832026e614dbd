"""Finding a song by a few of its words."""

from dataclasses import dataclass, field
from typing import Unpack

from byear.catalog.lyrics import MAX_QUERY_WORDS, words_of
from byear.catalog.scan import is_there
from byear.collection import check_top
from byear.filters import Filters, Where
from byear.library.base import Opened
from byear.results import Match


@dataclass(frozen=True)
class LyricMatch(Match):
    """`score` is the share of the words that were right, and `start` is there if the lyrics are timed."""

    line: str = field(default="", kw_only=True)
    """The line in which the words begin."""


class LyricSearch(Opened):
    def search_lyrics(self, words: str, *, top: int = 10, **filters: Unpack[Filters]) -> list[LyricMatch]:
        """The tracks whose lyrics have `words` in a row or, if none has, those that come nearest.

        Of four words or more, fewer than half may be wrong, missing or extra.
        """
        check_top(top)
        query = words_of(words)[:MAX_QUERY_WORDS]
        found = self._collection.lyrics.search(query, Where.of(**filters), top=min(top, 2**62))
        tracks = {
            track.id: track for track in self._collection.tracks.with_ids(each.track_id for each in found)
        }
        return [
            LyricMatch(
                **vars(tracks[track_id]), score=1 - wrong / len(query), start=line.seconds, line=line.text
            )
            for track_id, wrong, line in found
            if track_id in tracks and is_there(tracks[track_id].path)
        ][:top]
