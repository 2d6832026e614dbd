"""What several routes take: the library, a track by its id, filters, and an upload."""

import io
from collections.abc import Callable
from typing import Annotated, Any, BinaryIO, TypeVar

import anyio
from fastapi import Depends, HTTPException, Path, Query, Request
from starlette.requests import ClientDisconnect

from byear.library import Library
from byear.results import Track
from byear.web.schemas import MAX_TRACK_ID

Result = TypeVar("Result")

Words = Annotated[str | None, Query(max_length=200)]


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


TheLibrary = Annotated[Library, Depends(_library)]


def find_track(library: Library, track_id: int) -> Track:
    if track := library.track(track_id):
        return track
    raise HTTPException(
        404, f"There is no track {track_id}, or its file has moved or is on a disk that is away."
    )


def _track(library: TheLibrary, track_id: Annotated[int, Path(ge=0, le=MAX_TRACK_ID)]) -> Track:
    return find_track(library, track_id)


async def _where(artist: Words = None, genre: Words = None) -> dict[str, Any]:
    return {"artist": artist, "genre": genre}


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

    async def __call__(self, search: Callable[[], Result], *, slow: bool = False) -> Result:
        """`slow` searches may take minutes, and wait in a line of their own."""
        state = self._request.app.state
        async with state.slow_searches if slow else state.searches:
            if await self._request.is_disconnected():
                raise ClientDisconnect
            return await anyio.to_thread.run_sync(search)


TheTrack = Annotated[Track, Depends(_track)]
Filters = Annotated[dict[str, Any], Depends(_where)]
Top = Annotated[int, Query(ge=1, le=100, description="How many matches to give, at most.")]
Upload = Annotated[BinaryIO, Depends(_upload)]
Searcher = Annotated[_Searcher, Depends(_Searcher)]
