"""Decides who gets an answer, and tells browsers to trust nothing but this server."""

import html
import logging
import re
import secrets
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byear.errors import UsageError
from byear.web.errors import refusal
from byear.web.proxies import came_by_proxy

LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "::1"})

_COOKIE_SECONDS = 365 * 24 * 3600
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_REFUSAL_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>byear</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<h1>byear can’t let you in</h1>
<p>{message}</p>
"""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PublicUrl:
    """Where browsers find the page, when a reverse proxy or a container stands between."""

    origin: str
    host: str
    path: str
    """Without a final slash, so "" at the root."""

    @staticmethod
    def parse(text: str) -> PublicUrl:
        try:
            url = urlsplit(text)
            host, port = (url.hostname or "").encode("idna").decode(), url.port
            plain = not (url.query or url.fragment or url.username) and url.scheme in _DEFAULT_PORTS
        except ValueError:
            plain = False
        if not (
            plain and re.fullmatch(r"[\w.:-]+", host) and re.fullmatch(r"(/\w[\w.~-]*)*/?", url.path, re.A)
        ):
            raise UsageError(f"--url takes an address such as https://music.example/byear, not {text!r}.")
        place = with_port(host, None if port == _DEFAULT_PORTS[url.scheme] else port)
        return PublicUrl(f"{url.scheme}://{place}", host, url.path.rstrip("/"))


@dataclass(frozen=True)
class Access:
    """The names by which the server may be called (`*` is a wildcard), and the token to ask for, if any."""

    hosts: frozenset[str] = LOOPBACK_HOSTS
    token: str | None = None
    public: PublicUrl | None = None

    @property
    def path(self) -> str:
        return self.public.path if self.public else ""


def with_port(host: str, port: int | None) -> str:
    """As a URL has them."""
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


class Guard:
    """Refuses foreign Host headers (DNS rebinding), other sites' requests, and callers without the token.

    Paths that match `unguarded` are for anyone. The application sees every path without the public URL's own,
    whether or not the proxy has taken that off.
    """

    def __init__(self, app: ASGIApp, access: Access, unguarded: re.Pattern[str]) -> None:
        self._app, self._access, self._unguarded = app, access, unguarded

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if f"{scope['path']}/".startswith(f"{self._access.path}/"):
            scope = {**scope, "path": scope["path"].removeprefix(self._access.path)}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                _log_request(scope, message["status"])
            await send(message)

        stop = None if self._unguarded.fullmatch(scope["path"]) else self._check(Request(scope))
        await (stop or self._app)(scope, receive, send_with_headers)

    def _check(self, request: Request) -> Response | None:
        host, path, public = (
            request.headers.get("host", "").lower(),
            request.scope["path"],
            self._access.public,
        )
        name, _, port = host.rpartition(":")
        name, port = (name, port) if port.isdecimal() else (host, "")
        if not any(fnmatchcase(name.strip("[]"), known) for known in self._access.hosts):
            way_out = "Use the link that `byear serve` printed, or give it this address as --url."
            return _refuse(request, 403, f"The Host header names another server. {way_out}")

        own = f"{request.scope['scheme']}://{host}"
        foreign = request.headers.get("origin", own).lower() not in (own, public and public.origin)
        is_page = path in ("", "/")
        if foreign or (not is_page and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return _refuse(
                request, 403, "The request's Origin is another site. Only byear's own page may call it."
            )

        if self._access.token is None:
            message = (
                "This came by a proxy or another account, so it needs a token: give `byear serve` --url."
            )
            return _refuse(request, 403, message) if came_by_proxy(request) else None
        to_page = RedirectResponse(f"{self._access.path}/", 303)
        secure = (public.origin if public else own).startswith("https:")
        # Cookies ignore the port, so the name keeps two servers on one machine apart.
        cookie = f"{'__Secure-' if self._access.path else '__Host-'}byear{port}" if secure else f"byear{port}"
        if is_page and self._is_token(request.query_params.get("token", "")):
            within = self._access.path or "/"
            to_page.set_cookie(
                cookie, self._access.token, _COOKIE_SECONDS, path=within, secure=secure, httponly=True
            )
            return to_page
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            return None if path else to_page  # the page's URLs are relative, so its own must end in a slash
        message = "The token is missing or wrong. Open the whole link that `byear serve` printed."
        return _refuse(request, 401, message, {"WWW-Authenticate": "Bearer"})

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), str(self._access.token).encode())


def _refuse(request: Request, status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """A page for a browser that was sent here, and JSON for a program."""
    if "text/html" not in request.headers.get("accept", ""):
        return refusal(status, message, headers)
    marked = re.sub("`(.*?)`", r"<code>\1</code>", html.escape(message))
    return HTMLResponse(_REFUSAL_PAGE.format(message=marked), status, headers)


def _log_request(scope: Scope, status: int) -> None:
    """Never the query, which is where tokens and passwords are."""
    level = logging.INFO if status in (401, 403) or status >= 500 else logging.DEBUG
    path = quote(re.split("[?&;=]", scope["path"])[0][:200], errors="replace")
    _log.log(level, "%s %s %s: %d", (scope.get("client") or ["-"])[0], scope["method"], path, status)
