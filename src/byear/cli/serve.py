"""`byear serve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from byear.cli import options
from byear.cli.output import count, say

if TYPE_CHECKING:
    from byear.web.server import Server


def command(
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets your phone in too, over HTTPS and with a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8440,
    open_page: Annotated[bool, Option("--open", help="Open the page in your browser.")] = False,
    certificate: Annotated[
        Path | None, Option(metavar="FILE", help="Your own certificate for HTTPS, as PEM.")
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="Its private key, if that is another file.")
    ] = None,
    library: options.LibraryOption = None,
) -> None:
    """Start the web app: press, hum, hear the song."""
    import threading
    import webbrowser

    from byear.library import Library
    from byear.web.server import Server

    with Library(library) as opened:
        server = Server(opened, host=host, port=port, certificate=certificate, key=key)
        say(f"Serving {count(opened.count(), 'track')}. Ctrl-C stops.")
        print(server.links[0], flush=True)
        if server.token:
            _invite(server)
        else:
            say("For your phone: byear serve --host 0.0.0.0")
        if open_page:
            threading.Thread(target=webbrowser.open, args=server.links[:1], daemon=True).start()
        server.run()


def _invite(server: "Server") -> None:
    import segno

    segno.make_qr(server.links[0]).terminal(sys.stderr, border=2, compact=True)
    for link in server.links[1:]:
        say(f"Also at {link}")
    say("Whoever has the link can search and play your music.")
    if server.fingerprint:
        say("byear made its own certificate, so a browser warns once: choose Advanced, and go on.")
        say(f"Its SHA-256 fingerprint is {server.fingerprint}")
