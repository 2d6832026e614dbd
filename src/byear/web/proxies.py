"""Tells a request that a reverse proxy passed on from one that this computer's user made."""

import asyncio
import os
import re
from pathlib import Path

from starlette.requests import Request
from uvicorn.protocols.http.h11_impl import H11Protocol

_ADDED_BY_PROXIES = re.compile("forwarded|via|x-forwarded-.*|x-real-ip")
_SOCKET_TABLES = ("/proc/net/tcp", "/proc/net/tcp6")
_STRANGER = "from another account"


def came_by_proxy(request: Request) -> bool:
    """A proxy need add no header, and may put loopback's own name in `Host`."""
    scope, headers = request.scope, request.headers
    page = f"{scope['scheme']}://{headers.get('host')}/".lower()
    # A browser has byear's own page open, at some other address.
    elsewhere = headers.get("sec-fetch-site") == "same-origin" and not headers.get(
        "referer", page
    ).startswith(page)
    like_plain_nginx = scope["http_version"] == "1.0" and headers.get("connection") == "close"
    return (
        any(map(_ADDED_BY_PROXIES.fullmatch, headers))
        or elsewhere
        or like_plain_nginx
        or _STRANGER in scope.get("state", ())
    )


class NotingStrangers(H11Protocol):
    """Marks a connection that is from neither this user nor root: a system's proxy has its own account."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if (
            self.client
            and self.server
            and (owner := _owner(self.client[1], self.server[1]))
            and owner != os.geteuid()
        ):
            self.app_state = {**self.app_state, _STRANGER: True}


def _owner(port: int, other_end: int | None) -> int | None:
    """The user id of a connected socket on this machine. Only Linux tells: see proc_net(5)."""
    for table in filter(os.path.exists, _SOCKET_TABLES):
        line = rf":{port:04X} \w+:{other_end:04X}(?: +\S+){{4}} +(\d+)"
        if found := re.search(line, Path(table).read_text(encoding="ascii")):
            return int(found[1])
    return None
