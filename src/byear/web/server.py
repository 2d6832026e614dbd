"""Binds the address, and sets up the protection that it calls for."""

import ipaddress
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import uvicorn

from byear.arrays import NOTE
from byear.errors import ByearError, UsageError
from byear.library import Library
from byear.media import synth
from byear.web import tls
from byear.web.app import create_app
from byear.web.guard import LOOPBACK_HOSTS, Access, PublicUrl, with_port
from byear.web.proxies import NotingStrangers

_FOLDER = "serve"
_LAST_REQUESTS_SECONDS = 3


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: threading.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first: a browser that is playing a track would keep its connection for minutes."""
        self._stopping.set()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


class Server:
    """The web app on one address. It takes connections from the moment it is made; `run` answers them.

    On loopback it speaks plain HTTP to this machine alone. Anywhere else, or given a certificate, it
    speaks HTTPS and asks for a token. Given the `url` by which a reverse proxy offers it, it asks for the
    token and leaves HTTPS to the proxy. Port 0 takes any free port. `subsonic` is a server to stand before.
    """

    def __init__(
        self,
        library: Library,
        *,
        host: str,
        port: int,
        certificate: Path | None = None,
        key: Path | None = None,
        url: str | None = None,
        subsonic: str | None = None,
    ) -> None:
        if key and not certificate:
            raise UsageError("A key goes with a certificate: give --certificate too.")
        public = PublicUrl.parse(url) if url else None
        self._library, self._folder = library, library.path / _FOLDER
        self.stopping = threading.Event()
        """Set once it begins to stop."""
        self.fingerprint: str | None = None
        """That of the certificate, where byear made it and browsers will therefore warn of it."""
        self._socket = _listen(host, port)
        try:
            address, self.port = self._socket.getsockname()[:2]
            bound = ipaddress.ip_address(address)
            names = [*tls.own_addresses(), "localhost"] if bound.is_unspecified else [host.lower()]
            hosts = LOOPBACK_HOSTS | {address, *names}
            self.token: str | None = None
            if public or certificate or not bound.is_loopback:
                hosts |= tls.own_names() | ({public.host} if public else set())
                self.token = tls.token(self._folder)
            if certificate:
                with _blaming_the_certificate():
                    certified = tls.names_in(tls.read_certificate(certificate))
                hosts |= certified
                names = (
                    sorted(name for name in certified if bound.is_unspecified and "*" not in name) or names
                )
            elif self.token and not public:
                certificate = tls.certificate(self._folder, hosts)
                self.fingerprint = tls.fingerprint(tls.read_certificate(certificate))
            config = uvicorn.Config(
                create_app(library, Access(hosts, self.token, public), subsonic=subsonic),
                ssl_certfile=certificate,
                ssl_keyfile=key,
                log_config=None,
                log_level="error",  # its access log would have tokens and passwords in it
                proxy_headers=False,
                server_header=False,
                http="auto" if self.token else NotingStrangers,
                ws="none",
                timeout_keep_alive=30,
                timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
            )
            with _blaming_the_certificate():
                config.load()
        except BaseException:
            self._socket.close()
            raise
        self._server = _Uvicorn(config, self.stopping)

        scheme = "https" if certificate else "http"
        self.addresses = [f"{scheme}://{with_port(name, self.port)}" for name in names]
        """Where it is found, the likeliest to work from another device first."""
        if public:
            self.addresses = [public.origin + public.path]
        self.links = [
            f"{address}/?token={self.token}" if self.token else f"{address}/" for address in self.addresses
        ]
        """Those of the page, with the token."""

    def save_links(self) -> Path:
        """Writes the links to a file that only this user can read."""
        tls.write_private(path := self._folder / "link", "".join(f"{link}\n" for link in self.links).encode())
        return path

    def run(self, *beside: Callable[[], None]) -> None:
        """Serve until Ctrl-C or `stop`. What runs `beside`, each on a thread, must return on `stopping`."""
        threads = [threading.Thread(target=task) for task in (self._warm_up, *beside)]
        for thread in threads:
            thread.start()
        try:
            with self._socket, suppress(KeyboardInterrupt):
                self._server.run([self._socket])
        finally:
            self.stopping.set()
            for thread in threads:
                thread.join()

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._server.should_exit = True

    def _warm_up(self) -> None:
        """Search for a made-up tune, so that the first real one waits for no model, index or compiler."""
        tune = np.array([(n / 2, n / 2 + 0.4, 0, 55 + n * 5 % 9, 100, 73) for n in range(12)], NOTE)
        samples = synth.render(tune, sample_rate=16000)
        for search in (self._library.hum, self._library.identify, partial(self._library.playlist, tracks=3)):
            if not self.stopping.is_set():
                with suppress(ByearError):
                    search(samples, sample_rate=16000)
        # Albums are gathered from all over the catalog, which is slow until the system has it in memory.
        # On a connection of its own, that holds up no request.
        if not self.stopping.is_set():
            with suppress(ByearError), Library(self._library.path) as own:
                own.albums()


@contextmanager
def _blaming_the_certificate() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise ByearError(
            f"The certificate can't be used ({error}). It and its key must be a pair, in PEM."
        ) from error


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
