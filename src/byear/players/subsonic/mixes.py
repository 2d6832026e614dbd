"""The calls that byear answers. Each song in an answer is as the server gives it to that user just then."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from itertools import chain

from byear.errors import LibraryError, QueryError
from byear.library import Library
from byear.players.subsonic.listing import Listing, Listings
from byear.players.subsonic.protocol import GENERIC, Call, Fields, SubsonicError, envelope, items
from byear.players.subsonic.upstream import Upstream
from byear.results import Track

_EXTENSION = {"name": "sonicSimilarity", "versions": [1]}
_MOST_SONGS = 500
_AT_ONCE = 4
"""Requests to the server for one mix. More cost httpx's pool more time than they save."""
_ROUNDS = 3
"""How often a mix is made again, without the songs that the server turned out not to give."""
_MOST_FOLDERS = 12
"""An artist's sound is taken from so many albums."""

Mix = list[tuple[Track, Fields]]
Choose = Callable[..., list[Track]]
"""`Library.playlist`, lacking only what it may choose from."""


class Mixes:
    """`answers` has a function for each method. It gives None where the server's own answer must do."""

    def __init__(self, library: Library, upstream: Upstream, listings: Listings) -> None:
        self._library, self._upstream, self._listings = library, upstream, listings
        self.answers: Mapping[str, Callable[[Call], Awaitable[Fields | None]]] = {
            "getOpenSubsonicExtensions": self._extensions,
            "getSimilarSongs": partial(
                self._similar_songs, "similarSongs", ("getSong", "getMusicDirectory", "getAlbum", "getArtist")
            ),
            # Its id is an artist's, which some servers also give to a song. Players send songs' ids as well.
            "getSimilarSongs2": partial(
                self._similar_songs, "similarSongs2", ("getArtist", "getSong", "getAlbum")
            ),
            "getSonicSimilarTracks": self._similar_tracks,
            "findSonicPath": self._path,
        }

    async def _extensions(self, call: Call) -> Fields:
        answer = await self._upstream.ask_if_there(call, "getOpenSubsonicExtensions")
        own = [
            each for each in answer.get("openSubsonicExtensions") or [] if each["name"] != _EXTENSION["name"]
        ]
        return envelope(answer) | {"openSubsonic": True, "openSubsonicExtensions": [*own, _EXTENSION]}

    async def _similar_songs(self, name: str, lookups: Sequence[str], call: Call) -> Fields | None:
        server, count = await self._let_in(call), _count(call, 50)
        for lookup in lookups:
            if songs := await self._songs_of(call, lookup, call.required("id")):
                break
        listing, seeds = await self._tracks(call, songs)
        if not seeds:
            return None
        if lookup == "getSong":
            mix = await self._after(call, listing, seeds[0], count)
        else:
            mix = await self._like(call, listing, [*chain(*seeds)], count)
        return server | {name: {"song": [song for _, song in mix[:count]]}} if mix else None

    async def _similar_tracks(self, call: Call) -> Fields | None:
        server, count = await self._let_in(call), _count(call, 10)
        listing, seeds = await self._tracks(call, await self._songs_of(call, "getSong", call.required("id")))
        if not (seeds and (mix := await self._after(call, listing, seeds[0], count))):
            return None
        matches = await self._scored(seeds[0][0], mix)
        return server | {"sonicMatch": sorted(matches, key=lambda match: -match["similarity"])[:count]}

    async def _path(self, call: Call) -> Fields | None:
        server, count = await self._let_in(call), _count(call, 25)
        ids = [call.required("startSongId"), call.required("endSongId")]
        songs = [song for song_id in ids for song in await self._songs_of(call, "getSong", song_id)]
        listing, found = await self._tracks(call, songs)
        if len(found) < len(ids):
            return None
        ends = [tracks[0] for tracks in found]
        mix = list(zip(ends, songs, strict=True))
        if ends[0] == ends[1]:
            mix = mix[: len(set(ids))]
        elif count > len(ends):
            choose = partial(self._library.playlist, ends[0], to=ends[1], tracks=count)
            mix[1:1] = [each for each in await self._mix(call, listing, choose) if each[0] not in ends]
        matches = await self._scored(ends[0], mix)
        return server | {"sonicMatch": matches} if matches else None

    async def _let_in(self, call: Call) -> Fields:
        """Raises the server's own refusal, if it has one for this caller."""
        return envelope(await self._upstream.ask(call, "ping"))

    async def _songs_of(self, call: Call, lookup: str, item_id: str, depth: int = 2) -> list[Fields]:
        """The song with this id, or the songs of the album, artist or folder."""
        answer = await self._upstream.ask_if_there(call, lookup, id=item_id)
        inside = items(answer, "album", "song") + items(answer, "directory", "child")
        songs = [song for song in [answer.get("song"), *inside] if song and not song.get("isDir")]
        below = [("getAlbum", album) for album in items(answer, "artist", "album")]
        below += [(lookup, child) for child in inside if child.get("isDir")]
        for inner, item in below[: _MOST_FOLDERS if depth else 0]:
            songs += await self._songs_of(call, inner, item["id"], depth - 1)
        their_own = [song for song in songs if lookup == "getArtist" and str(song.get("artistId")) == item_id]
        return their_own or songs

    async def _tracks(self, call: Call, songs: Sequence[Fields]) -> tuple[Listing, list[list[Track]]]:
        """The caller's listing, and the tracks of each song that has any."""
        if not songs:
            return Listing(), []
        listing = await self._listings.current(call)
        if not all(map(listing.has, songs)) and listing.sizes:
            listing = await self._listings.current(call, outdated=True)
        ids = [listing.track_ids.get(str(song["id"]), ()) for song in songs if listing.has(song)]
        tracks = await asyncio.to_thread(
            lambda: [[*filter(None, map(self._library.track, own))] for own in ids]
        )
        return listing, [own for own in tracks if own]

    async def _after(self, call: Call, listing: Listing, seed: list[Track], count: int) -> Mix:
        """What follows a song, which is these tracks, in its playlist."""
        if len(seed) > 1:
            return await self._like(call, listing, seed, count)
        mix = await self._mix(call, listing, partial(self._library.playlist, seed, tracks=max(count, 1) + 1))
        return [(track, song) for track, song in mix if track not in seed]

    async def _like(self, call: Call, listing: Listing, tracks: list[Track], count: int) -> Mix:
        return await self._mix(call, listing, partial(self._library.playlist, [tracks], tracks=count or 1))

    async def _mix(self, call: Call, listing: Listing, choose: Choose) -> Mix:
        songs: dict[int, Fields | None] = {}
        turn = asyncio.Semaphore(_AT_ONCE)

        def is_offered(track: Track) -> bool:
            return track.id in listing.song_ids and songs.get(track.id, True) is not None

        async def fetch(track: Track) -> None:
            async with turn:
                answer = await self._upstream.ask_if_there(call, "getSong", id=listing.song_ids[track.id])
            songs[track.id] = answer["song"] if listing.has(answer.get("song") or {}) else None

        for attempt in range(_ROUNDS):
            if attempt == 1:
                listing = await self._listings.current(call, outdated=True)
                songs = {track_id: song for track_id, song in songs.items() if song}
            try:
                tracks = await asyncio.to_thread(choose, among=listing.keys, only_if=is_offered, quick=True)
            except QueryError, LibraryError:  # not yet analysed, or silent
                return []
            await _all([fetch(track) for track in tracks if track.id not in songs])
            if all(songs[track.id] for track in tracks):
                break
        return [(track, song) for track in tracks if (song := songs[track.id])]

    async def _scored(self, seed: Track, mix: Mix) -> list[Fields]:
        try:
            scores = await asyncio.to_thread(self._library.similarity, seed, [track for track, _ in mix])
        except QueryError, LibraryError:
            return []
        return [
            {"entry": song, "similarity": round(score, 4)}
            for (_, song), score in zip(mix, scores, strict=True)
        ]


async def _all(steps: Sequence[Awaitable[None]]) -> None:
    """Awaits them side by side. The first that fails stops the others."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _count(call: Call, default: int) -> int:
    try:
        return min(max(int(call.get("count") or default), 0), _MOST_SONGS)
    except ValueError:
        raise SubsonicError(GENERIC, "The parameter count must be a whole number.") from None
