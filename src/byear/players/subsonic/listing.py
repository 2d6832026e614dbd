"""Which of the server's songs is which track, for each user, kept up with both sides' rescans.

byear has no login of its own, so a listing is read by the credentials of the call that needs it.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from byear.arrays import IntArray
from byear.catalog.names import tidy
from byear.errors import ByearError
from byear.library import Library
from byear.players.subsonic.matching import Facts, match, match_albums
from byear.players.subsonic.protocol import Call, Fields, SubsonicError, items
from byear.players.subsonic.upstream import Upstream

REPORT = "serve/unmatched.txt"

_PAGE = 500  # the most that the protocol allows for albums, and that some servers do for songs
_MOST_USERS = 16
_FIRST_WAIT_SECONDS, _LATER_WAIT_SECONDS = 15, 2
"""How long a call waits for a listing: without one it has no mix, but an old one does nearly as well."""
_TRUSTED_SECONDS = 3600
"""A listing is then read again, in case the server doesn't tell of its scans."""
_REST = 5
"""A listing that took a second too long to read is kept this many seconds, so that reading can't be all."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Listing:
    """The songs that one user may see, and their tracks."""

    sizes: Mapping[str, int | None] = field(default_factory=dict)
    """Of every song, matched or not."""
    track_ids: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """A song has several where the server lists a file with a cue sheet whole."""
    song_ids: Mapping[int, str] = field(default_factory=dict)
    """Of the tracks that are a song by themselves, and so can be in a mix."""
    keys: IntArray | None = None
    """Of the tracks that have a song."""

    def has(self, song: Fields) -> bool:
        """Whether it lists this song as the server now gives it."""
        return self.sizes.get(str(song.get("id")), -1) == (song.get("size") or None)


@dataclass
class _Kept:
    listing: Listing | None = None
    scans: object = None
    read_at: float = 0
    rested_at: float = 0
    reading: asyncio.Task[None] | None = None


class Listings:
    """Give it only calls that the server has let in."""

    def __init__(self, library: Library, upstream: Upstream) -> None:
        self._library, self._upstream = library, upstream
        self._users: dict[bytes, _Kept] = {}

    async def close(self) -> None:
        readings = [kept.reading for kept in self._users.values() if kept.reading]
        for reading in readings:
            reading.cancel()
        await asyncio.gather(*readings, return_exceptions=True)

    def prepare(self, call: Call) -> None:
        """Begin on a new user's listing, so that their first mix needn't wait for it."""
        if call.user not in self._users:
            self._start(call, self._kept(call))

    async def current(self, call: Call, *, outdated: bool = False) -> Listing:
        """The user's listing, read again if `outdated` or either side has changed. Empty if too slow."""
        kept = self._kept(call)
        if not kept.reading and time.monotonic() >= kept.rested_at:
            old = kept.listing is None or time.monotonic() > kept.read_at + _TRUSTED_SECONDS
            if not (outdated or old or await self._scans(call) != kept.scans):
                return kept.listing or Listing()
            self._start(call, kept)
            if kept.listing and kept.reading and kept.rested_at <= kept.read_at:
                await asyncio.wait([kept.reading], timeout=_LATER_WAIT_SECONDS)
        if kept.reading and kept.listing is None:
            await asyncio.wait([kept.reading], timeout=_FIRST_WAIT_SECONDS)
        return kept.listing or Listing()

    def _kept(self, call: Call) -> _Kept:
        kept = self._users[call.user] = self._users.pop(call.user, _Kept())  # now the latest
        for user in list(self._users)[:-_MOST_USERS]:
            del self._users[user]
        return kept

    def _start(self, call: Call, kept: _Kept) -> None:
        kept.reading = kept.reading or asyncio.create_task(self._read(call, kept))

    async def _scans(self, call: Call) -> object:
        """Something that changes with each scan on either side. Not every server has both signs of one."""
        # Asked for changes since then, it sends the time of its index, and not the index.
        tomorrow = int(time.time() + 86_400) * 1000
        status, index = await asyncio.gather(
            self._upstream.ask_if_there(call, "getScanStatus"),
            self._upstream.ask_if_there(call, "getIndexes", ifModifiedSince=tomorrow),
        )
        scan, modified = status.get("scanStatus") or {}, (index.get("indexes") or {}).get("lastModified")
        return (
            self._library.revision(),
            modified,
            [scan.get(sign) for sign in ("scanning", "count", "lastScan")],
        )

    async def _read(self, call: Call, kept: _Kept) -> None:
        began = time.monotonic()
        try:
            scans = await self._scans(call)
            songs, names = {}, {}
            async for song in self._songs(call):
                song_id = str(song["id"])
                songs[song_id] = Facts.of_song(song)
                names[song_id] = str(song.get("path") or song.get("title"))
            kept.listing, kept.scans = await asyncio.to_thread(self._matched, songs, names), scans
        except (SubsonicError, ByearError) as error:
            code = f"error {error.code}" if isinstance(error, SubsonicError) else error
            _log.warning("The Subsonic server's songs couldn't be listed: %s", code)
        else:
            kept.read_at = time.monotonic()
            kept.rested_at = kept.read_at + _REST * max(kept.read_at - began - _LATER_WAIT_SECONDS, 0)
        finally:
            kept.reading = None

    async def _songs(self, call: Call) -> AsyncIterator[Fields]:
        """All that this user may see: by OpenSubsonic's empty search, or else album by album."""
        searched = False
        search = {"query": "", "artistCount": 0, "albumCount": 0, "songCount": _PAGE}
        async for song in self._pages(call, "search3", "searchResult3", "song", "songOffset", search):
            searched = True
            yield song
        if not searched:
            albums = {"type": "alphabeticalByName", "size": _PAGE}
            async for album in self._pages(call, "getAlbumList2", "albumList2", "album", "offset", albums):
                answer = await self._upstream.ask_if_there(call, "getAlbum", id=album["id"])
                for song in items(answer, "album", "song"):
                    yield song

    async def _pages(
        self, call: Call, method: str, container: str, name: str, offset: str, parameters: Fields
    ) -> AsyncIterator[Fields]:
        """Until a page has nothing new, since a server may cut pages short or ignore the offset."""
        seen: set[object] = set()
        given = 0
        while True:
            ask = self._upstream.ask if given else self._upstream.ask_if_there
            page = items(await ask(call, method, **parameters, **{offset: given}), container, name)
            given += len(page)
            if not (new := [item for item in page if item["id"] not in seen]):
                return
            seen.update(item["id"] for item in new)
            for item in new:
                yield item

    def _matched(self, songs: Mapping[str, Facts], names: Mapping[str, str]) -> Listing:
        ours = self._library.tracks()
        albums = match_albums(songs, ours)
        tracks = match({song_id: facts for song_id, facts in songs.items() if song_id not in albums}, ours)
        matched = albums | {song_id: [track] for song_id, track in tracks.items()}
        unmatched = sorted(tidy(name) for song_id, name in names.items() if song_id not in matched)
        report = self._library.path / REPORT
        with suppress(OSError):  # mixes work as well without it
            report.parent.mkdir(exist_ok=True)
            report.write_text("".join(f"{name}\n" for name in unmatched), encoding="utf-8")
        others = f" The others are listed in {report}" if unmatched else ""
        _log.info(
            "Matched %s of the Subsonic server's %s songs.%s", f"{len(matched):,}", f"{len(songs):,}", others
        )
        return Listing(
            {song_id: facts.size for song_id, facts in songs.items()},
            {song_id: [track.id for track in own] for song_id, own in matched.items()},
            {track.id: song_id for song_id, track in reversed(tracks.items())},
            np.unique(np.fromiter((track.key for track in tracks.values()), np.int64)),
        )
