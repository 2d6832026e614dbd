import os
import signal
import subprocess
import sys

import httpx
import pytest

# A shell starts its background jobs, this test run perhaps among them, deaf to Ctrl-C.
BYEAR = "import signal as s, byear.cli as c; s.signal(s.SIGINT, s.default_int_handler); c.main()"


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C as a signal")
@pytest.mark.parametrize("arguments", [[], ["--host", "0.0.0.0"]], ids=["loopback", "network"])
def test_serve_prints_its_link_answers_there_and_stops_quietly(tmp_path, arguments):
    command = [sys.executable, "-c", BYEAR, "serve", "--port", "0", "--library", tmp_path, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as server:
        try:
            link = httpx.URL(server.stdout.readline().strip())
            page = httpx.get(
                link.copy_with(host="127.0.0.1"),
                verify=False,
                trust_env=False,
                follow_redirects=True,
                timeout=60,
            )
        finally:
            server.send_signal(signal.SIGINT)
        messages = server.stderr.read()
    assert "<title>byear</title>" in page.text
    assert server.returncode == 0
    assert "Traceback" not in messages
    if arguments:
        assert (link.scheme, "token" in link.params, "▀" in messages) == ("https", True, True)
    else:
        assert (link.scheme, link.host) == ("http", "127.0.0.1")
