"""Finds MPD as its own client `mpc` does."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import mpd

from byear.errors import ByearError, UsageError

Song = dict[str, str]
"""As MPD describes it: "file", "duration", and in the queue "id" and "pos"."""

LOST = (OSError, mpd.ConnectionError, mpd.ProtocolError)
"""What a client raises when MPD isn't there, or goes."""

_PORT = "6600"
_TOO_OLD = "byear needs MPD 0.21 or later."
_PATIENCE_SECONDS = 30
_LONGEST_IDLE_SECONDS = 600  # a machine that lost its power closes no connection


@dataclass(frozen=True)
class Address:
    host: str
    """A name, a socket's path, or an abstract socket's name after an @."""
    port: int
    password: str = field(default="", repr=False)

    @staticmethod
    def from_environment() -> Address:
        """MPD_HOST, which may begin with `password@`, and MPD_PORT; or else MPD's usual socket or port."""
        host, port = os.environ.get("MPD_HOST", ""), os.environ.get("MPD_PORT", "")
        password, _, rest = host.partition("@")
        password, host = (password, rest) if password and "@" in host and host[0] != "/" else ("", host)
        if not (host or port):
            sockets = [
                Path(folder, "mpd/socket") for folder in (os.environ.get("XDG_RUNTIME_DIR"), "/run") if folder
            ]
            host = next((str(path) for path in sockets if path.is_socket()), "")
        if not ((port := port or _PORT).isdecimal() and 0 < int(port) < 1 << 16):
            raise UsageError(f"MPD_PORT must be a port's number, not {port!r}.")
        return Address(host or "localhost", int(port), password)

    def __str__(self) -> str:
        return self.host if self.host[0] in "/@" else f"{self.host} port {self.port}"

    @contextmanager
    def connect(self) -> Iterator[mpd.MPDClient]:
        client = mpd.MPDClient()
        client.timeout, client.idletimeout = _PATIENCE_SECONDS, _LONGEST_IDLE_SECONDS
        client.connect(self.host, self.port)
        try:
            if self.password:
                client.password(self.password)
            yield client
        except mpd.CommandError as error:
            way_out = "A password goes in MPD_HOST, as PASSWORD@HOST." if is_about_login(error) else _TOO_OLD
            raise ByearError(f"MPD at {self} refuses: {error.msg}. {way_out}") from error
        finally:
            client.disconnect()


def is_about_login(error: mpd.CommandError) -> bool:
    return error.errno in (mpd.FailureResponseCode.PASSWORD, mpd.FailureResponseCode.PERMISSION)
