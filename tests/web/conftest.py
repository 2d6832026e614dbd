import threading
from contextlib import ExitStack

import httpx
import pytest

from byear.web.server import Server


def _starter():
    with ExitStack() as stack:

        def start(library, host="127.0.0.1", **options):
            server = Server(library, host=host, port=0, **options)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return server

        yield start


serve = pytest.fixture(_starter, name="serve")
"""Starts a real server for a library, until the test ends."""

serve_for_long = pytest.fixture(_starter, name="serve_for_long", scope="session")


@pytest.fixture(scope="session")
def link(serve_for_long, library):
    """The page of a server of the demo's music."""
    return serve_for_long(library).links[0]


@pytest.fixture(scope="session")
def client(link):
    with httpx.Client(base_url=link, timeout=120, trust_env=False) as opened:
        yield opened


@pytest.fixture(scope="session")
def ids(library, music):
    """Track ids, by the name of the tune."""
    return {name: library.find(path).id for name, path in music.items()}
