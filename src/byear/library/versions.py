"""Finding other performances of the same song."""

from __future__ import annotations  # or inspect.signature fails on the names that only checkers import

from typing import TYPE_CHECKING, Unpack

from byear.filters import Filters, Where
from byear.library.searching import Searching
from byear.results import Match
from byear.search.seeds import Seed

if TYPE_CHECKING:
    from byear.search.versions import Song


class Versions(Searching):
    def versions(
        self, query: Seed, *, sample_rate: int | None = None, top: int = 10, **filters: Unpack[Filters]
    ) -> list[Match]:
        """Other performances of the song in `query`: a track, words, a file, or an array of 20 s or more.

        Each recording comes once. The query's own, if the library has it in another file, is marked as a
        `copy`, and follows the convincing versions.
        """
        return self.search("versions", query, sample_rate=sample_rate, top=top, **filters)

    def songs(self, *, compare: bool = True, **filters: Unpack[Filters]) -> list[Song]:
        """The songs that are here in more than one performance. Only the first call compares them all.

        Without `compare`, it gives at once those that have been found so far, by any process.
        """
        from byear.search.versions import songs

        return songs(self._filled("versions"), where=Where.of(**filters), compare=compare)
