"""JSON as the API writes it, and every failure as `{"error": "a sentence"}` with a fitting status."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from byear.errors import ByearError, LibraryError


class AsciiJson(JSONResponse):
    """Escapes all that isn't ASCII, so that file names which aren't UTF-8 come through as in `--json`."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> AsciiJson:
    return AsciiJson({"error": message[:1].upper() + message[1:]}, status, headers)


def explain_errors(app: FastAPI) -> None:
    """Install the handlers."""

    @app.exception_handler(ByearError)
    async def ours(_: Request, error: ByearError) -> AsciiJson:
        return refusal(409 if isinstance(error, LibraryError) else 422, str(error))

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> AsciiJson:
        return refusal(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> AsciiJson:
        first = error.errors()[0]
        return refusal(422, f"Bad {' '.join(map(str, first['loc']))}: {first['msg']}.")

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, error: ClientDisconnect) -> AsciiJson:
        return refusal(400, "The request was cut short.")
