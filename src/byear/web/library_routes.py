"""Routes that list tracks and make playlists."""

import shlex
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from platformdirs import user_data_path

from byear.media.m3u import m3u8
from byear.web import schemas
from byear.web.bodies import MAX_UPLOAD_BYTES
from byear.web.parameters import Filters, Searcher, TheLibrary, TheTrack, Words, find_track

router = APIRouter(tags=["The library"])

_M3U = "audio/x-mpegurl"


@router.get("/status")
def status(library: TheLibrary) -> schemas.Status:
    """How many tracks there are, and how to add more. Cheap to poll."""
    usual = library.path == user_data_path("byear", appauthor=False)
    command = "byear add ~/Music" + ("" if usual else f" --library {shlex.quote(str(library.path))}")
    revision = library.revision()  # first, so that a change between the two reads shows at the next poll
    return schemas.Status(library.count(), revision, command, MAX_UPLOAD_BYTES)


@router.get("/tracks")
def tracks(
    library: TheLibrary,
    where: Filters,
    q: Words = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=100_000_000)] = 0,
) -> schemas.Page:
    """The tracks with all the words of `q` in their tags or file name, in order of path."""
    found = library.tracks(q or "", limit=limit + 1, offset=offset, **where)
    return schemas.Page([schemas.Track.of(track) for track in found[:limit]], len(found) > limit)


@router.get("/tracks/{track_id}")
async def track(track: TheTrack) -> schemas.Track:
    """One track."""
    return schemas.Track.of(track)


@router.post("/playlist")
async def playlist(
    library: TheLibrary, recipe: schemas.Recipe, where: Filters, run: Searcher
) -> schemas.Playlist:
    """Tracks chosen by their sound."""
    find = partial(find_track, library)
    chosen = await run(
        lambda: library.playlist(
            list(map(find, recipe.seeds)),
            unlike=list(map(find, recipe.unlike)),
            to=None if recipe.to is None else find(recipe.to),
            tracks=recipe.tracks,
            minutes=recipe.minutes,
            **where,
        )
    )
    return schemas.Playlist([schemas.Track.of(track) for track in chosen])


@router.post("/playlist.m3u8", response_class=Response, responses={200: {"content": {_M3U: {}}}})
def playlist_file(library: TheLibrary, ids: schemas.TrackIds) -> Response:
    """These tracks as an M3U8 file, with their paths on the server's machine."""
    content = m3u8(find_track(library, track_id) for track_id in ids.tracks)
    return Response(content, 200, {"Content-Disposition": 'attachment; filename="playlist.m3u8"'}, _M3U)
