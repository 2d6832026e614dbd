"""Binds the address, and sets up the protection that it calls for."""

import ipaddress
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import uvicorn

from byear.arrays import NOTE
from byear.errors import ByearError, UsageError
from byear.library import Library
from byear.media import synth
from byear.web import identity
from byear.web.app import create_app
from byear.web.guard import LOOPBACK_HOSTS, Access

_FOLDER = "serve"


class _Uvicorn(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first: a browser that is playing a track would keep its connection for minutes."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


class Server:
    """The web app on one address. It takes connections from the moment it is made; `run` answers them.

    On loopback it speaks plain HTTP to this machine alone. Anywhere else, or given a certificate, it
    speaks HTTPS and asks for a token. Port 0 takes any free port.
    """

    def __init__(
        self,
        library: Library,
        *,
        host: str,
        port: int,
        certificate: Path | None = None,
        key: Path | None = None,
    ) -> None:
        if key and not certificate:
            raise UsageError("A key goes with a certificate: give --certificate too.")
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        names = [*identity.own_addresses(), "localhost"] if bound.is_unspecified else [host.lower()]
        access = Access(LOOPBACK_HOSTS | {address, *names})

        self.fingerprint: str | None = None
        """That of the certificate, where byear made it and browsers will therefore warn of it."""
        try:
            if certificate or not bound.is_loopback:
                hosts = access.hosts | identity.own_names()
                if certificate:
                    certified = identity.names_in(identity.read_certificate(certificate))
                    hosts |= certified
                    names = (
                        sorted(name for name in certified if bound.is_unspecified and "*" not in name)
                        or names
                    )
                else:
                    certificate = identity.certificate(library.path / _FOLDER, hosts)
                    self.fingerprint = identity.fingerprint(identity.read_certificate(certificate))
                access = Access(hosts, identity.token(library.path / _FOLDER))
            config = uvicorn.Config(
                create_app(library, access),
                ssl_certfile=certificate,
                ssl_keyfile=key,
                log_level="error",
                proxy_headers=False,
                server_header=False,
                ws="none",
                timeout_keep_alive=30,
            )
            config.load()
        except (OSError, ValueError) as error:
            self._socket.close()
            raise ByearError(
                f"The certificate can't be used ({error}). It and its key must be a pair, in PEM."
            ) from error
        self._server, self._library = _Uvicorn(config), library

        self.token = access.token
        scheme, query = ("https", f"?token={self.token}") if self.token else ("http", "")
        self.links = [f"{scheme}://{f'[{name}]' if ':' in name else name}:{port}/{query}" for name in names]
        """Where to open the page, the likeliest to work from another device first."""

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        with ThreadPoolExecutor(1) as background, self._socket, suppress(KeyboardInterrupt):
            background.submit(_warm_up, self._library)
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._server.should_exit = True


def _warm_up(library: Library) -> None:
    """Search for a made-up tune, so that the first real one waits for no model, index or compiler."""
    tune = np.array([(n / 2, n / 2 + 0.4, 0, 55 + n * 5 % 9, 100, 73) for n in range(12)], NOTE)
    samples = synth.render(tune, sample_rate=16000)
    for search in (library.hum, library.identify):
        with suppress(ByearError):
            search(samples, sample_rate=16000)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::", backlog=512)
    except (OSError, ValueError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise ByearError(
            f"Can't listen on {host} port {port}: {cause}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
