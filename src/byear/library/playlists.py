"""Making playlists and radios."""

from __future__ import annotations  # or inspect.signature fails on the names that only checkers import

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from byear.filters import Filters, Where
from byear.library.base import Opened, several
from byear.results import AnyPath, Track

if TYPE_CHECKING:
    from byear.arrays import IntArray
    from byear.search.playlist_pool import AnySeed, Condition
    from byear.search.radio import Radio


class Playlists(Opened):
    def playlist(
        self,
        seeds: AnySeed | Sequence[AnySeed] = (),
        *,
        unlike: AnySeed | Sequence[AnySeed] = (),
        to: AnySeed | None = None,
        without: AnySeed | Sequence[AnySeed] = (),
        tracks: int | None = None,
        minutes: float | None = None,
        exclude: AnyPath | Sequence[AnyPath] = (),
        among: IntArray | None = None,
        only_if: Condition | None = None,
        per_artist: int | None = None,
        repeats: bool = False,
        mix: bool = False,
        quick: bool = False,
        sample_rate: int | None = None,
        **filters: Unpack[Filters],
    ) -> list[Track]:
        """Tracks like `seeds` and not like `unlike`, or a smooth path through them `to` another.

        A seed is what `similar` takes, or a list of tracks within `seeds`; with none, it starts from the
        filters. It is 20 tracks long, or twice its seeds, unless `tracks` or `minutes` says otherwise. No
        song comes twice without `repeats`, and no artist floods it; `per_artist` sets a fixed limit instead.
        `without` are left out, as are tracks for which `only_if` is false. Where that is most of the library,
        the others' keys as `among` save asking it of each. `mix` orders it as `mix` does. `quick` looks for a
        song's other versions only among tracks of its title, which saves most of the time.
        """
        from byear.search.playlist import playlist

        return playlist(
            self._filled("similar"),
            several(seeds),
            unlike=several(unlike),
            to=to,
            without=several(without),
            tracks=tracks,
            minutes=minutes,
            where=replace(Where.of(**filters), exclude=several(exclude)),
            among=among,
            only_if=only_if,
            per_artist=per_artist,
            repeats=repeats,
            mix=mix,
            quick=quick,
            sample_rate=sample_rate,
        )

    def mix(self, tracks: Iterable[Track]) -> list[Track]:
        """The same tracks, with the first still first, in an order in which tempo and key flow."""
        from byear.search.playlist_order import for_mixing

        return for_mixing(list(tracks))

    def radio(
        self,
        seeds: AnySeed | Sequence[AnySeed] = (),
        *,
        played: Sequence[Track] = (),
        skipped: Sequence[Track] = (),
        without: AnySeed | Sequence[AnySeed] = (),
        exclude: AnyPath | Sequence[AnyPath] = (),
        only_if: Condition | None = None,
        sample_rate: int | None = None,
        **filters: Unpack[Filters],
    ) -> Radio:
        """An endless iterator of the tracks that come after `seeds`. Tell it what to `skip` and to `follow`.

        Given an earlier radio's seeds and its lists `played` and `skipped`, it goes on where that one was.
        """
        from byear.search.radio import Radio

        return Radio(
            self._filled("similar"),
            several(seeds),
            played=played,
            skipped=skipped,
            without=several(without),
            where=replace(Where.of(**filters), exclude=several(exclude)),
            only_if=only_if,
            sample_rate=sample_rate,
        )

    def similarity(self, track: Track, others: Sequence[Track]) -> list[float]:
        """The score that `similar` would give each of `others`, for `track`."""
        from byear.search.playlist_pool import similarity

        return similarity(self._filled("similar"), track, others)
