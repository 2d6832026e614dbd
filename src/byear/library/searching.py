"""Searching a library by sound."""

from __future__ import annotations  # or inspect.signature fails on the names that only checkers import

from typing import TYPE_CHECKING, Any, Unpack

from byear import registry
from byear.filters import Filters, Where
from byear.library.base import Opened
from byear.results import Match
from byear.search.queries import Query
from byear.search.seeds import Seed, named_tracks

if TYPE_CHECKING:
    from byear.melody.contour import Contour
    from byear.search.map import Point
    from byear.search.timeline import Timeline


class Searching(Opened):
    def search(
        self,
        name: str,
        query: Any,
        *,
        sample_rate: int | None = None,
        top: int = 10,
        method: str | None = None,
        settings: registry.Settings | None = None,
        **filters: Unpack[Filters],
    ) -> list[Match]:
        """Any search by its name, such as "hum": byear's own, or else by a `method` with its `settings`.

        A method `package.module:name` is your own: a function of this library and the query, which
        gives (track, score) pairs, the best first. An array comes to it as (samples, sample_rate).
        """
        search, where = registry.choose(name, method, settings or {}), Where.of(**filters)
        collection = self._filled(None if method else name)
        if method and registry.is_own(method):
            from byear.search.own import as_matches, load_method

            given = query if sample_rate is None else (query, sample_rate)
            own = named_tracks(collection, query).tracks if name == "similar" else ()
            return as_matches(collection, load_method(method)(self, given), top=top, where=where, skip=own)
        return search.function(collection, query, sample_rate=sample_rate, top=top, where=where)

    def prepare(self, method: str, **settings: float | None) -> None:
        """Compute now what a published `method` needs, rather than on its first use."""
        if prepare := registry.choose(None, method, settings).prepare:
            prepare(self._filled())

    def hum(
        self,
        query: Query | Contour,
        *,
        sample_rate: int | None = None,
        top: int = 10,
        method: str | None = None,
        classes: int | None = None,
        segment_seconds: float | None = None,
        **filters: Unpack[Filters],
    ) -> list[Match]:
        """The tracks with the tune that is hummed, sung or whistled in `query`, or given in a .pv file.

        `method` is "dtw", "bpnn-dtw" or "kmeans-bpnn-dtw" for Yang's systems, which take `classes` and
        `segment_seconds`.
        """
        settings = {"classes": classes, "segment_seconds": segment_seconds}
        return self.search(
            "hum", query, sample_rate=sample_rate, top=top, method=method, settings=settings, **filters
        )

    def similar(
        self,
        query: Seed,
        *,
        sample_rate: int | None = None,
        top: int = 10,
        method: str | None = None,
        clusters: int | None = None,
        **filters: Unpack[Filters],
    ) -> list[Match]:
        """The recordings that sound most like `query`: a file, an array, a track, album or artist, or words.

        `method` is "emd" or "kl" for Luo et al.'s, which take `clusters`.
        """
        settings = {"clusters": clusters}
        return self.search(
            "similar", query, sample_rate=sample_rate, top=top, method=method, settings=settings, **filters
        )

    def identify(
        self, query: Query, *, sample_rate: int | None = None, top: int = 10, **filters: Unpack[Filters]
    ) -> list[Match]:
        """The recordings that `query` is a clip of, and where in them. An empty list is "no match"."""
        return self.search("identify", query, sample_rate=sample_rate, top=top, **filters)

    def timeline(
        self, query: Query, *, sample_rate: int | None = None, **filters: Unpack[Filters]
    ) -> Timeline:
        """Which tracks play in a long recording, from when to when, and its `gaps`."""
        from byear.search.timeline import timeline

        return timeline(self._filled("identify"), query, sample_rate=sample_rate, where=Where.of(**filters))

    def sound_map(self, *, limit: int = 2000, **filters: Unpack[Filters]) -> list[Point]:
        """Up to `limit` recordings, placed in a plane so that those that sound alike are near."""
        from byear.search.map import sound_map

        return sound_map(self._collection, where=Where.of(**filters), limit=limit)
