"""Puts the routes, the page and the guards together."""

import mimetypes
import re
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from byear.library import Library
from byear.web import api, schemas
from byear.web.errors import AsciiJson
from byear.web.guard import Access, Guard


def create_app(
    library: Library,
    access: Access = Access(),  # noqa: B008 (it is frozen)
    *,
    subsonic: str | None = None,
) -> FastAPI:
    """The ASGI application. By default it answers only to the names of loopback.

    Given the address of a `subsonic` server, it stands before it at /rest. That server says who gets in.
    """
    app = FastAPI(
        title="byear",
        summary="Search your own music by sound.",
        version=version("byear"),
        docs_url=None,  # both load their scripts from the internet
        redoc_url=None,
        servers=[{"url": access.path}] if access.path else None,
        default_response_class=AsciiJson,
        responses={"4XX": {"model": schemas.Error, "description": "Refused."}},
        generate_unique_id_function=lambda route: route.name,
    )
    api.install(app, library)

    @app.api_route("/health", methods=["GET", "HEAD"], include_in_schema=False)
    def health() -> dict[str, str]:
        library.revision()  # which raises if the catalog can't be read
        return {"status": "ok"}

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.router.default = StaticFiles(directory=Path(__file__).parent / "static", html=True)

    if subsonic:
        from byear.players.subsonic.proxy import SubsonicProxy
        from byear.players.subsonic.upstream import Upstream

        app.add_middleware(SubsonicProxy, library, Upstream(subsonic))
    app.add_middleware(Guard, access, re.compile("/health|/rest/.*" if subsonic else "/health"))
    return app
