"""Routes that search by sound."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from byear.arrays import FloatArray
from byear.melody.contour import Contour
from byear.web import schemas
from byear.web.bodies import MAX_UPLOAD_BYTES
from byear.web.parameters import Filters, Searcher, TheLibrary, TheTrack, Top, Upload

router = APIRouter(tags=["Searching"])

UPLOAD_PATHS = ("/hum", "/identify", "/timeline", "/similar")
_AUDIO_BODY = {
    "requestBody": {
        "description": f"A WAV, WebM, Ogg, MP4 or other audio file of up to {MAX_UPLOAD_BYTES // 10**6} MB.",
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def _rounded(values: FloatArray) -> list[float]:
    return [round(value, 2) for value in values.tolist()]


@router.post("/hum", openapi_extra=_AUDIO_BODY)
async def hum(
    library: TheLibrary, file: Upload, where: Filters, run: Searcher, top: Top = 8
) -> schemas.HumMatches:
    """The tracks that have a hummed, sung or whistled tune in them."""
    contour = await run(lambda: library.contour(file))
    matches = await run(lambda: library.hum(contour, top=top, **where))
    heard = schemas.Contour(pitch=_rounded(contour.pitch), hop_seconds=contour.hop_seconds)
    return schemas.HumMatches(schemas.Matches.of(matches).matches, heard)


@router.post("/tracks/{track_id}/alignment")
async def alignment(
    library: TheLibrary, track: TheTrack, hum: schemas.Contour, run: Searcher
) -> schemas.Alignment:
    """The `contour` that /api/hum gave, laid over the place in this track where it fits best."""
    contour = Contour(np.array(hum.pitch, np.float32), hum.hop_seconds)
    found = await run(lambda: library.align(contour, track))
    return schemas.Alignment(
        _rounded(found.seconds), _rounded(found.track_pitch), _rounded(found.query_pitch)
    )


@router.post("/identify", openapi_extra=_AUDIO_BODY)
async def identify(
    library: TheLibrary, file: Upload, where: Filters, run: Searcher, top: Top = 8
) -> schemas.Matches:
    """The recording that a clip comes from. No matches: it isn't in the library."""
    return schemas.Matches.of(await run(lambda: library.identify(file, top=top, **where)))


@router.post("/timeline", openapi_extra=_AUDIO_BODY)
async def timeline(library: TheLibrary, file: Upload, where: Filters, run: Searcher) -> schemas.Timeline:
    """Which recordings a mix or a broadcast plays, and when."""
    found = await run(lambda: library.timeline(file, **where), slow=True)
    return schemas.Timeline(
        [schemas.Stretch(schemas.Track.of(s.track), s.begin, s.end, s.start, s.score) for s in found]
    )


@router.post("/similar", openapi_extra=_AUDIO_BODY)
async def similar_to_upload(
    library: TheLibrary, file: Upload, where: Filters, run: Searcher, top: Top = 20
) -> schemas.Matches:
    """The recordings that sound most like a file."""
    return schemas.Matches.of(await run(lambda: library.similar(file, top=top, **where), slow=True))


@router.get("/tracks/{track_id}/similar")
async def similar(
    library: TheLibrary, track: TheTrack, where: Filters, run: Searcher, top: Top = 20
) -> schemas.Matches:
    """The recordings that sound most like this one."""
    return schemas.Matches.of(await run(lambda: library.similar(track, top=top, **where)))


@router.get("/duplicates")
async def duplicates(library: TheLibrary, where: Filters, run: Searcher) -> schemas.Duplicates:
    """The recordings that the library has more than once, whatever their format, volume and tags."""
    return schemas.Duplicates(
        [
            schemas.Group(
                [schemas.Track.of(copy) for copy in group.tracks],
                [schemas.Excerpt(schemas.Track.of(part.track), part.start) for part in group.excerpts],
                group.reason,
            )
            for group in await run(lambda: library.duplicates(**where), slow=True)
        ]
    )


@router.get("/map")
async def sound_map(
    library: TheLibrary,
    where: Filters,
    run: Searcher,
    limit: Annotated[int, Query(ge=1, le=5000, description="A larger library is sampled.")] = 2000,
) -> schemas.Map:
    """The recordings, placed in a square by their sound."""
    points = await run(lambda: library.sound_map(**where, limit=limit), slow=True)
    return schemas.Map([schemas.Point(schemas.Track.of(point.track), point.x, point.y) for point in points])
