"""What several routes take: the library, a track by its id, filters, and an upload."""

import io
from collections.abc import Callable, Sequence
from typing import Annotated, BinaryIO

import anyio
from fastapi import Depends, HTTPException, Path, Query, Request
from starlette.requests import ClientDisconnect

from byear.catalog.scan import is_there
from byear.filters import Filters
from byear.library import Library
from byear.results import Track
from byear.web.availability import Availability
from byear.web.schemas import MAX_ID
from byear.web.surveys import Surveys

Words = Annotated[str | None, Query(max_length=200)]
_Name = Annotated[str | None, Query(max_length=2000)]


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _availability(request: Request) -> Availability:
    availability: Availability = request.app.state.availability
    return availability


async def _surveys(request: Request) -> Surveys:
    surveys: Surveys = request.app.state.surveys
    return surveys


TheLibrary = Annotated[Library, Depends(_library)]
TheAvailability = Annotated[Availability, Depends(_availability)]
TheSurveys = Annotated[Surveys, Depends(_surveys)]


def find_tracks(library: Library, ids: Sequence[int]) -> list[Track]:
    """All of these tracks, or a refusal that names the first whose file isn't there."""
    found = {track.id: track for track in library.tracks_with_ids(ids)}
    for each in ids:
        if each not in found:
            raise HTTPException(404, f"There is no track {each} in the library.")
        if not is_there(found[each].path):
            raise HTTPException(404, f"The file of “{found[each].title}” has moved, or its disk is away.")
    return [found[each] for each in ids]


def _track(library: TheLibrary, track_id: Annotated[int, Path(ge=0, le=MAX_ID)]) -> Track:
    return find_tracks(library, [track_id])[0]


async def _filters(
    artist: Words = None,
    artist_is: _Name = None,
    album: Words = None,
    album_id: Annotated[int | None, Query(ge=0, le=MAX_ID)] = None,
    genre: Words = None,
    bpm: Words = None,
    year: Words = None,
    key: Words = None,
    style: Words = None,
) -> Filters:
    """Every filter but `under`, since no request names a path."""
    return Filters(
        artist=artist,
        artist_is=artist_is,
        album=album,
        album_id=album_id,
        genre=genre,
        bpm=bpm,
        year=year,
        key=key,
        style=style,
    )


async def _upload(request: Request) -> BinaryIO:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the audio file itself as the request's body, not in a form.")
    file = io.BytesIO()
    async for chunk in request.stream():
        file.write(chunk)
    file.seek(0)
    return file


class _Searcher:
    """Runs searches on threads, a few at a time, so that they hold up neither browsing nor playback."""

    def __init__(self, request: Request) -> None:
        self._request = request

    async def __call__[Result](self, search: Callable[[], Result], *, slow: bool = False) -> Result:
        """`slow` searches may take minutes, and wait in a line of their own."""
        state = self._request.app.state
        async with state.slow_searches if slow else state.searches:
            if await self._request.is_disconnected():
                raise ClientDisconnect
            return await anyio.to_thread.run_sync(search)


TheTrack = Annotated[Track, Depends(_track)]
TheFilters = Annotated[Filters, Depends(_filters)]
Top = Annotated[int, Query(ge=1, le=100, description="How many matches to give, at most.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=100_000_000)]
Upload = Annotated[BinaryIO, Depends(_upload)]
Searcher = Annotated[_Searcher, Depends(_Searcher)]
