"""Routes that go through the whole library."""

from typing import Annotated

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool

from byear.catalog.scan import is_there
from byear.media.path_list import path_list
from byear.search.duplicates import Group
from byear.search.map import MAX_POINTS
from byear.web import schemas
from byear.web.parameters import TheAvailability, TheFilters, TheLibrary, TheSurveys
from byear.web.routing import Router, attachment

router = Router(tags=["The whole library"])

_Known = Annotated[
    int | None,
    Query(ge=1, description="Compare nothing, and give at once up to so many that were found earlier."),
]


@router.get("/duplicates")
async def duplicates(
    surveys: TheSurveys, availability: TheAvailability, filters: TheFilters, known: _Known = None
) -> schemas.Duplicates:
    """The recordings that the library has more than once, whatever their format, volume and tags."""
    question = ("duplicates", *filters.values())
    if known:
        earlier = (surveys.latest(question) or [])[:known]
        return await run_in_threadpool(
            lambda: schemas.Duplicates([*filter(_stands, earlier)], availability.left_out("identify"))
        )
    found = await surveys.answer(
        question, lambda library: library.duplicates(**filters), "identify", long=True
    )
    return schemas.Duplicates(*found)


def _stands(group: Group) -> bool:
    """Nothing may look spare for a file that has gone since."""
    return all(is_there(track.path) for track in group.tracks)


@router.get("/duplicates/spare", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def spare(
    surveys: TheSurveys,
    availability: TheAvailability,
    filters: TheFilters,
    null: Annotated[bool, Query(description="End each path with a NUL, not a line break.")] = False,
) -> Response:
    """The paths of the files that hold nothing which a better file doesn't."""
    paths = [
        path for group in (await duplicates(surveys, availability, filters)).groups for path in group.spare
    ]
    return attachment(path_list(paths, null=null), "spare.txt", "text/plain")


@router.get("/versions")
async def songs(
    library: TheLibrary,
    surveys: TheSurveys,
    availability: TheAvailability,
    filters: TheFilters,
    known: _Known = None,
) -> schemas.Songs:
    """The songs that the library has in more than one version."""
    if known:
        return await run_in_threadpool(
            lambda: schemas.Songs(
                library.songs(compare=False, **filters)[:known], availability.left_out("versions")
            )
        )
    question = ("versions", *filters.values())
    found = await surveys.answer(question, lambda library: library.songs(**filters), "versions", long=True)
    return schemas.Songs(*found)


@router.get("/map")
async def sound_map(
    surveys: TheSurveys,
    filters: TheFilters,
    limit: Annotated[int, Query(ge=1, le=MAX_POINTS, description="A larger library is sampled.")] = 2000,
) -> schemas.Map:
    """The recordings, placed in a square by their sound."""
    question = ("map", limit, *filters.values())
    found = await surveys.answer(
        question, lambda library: library.sound_map(limit=limit, **filters), "similar"
    )
    return schemas.Map(*found)
