"""Bounds request bodies, which live in memory alone and only as long as their request."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 100_000_000
MAX_JSON_BYTES = 1_000_000
MAX_BYTES_AT_ONCE = 400_000_000


class BodyLimits:
    """Refuses a body as soon as it shows to be too large, alone or beside the others under way."""

    def __init__(self, app: ASGIApp, upload_paths: frozenset[str]) -> None:
        self._app, self._upload_paths = app, upload_paths
        self._held = 0  # only the event loop's thread touches it

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = MAX_UPLOAD_BYTES if scope["path"] in self._upload_paths else MAX_JSON_BYTES
        declared = int(Headers(scope=scope).get("content-length", 0))
        size = 0

        def check() -> None:
            if max(declared, size) > limit:
                raise HTTPException(
                    413, f"The body is over the limit of {limit // 10**6} MB. Send a smaller one."
                )
            if size > MAX_JSON_BYTES and self._held > MAX_BYTES_AT_ONCE:
                raise HTTPException(429, "Too many large uploads are under way. Try again in a moment.")

        async def counted() -> Message:
            nonlocal size
            check()
            message = await receive()
            size += len(message.get("body", b""))
            self._held += len(message.get("body", b""))
            check()
            return message

        try:
            await self._app(scope, counted, send)
        finally:
            self._held -= size
