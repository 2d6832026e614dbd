"""Routes that make playlists and play the radio. The server remembers neither."""

from itertools import islice

from fastapi import HTTPException, Response

from byear.catalog.names import fold
from byear.media.m3u import m3u8
from byear.media.xspf import xspf
from byear.results import Album, Artist, Track
from byear.web import schemas
from byear.web.parameters import Searcher, TheFilters, TheLibrary, find_tracks
from byear.web.routing import Router, attachment

router = Router(tags=["Playlists"])

_LONG = 1000
"""A playlist of more tracks or minutes takes seconds, and mustn't hold up the searches."""
_M3U = "audio/x-mpegurl"
_XSPF = "application/xspf+xml"


@router.post("/playlist")
async def playlist(
    library: TheLibrary, recipe: schemas.Recipe, filters: TheFilters, run: Searcher
) -> schemas.Playlist:
    """Tracks chosen by their sound."""
    chosen = await run(
        lambda: library.playlist(
            find_tracks(library, recipe.seeds),
            unlike=find_tracks(library, recipe.unlike),
            to=None if recipe.to is None else find_tracks(library, [recipe.to])[0],
            without=library.tracks_with_ids(recipe.without),
            tracks=recipe.tracks,
            minutes=recipe.minutes,
            mix=recipe.mix,
            **filters,
        ),
        slow=max(recipe.tracks or 0, recipe.minutes or 0, len(recipe.seeds)) > _LONG,
    )
    return schemas.Playlist(chosen)


@router.post("/playlist/mix")
async def mix(library: TheLibrary, ids: schemas.TrackIds, run: Searcher) -> schemas.Playlist:
    """The same tracks, the first still first, in an order in which tempo and key flow."""
    ordered = await run(lambda: library.mix(find_tracks(library, ids.tracks)), slow=len(ids.tracks) > _LONG)
    return schemas.Playlist(ordered)


@router.post("/playlist.m3u8", response_class=Response, responses={200: {"content": {_M3U: {}}}})
def playlist_m3u8(library: TheLibrary, wanted: schemas.PlaylistFile) -> Response:
    """These tracks as an M3U8 file, with their paths on the server's machine."""
    return attachment(m3u8(find_tracks(library, wanted.tracks), player=wanted.player), "playlist.m3u8", _M3U)


@router.post("/playlist.xspf", response_class=Response, responses={200: {"content": {_XSPF: {}}}})
def playlist_xspf(library: TheLibrary, ids: schemas.TrackIds) -> Response:
    """These tracks as an XSPF file, with their paths on the server's machine."""
    return attachment(xspf(find_tracks(library, ids.tracks)), "playlist.xspf", _XSPF)


@router.post("/radio")
async def radio(
    library: TheLibrary, station: schemas.Station, filters: TheFilters, run: Searcher
) -> schemas.Playlist:
    """A radio's next tracks. Ask again with them among the `played` to go on."""

    def next_tracks() -> schemas.Playlist:
        known = library.tracks_with_ids  # a file that has gone meanwhile doesn't end the radio
        seeds: list[Track | Album | Artist] = [*known(station.seeds)]
        if station.album_id is not None:
            seeds += library.albums(album_id=station.album_id)
        if name := station.artist_is:
            seeds += [each for each in library.artists(name) if fold(each.name) == fold(name)]
        if not seeds and (station.seeds or station.album_id is not None or name):
            raise HTTPException(404, "The library has no such recording, album or artist to start from.")
        endless = library.radio(
            seeds,
            played=known(station.played),
            skipped=known(station.skipped),
            without=known(station.without),
            **filters,
        )
        return schemas.Playlist(list(islice(endless, station.tracks)))

    return await run(next_tracks)
