"""Puts the routes, the page and the guards together."""

import mimetypes
import os
from importlib.metadata import version
from pathlib import Path

import anyio
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from byear.library import Library
from byear.web import audio_routes, library_routes, schemas, search_routes
from byear.web.bodies import BodyLimits
from byear.web.errors import AsciiJson, explain_errors
from byear.web.guard import Access, Guard

_MOST_SEARCHES = 8


def create_app(library: Library, access: Access = Access()) -> FastAPI:  # noqa: B008 (it is frozen)
    """The ASGI application. By default it answers only to the names of loopback."""
    app = FastAPI(
        title="byear",
        summary="Search your own music by sound.",
        version=version("byear"),
        docs_url=None,  # both load their scripts from the internet
        redoc_url=None,
        default_response_class=AsciiJson,
        responses={"4XX": {"model": schemas.Error, "description": "Refused."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.library = library
    app.state.searches = anyio.Semaphore(min(_MOST_SEARCHES, max(2, os.cpu_count() or 1)))
    app.state.slow_searches = anyio.Semaphore(2)
    for routes in (search_routes, library_routes, audio_routes):
        app.include_router(routes.router, prefix="/api")
    explain_errors(app)

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.router.default = StaticFiles(directory=Path(__file__).parent / "static", html=True)

    app.add_middleware(BodyLimits, frozenset(f"/api{path}" for path in search_routes.UPLOAD_PATHS))
    app.add_middleware(Guard, access)
    return app
