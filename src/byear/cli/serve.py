"""`byear serve`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from byear.cli import options
from byear.cli.output import count, say
from byear.errors import ByearError, UsageError

if TYPE_CHECKING:
    from logging import Logger

    from byear.library import Library
    from byear.results import AddReport
    from byear.web.server import Server

_LONGEST_STOP_SECONDS = 8  # Docker and Podman kill after 10
_WATCH_AGAIN_SECONDS = 30


def command(
    folders: Annotated[
        list[Path] | None, Argument(metavar="[FOLDER]...", help="With --watch: add these too.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets your phone in too, over HTTPS and with a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8440,
    open_page: Annotated[bool, Option("--open", help="Open the page in your browser.")] = False,
    watch: Annotated[bool, Option("--watch", help="Add new and changed music as it comes.")] = False,
    subsonic: Annotated[
        str | None,
        Option(
            metavar="URL", help="Stand before this Subsonic server, such as Navidrome, and make its mixes."
        ),
    ] = None,
    url: Annotated[
        str | None,
        Option(
            "--url",
            metavar="URL",
            help="The address that a reverse proxy gives it. HTTPS is left to the proxy.",
        ),
    ] = None,
    certificate: Annotated[
        Path | None, Option(metavar="FILE", help="Your own certificate for HTTPS, as PEM.")
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="Its private key, if that is another file.")
    ] = None,
    no_link: Annotated[
        bool, Option("--no-link", help="Write the link to a file, where standard output goes to a log.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Log every request.")] = False,
    library: options.LibraryOption = None,
) -> None:
    """Start the web app: press, hum, hear the song."""
    import threading
    import webbrowser

    from byear.cli.unattended import unattended

    if folders and not watch:
        raise UsageError("folders go with --watch. To add them once: byear add FOLDER")
    with unattended(verbose=verbose) as log:
        from byear.library import Library
        from byear.web.server import Server

        with Library(library) as opened:
            server = Server(
                opened, host=host, port=port, certificate=certificate, key=key, url=url, subsonic=subsonic
            )
            say(f"Serving {count(opened.count(), 'track')} on port {server.port}. Ctrl-C stops.")
            if no_link:
                say(f"The link to the page is in {server.save_links()}")
            else:
                print(*server.links, sep="\n", flush=True)
            _invite(server, with_code=sys.stderr.isatty() and not no_link)
            if subsonic:
                say(f"In your Subsonic player, give {server.addresses[0]} as the server.")
            if open_page:
                threading.Thread(target=webbrowser.open, args=server.links[:1], daemon=True).start()
            threading.Thread(target=_leave_in_time, args=(server, log), daemon=True).start()
            server.run(*[lambda: _watch(opened, folders or [], server, log)] if watch else [])


def _invite(server: Server, *, with_code: bool) -> None:
    if not server.token:
        say("For your phone: byear serve --host 0.0.0.0")
        return
    if with_code:
        import segno

        segno.make_qr(server.links[0]).terminal(sys.stderr, border=2, compact=True)
    say("Whoever has the link can search and play your music.")
    if server.fingerprint:
        say("byear made its own certificate, so a browser warns (Chrome weekly): choose Advanced, and go on.")
        say(f"Its SHA-256 fingerprint is {server.fingerprint}")


def _watch(library: Library, folders: list[Path], server: Server, log: Logger) -> None:
    """A full disk or a folder that isn't mounted yet may pass, so it tries again."""
    told: set[object] = set()

    def tell(report: AddReport) -> None:
        if report.analysed or report.recognised:
            log.info("Added %s.", count(report.analysed + report.recognised, "file"))
        for failure in (*report.skipped, *report.warnings):
            if failure not in told:
                told.add(failure)
                log.warning("%s: %s", failure.path, failure.reason)

    while not server.stopping.is_set():
        try:
            library.watch(folders, stop=server.stopping, on_report=tell)
        except (ByearError, OSError) as error:
            if str(error) not in told:
                told.add(str(error))
                log.warning("Can't watch for now: %s", error)
        server.stopping.wait(_WATCH_AGAIN_SECONDS)


def _leave_in_time(server: Server, log: Logger) -> None:
    """A search on a thread can't be interrupted, and may take minutes. The library survives any exit."""
    import time

    server.stopping.wait()
    time.sleep(_LONGEST_STOP_SECONDS)
    log.info("Stopped, with work under way.")
    os._exit(0)
