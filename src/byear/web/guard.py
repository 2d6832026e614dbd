"""Decides who gets an answer, and tells browsers to trust nothing but this server."""

import secrets
from dataclasses import dataclass
from fnmatch import fnmatchcase

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byear.web.errors import refusal

LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "::1"})

_COOKIE_SECONDS = 365 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@dataclass(frozen=True)
class Access:
    """The names by which the server may be called (`*` is a wildcard), and the token to ask for, if any."""

    hosts: frozenset[str] = LOOPBACK_HOSTS
    token: str | None = None


class Guard:
    """Refuses foreign Host headers (DNS rebinding), other sites' requests, and callers without the token."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        stop = self._check(Request(scope)) if scope["type"] == "http" else None
        await (stop or self._app)(scope, receive, send_with_headers)

    def _check(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        name, _, port = host.rpartition(":")
        name, port = (name, port) if port.isdecimal() else (host, "")
        if not any(fnmatchcase(name.strip("[]"), known) for known in self._access.hosts):
            return refusal(
                403, "The Host header names another server. Use the link that `byear serve` printed."
            )

        own = f"{request.scope['scheme']}://{host}"
        foreign = request.headers.get("origin", own).lower() != own
        if foreign or (path != "/" and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return refusal(403, "The request's Origin is another site. Only byear's own page may call it.")

        if self._access.token is None:
            return None
        # Cookies ignore the port, so the name keeps two servers on one machine apart.
        cookie = f"__Host-byear{port}"
        if path == "/" and self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self._access.token, _COOKIE_SECONDS, secure=True, httponly=True)
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            return None
        message = "The token is missing or wrong. Open the whole link that `byear serve` printed."
        return refusal(401, message, {"WWW-Authenticate": "Bearer"})

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), str(self._access.token).encode())
