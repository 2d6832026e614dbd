"""Routes that browse the library."""

import shlex
from dataclasses import replace

from platformdirs import user_data_path

from byear.catalog.scan import is_there
from byear.keys import camelot, camelot_code, key_name
from byear.media.lrc import read_lines
from byear.results import Track
from byear.web import schemas
from byear.web.bodies import MAX_UPLOAD_BYTES
from byear.web.parameters import (
    Limit,
    Offset,
    TheAvailability,
    TheFilters,
    TheLibrary,
    TheSurveys,
    TheTrack,
    Top,
    Words,
)
from byear.web.routing import Router

router = Router(tags=["The library"])


@router.get("/status")
def status(library: TheLibrary, availability: TheAvailability, surveys: TheSurveys) -> schemas.Status:
    """How many tracks there are, how many of them are out of reach, and how to add more. Cheap to poll."""
    usual = library.path == user_data_path("byear", appauthor=False)
    command = "byear add ~/Music" + ("" if usual else f" --library {shlex.quote(str(library.path))}")
    revision = library.revision()  # first, so that a change between the reads shows at the next poll
    return schemas.Status(
        library.count(),
        revision,
        command,
        MAX_UPLOAD_BYTES,
        availability.left_out(),
        library.adding(),
        surveys.progress.copy(),
    )


@router.get("/filters")
async def filters(surveys: TheSurveys) -> schemas.Choices:
    """What the `genre`, `style` and `key` filters can be given."""
    names = sorted(
        (key_name(tonic, minor=minor) for tonic in range(12) for minor in (True, False)), key=camelot
    )
    keys = [schemas.Key(name, camelot_code(name)) for name in names]
    choices, _ = await surveys.answer(
        ("filters",), lambda of: schemas.Choices(of.genres(), of.styles(), keys)
    )
    return choices


@router.get("/tracks")
def tracks(
    library: TheLibrary,
    availability: TheAvailability,
    filters: TheFilters,
    q: Words = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> schemas.Page:
    """The tracks with all the words of `q` in their tags or file name, in order of path and track number."""
    deleted = availability.left_out().deleted_ids
    found, total = library.page(q or "", limit=limit, offset=offset, without=deleted, **filters)
    return schemas.Page(found, offset + limit < total, total)


@router.get("/albums")
async def albums(
    surveys: TheSurveys,
    filters: TheFilters,
    q: Words = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> schemas.Albums:
    """The albums of the tracks with all the words of `q`, in order of title."""
    question = ("albums", q, *filters.values())
    found, _ = await surveys.answer(question, lambda library: library.albums(q or "", **filters))
    return schemas.Albums(found[offset : offset + limit], len(found))


@router.get("/artists")
async def artists(
    surveys: TheSurveys,
    filters: TheFilters,
    q: Words = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> schemas.Artists:
    """The artists and album artists with all the words of `q` in their name, in order of it."""
    question = ("artists", q, *filters.values())
    found, _ = await surveys.answer(question, lambda library: library.artists(q or "", **filters))
    return schemas.Artists(found[offset : offset + limit], len(found))


@router.get("/tracks/{track_id}")
async def track(track: TheTrack) -> Track:
    """One track."""
    return track


@router.get("/tracks/{track_id}/lyrics")
def lyrics(library: TheLibrary, track: TheTrack) -> schemas.Lyrics:
    """Its lines, if it has any."""
    return schemas.Lyrics([schemas.Line(*line) for line in read_lines(library.lyrics(track))])


@router.get("/lyrics")
def search_lyrics(
    library: TheLibrary, availability: TheAvailability, filters: TheFilters, q: Words = None, top: Top = 20
) -> schemas.LyricMatches:
    """The tracks whose lyrics have the words of `q`, a wrong one or two forgiven."""
    left_out = replace(availability.left_out(), pending={})
    return schemas.LyricMatches(library.search_lyrics(q or "", top=top, **filters), left_out)


@router.post("/lookup")
def lookup(library: TheLibrary, ids: schemas.TrackIds) -> schemas.Known:
    """Many tracks at once. An id that the library doesn't have is passed over."""
    known = schemas.Known([], [])
    for found in library.tracks_with_ids(ids.tracks):
        (known.tracks if is_there(found.path) else known.gone).append(found)
    return known
