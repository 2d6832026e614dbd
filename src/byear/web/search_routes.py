"""Routes that search by sound. Each answer says what of the library it left out."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np
from fastapi import Query, Response

from byear.melody.contour import Contour
from byear.results import Match
from byear.search.hum import Alignment, read_contour
from byear.search.tracklist import csv_table, cue_sheet
from byear.web import listening, schemas
from byear.web.availability import Availability
from byear.web.bodies import MAX_UPLOAD_BYTES
from byear.web.parameters import Searcher, TheAvailability, TheFilters, TheLibrary, TheTrack, Top, Upload
from byear.web.routing import Router, attachment

router = Router(tags=["Searching"])

UPLOAD_PATHS = ("/listen", "/hum", "/identify", "/timeline", "/similar", "/versions")
_AUDIO_BODY = {
    "requestBody": {
        "description": f"A WAV, WebM, Ogg, MP4 or other audio file of up to {MAX_UPLOAD_BYTES // 10**6} MB.",
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

_Format = Annotated[Literal["audio", "pv"], Query(description="A .pv file has one MIDI pitch a line.")]


def _matches(
    availability: Availability, job: str, search: Callable[[], Sequence[Match]]
) -> Callable[[], schemas.Matches]:
    return lambda: schemas.Matches(search(), availability.left_out(job))


@router.post("/listen", openapi_extra=_AUDIO_BODY)
async def listen(
    library: TheLibrary,
    availability: TheAvailability,
    file: Upload,
    filters: TheFilters,
    run: Searcher,
    top: Top = 8,
    expect: listening.Expected = "any",
    live: Annotated[bool, Query(description="More of the sound is to come.")] = False,
    format: _Format = "audio",
) -> schemas.Heard:
    """Whether a sound is a hum, a recording in the library, another version of one or a mix, and of what."""

    def work_out() -> schemas.Heard:
        contour = read_contour(file) if format == "pv" else None
        expected: listening.Expected = "hum" if contour else expect
        left_out = availability.left_out(*listening.JOBS[expected])
        return listening.Listening(library, file, filters, top, left_out, live, contour).answer(expected)

    return await run(work_out, slow=expect == "mix")


@router.post("/hum", openapi_extra=_AUDIO_BODY)
async def hum(
    library: TheLibrary,
    availability: TheAvailability,
    file: Upload,
    filters: TheFilters,
    run: Searcher,
    top: Top = 8,
    format: _Format = "audio",
) -> schemas.HumMatches:
    """The tracks that have a hummed, sung or whistled tune in them."""

    def search() -> schemas.HumMatches:
        contour = read_contour(file) if format == "pv" else library.contour(file)
        return schemas.HumMatches(
            library.hum(contour, top=top, **filters), availability.left_out("hum"), contour
        )

    return await run(search)


@router.post("/tracks/{track_id}/alignment")
async def alignment(library: TheLibrary, track: TheTrack, hum: schemas.Hummed, run: Searcher) -> Alignment:
    """The `contour` that /api/hum gave, laid over the place in this track where it fits best."""
    return await run(lambda: library.align(Contour(np.array(hum.pitch, np.float32), hum.hop_seconds), track))


@router.post("/identify", openapi_extra=_AUDIO_BODY)
async def identify(
    library: TheLibrary,
    availability: TheAvailability,
    file: Upload,
    filters: TheFilters,
    run: Searcher,
    top: Top = 8,
) -> schemas.Matches:
    """The recording that a clip comes from, at any speed near its own."""
    return await run(_matches(availability, "identify", lambda: library.identify(file, top=top, **filters)))


@router.post("/timeline", openapi_extra=_AUDIO_BODY)
async def timeline(
    library: TheLibrary,
    availability: TheAvailability,
    file: Upload,
    filters: TheFilters,
    run: Searcher,
    form: Annotated[Literal["json", "cue", "csv"], Query(alias="as")] = "json",
    name: Annotated[
        str, Query(max_length=1000, description="The audio's name, for a cue sheet.")
    ] = "mix.wav",
) -> schemas.Timeline | Response:
    """Which recordings a mix or a broadcast plays, when and how fast: as JSON, a cue sheet or CSV."""

    def search() -> schemas.Timeline | Response:
        found = library.timeline(file, **filters)
        if form == "cue":
            return attachment(cue_sheet(found, name).encode("utf-8-sig"), "timeline.cue", "application/x-cue")
        if form == "csv":
            return attachment(csv_table(found).encode("utf-8-sig"), "timeline.csv", "text/csv")
        return schemas.Timeline(found, found.gaps, found.seconds, availability.left_out("identify"))

    return await run(search, slow=True)


@router.post("/similar", openapi_extra=_AUDIO_BODY)
async def similar_to_upload(
    library: TheLibrary,
    availability: TheAvailability,
    file: Upload,
    filters: TheFilters,
    run: Searcher,
    top: Top = 20,
) -> schemas.Matches:
    """The recordings that sound most like a file."""
    return await run(
        _matches(availability, "similar", lambda: library.similar(file, top=top, **filters)), slow=True
    )


@router.get("/tracks/{track_id}/similar")
async def similar(
    library: TheLibrary,
    availability: TheAvailability,
    track: TheTrack,
    filters: TheFilters,
    run: Searcher,
    top: Top = 20,
) -> schemas.Matches:
    """The recordings that sound most like this one."""
    return await run(_matches(availability, "similar", lambda: library.similar(track, top=top, **filters)))


@router.post("/versions", openapi_extra=_AUDIO_BODY)
async def versions_of_upload(
    library: TheLibrary,
    availability: TheAvailability,
    file: Upload,
    filters: TheFilters,
    run: Searcher,
    top: Top = 8,
) -> schemas.Matches:
    """The performances of the song in a file, in any key, tempo and arrangement."""
    return await run(_matches(availability, "versions", lambda: library.versions(file, top=top, **filters)))


@router.get("/tracks/{track_id}/versions")
async def versions(
    library: TheLibrary,
    availability: TheAvailability,
    track: TheTrack,
    filters: TheFilters,
    run: Searcher,
    top: Top = 8,
) -> schemas.Matches:
    """The other performances of this track's song."""
    return await run(_matches(availability, "versions", lambda: library.versions(track, top=top, **filters)))


@router.get("/tracks/{track_id}/copies")
async def copies(
    library: TheLibrary, availability: TheAvailability, track: TheTrack, run: Searcher
) -> schemas.Duplicates:
    """The groups of /api/duplicates that this track is in."""

    def search() -> schemas.Duplicates:
        found = library.duplicates(track.path)
        groups = [group for group in found if any(each.id == track.id for each in group.members)]
        return schemas.Duplicates(groups, availability.left_out("identify"))

    return await run(search)
