"""Puts the HTTP API into an application."""

import anyio
from fastapi import FastAPI

from byear.library import Library
from byear.threads import cores
from byear.web import audio_routes, library_routes, playlist_routes, search_routes, survey_routes
from byear.web.availability import Availability
from byear.web.bodies import BodyLimits
from byear.web.errors import explain_errors
from byear.web.surveys import Surveys

_MOST_SEARCHES = 8
_MOST_SLOW_SEARCHES = 2


def install(app: FastAPI, library: Library) -> None:
    """The routes under /api, what they share, their refusals, and the limits on what they are sent."""
    app.state.library, app.state.availability = library, Availability(library)
    app.state.surveys = Surveys(library, app.state.availability)
    app.state.searches = anyio.Semaphore(min(_MOST_SEARCHES, max(2, cores())))
    app.state.slow_searches = anyio.Semaphore(_MOST_SLOW_SEARCHES)
    for routes in (search_routes, survey_routes, library_routes, playlist_routes, audio_routes):
        app.include_router(routes.router, prefix="/api")
    explain_errors(app)
    app.add_middleware(BodyLimits, frozenset(f"/api{path}" for path in search_routes.UPLOAD_PATHS))
