"""The user's Subsonic server. Every request goes to its one address, by the credentials of some call."""

import asyncio
import json
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx

from byear.errors import UsageError
from byear.players.subsonic.protocol import (
    FORM,
    GENERIC,
    NOT_AUTHORISED,
    WRONG_CREDENTIALS,
    Call,
    Fields,
    ServerError,
    SubsonicError,
)

PATIENCE_SECONDS = 15.0
"""How long the server may take to begin an answer. Players give up after 20 s or more."""

_STALLED_STREAM_SECONDS = 120
_CREDENTIALS = frozenset({"u", "p", "t", "s", "apiKey", "jwt", "v", "c"})
_PASSED_ON = frozenset({
    b"accept", b"accept-encoding", b"accept-language", b"access-control-request-headers",
    b"access-control-request-method", b"content-type", b"if-match", b"if-modified-since", b"if-none-match",
    b"if-range", b"if-unmodified-since", b"origin", b"range", b"user-agent",
})  # fmt: skip
"""No others: a server may believe a Remote-User header from byear's address, and cookies are byear's own."""
_REFUSALS = {401: WRONG_CREDENTIALS, 403: NOT_AUTHORISED, 429: GENERIC}

_log = logging.getLogger(__name__)


class Upstream:
    """It uses httpx's bare transport, which keeps no cookies, follows no redirects, and logs no URLs."""

    def __init__(self, address: str) -> None:
        try:
            url = httpx.URL(address if "://" in address else f"http://{address}")
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
            raise UsageError(
                "--subsonic takes the server's address alone, such as http://localhost:4533. "
                "Each player brings its own name and password."
            )
        self.address = str(url.copy_with(fragment=None)).rstrip("/").removesuffix("/rest")
        self._transport = httpx.AsyncHTTPTransport(
            verify=ssl.create_default_context(),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=16),
        )

    async def close(self) -> None:
        await self._transport.aclose()

    async def relay(self, call: Call) -> httpx.Response:
        """The server's own response to a call, with its body yet to be read. The caller closes it."""
        async with self._patiently():
            return await self._send(call, call.verb, call.endpoint, call.query, call.body, call.headers.raw)

    async def ask(self, call: Call, method: str, **parameters: str | int) -> Fields:
        """The answer to another method, for the same user. Credentials that came in a form go in one."""
        query, form = (
            [pair for pair in pairs if pair[0] in _CREDENTIALS] for pairs in (call.in_query, call.in_form)
        )
        own = [("f", "json"), *parameters.items()]
        headers = [(b"user-agent", call.headers.get("user-agent", "byear").encode("latin-1"))]
        if form:
            verb, in_query, in_form = "POST", urlencode(query), urlencode(form + own)
            headers.append((b"content-type", FORM.encode()))
        else:
            verb, in_query, in_form = "GET", urlencode(query + own), ""
        async with self._patiently():
            response = await self._send(
                call, verb, f"{method}.view", in_query.encode(), in_form.encode(), headers
            )
            content = await response.aread()
        try:
            answer = dict(json.loads(content)["subsonic-response"])
        except ValueError, KeyError, TypeError:
            if response.is_error:
                raise SubsonicError(GENERIC, f"The music server has no {method}.") from None
            raise self._failure("doesn't answer as a Subsonic server does") from None
        if answer.get("status") != "ok":
            error = answer.get("error") or {}
            raise SubsonicError(int(error.get("code", GENERIC)), str(error.get("message", "")))
        return answer

    async def ask_if_there(self, call: Call, method: str, **parameters: str | int) -> Fields:
        """As `ask`, but empty where the server lacks the method or the item, or keeps it from this user."""
        try:
            return await self.ask(call, method, **parameters)
        except SubsonicError as error:
            if isinstance(error, ServerError) or error.is_about_login:
                raise
            return {}

    async def _send(
        self,
        call: Call,
        verb: str,
        endpoint: str,
        query: bytes,
        body: bytes,
        headers: list[tuple[bytes, bytes]],
    ) -> httpx.Response:
        passed = [header for header in headers if header[0] in _PASSED_ON]
        if call.basic_login:
            passed.append((b"authorization", call.basic_login.encode("latin-1")))
        request = httpx.Request(
            verb,
            httpx.URL(f"{self.address}/rest/{endpoint}", query=query or None),
            headers=passed,
            content=body,
            extensions={"timeout": {"read": _STALLED_STREAM_SECONDS}},
        )
        response = await self._transport.handle_async_request(request)
        status = response.status_code
        if response.is_redirect and status != httpx.codes.NOT_MODIFIED:
            await response.aclose()
            raise self._failure("redirects elsewhere. Give `byear serve --subsonic` its final address")
        is_subsonic = any(kind in response.headers.get("content-type", "") for kind in ("/xml", "/json"))
        if not is_subsonic and (status in _REFUSALS or status > httpx.codes.NOT_IMPLEMENTED or status == 500):
            await response.aclose()
            raise self._failure(f"answers with HTTP status {status}", _REFUSALS.get(status, GENERIC))
        return response

    @asynccontextmanager
    async def _patiently(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                yield
        except TimeoutError:
            raise self._failure(f"gave no answer in {PATIENCE_SECONDS:g} s") from None
        except httpx.ConnectError as error:
            raise self._failure(f"can't be reached ({error})") from None
        except httpx.RequestError:  # whose message may quote the request
            raise self._failure("broke off its answer") from None
        except httpx.InvalidURL:
            raise SubsonicError(GENERIC, "The request's address can't be passed on.") from None

    def _failure(self, cause: str, code: int = GENERIC) -> ServerError:
        _log.warning("%s %s.", self.address, cause)
        return ServerError(code, f"The music server behind byear {cause}.")
