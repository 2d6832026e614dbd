import os
import socket
import ssl
import stat
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest
from programs import needs

from byear import Library
from byear.demo.files import write_audio
from byear.errors import ByearError, UsageError
from byear.web import tls
from byear.web.server import Server

NOISE = np.random.default_rng(0).normal(0, 0.1, 40_000)


@pytest.fixture
def empty(tmp_path):
    with Library(tmp_path / "library") as library:
        yield library


def connect(server, certificate=None):
    """A client on loopback, which trusts that certificate alone."""
    link = urlsplit(server.links[0])
    trust = ssl.create_default_context(cafile=certificate)
    return httpx.Client(base_url=f"{link.scheme}://127.0.0.1:{link.port}", verify=trust, trust_env=False)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "music.example"},
        {"Host": "localhost.music.example:80"},
        {"Host": "music.example#@localhost"},
        {"Host": ""},
        {"Origin": "http://music.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "127.0.0.2"},
        {"X-Forwarded-Proto": "https"},
        {"Via": "1.1 proxy"},
        {"Sec-Fetch-Site": "same-origin", "Referer": "https://music.example/"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/tracks", headers=headers).status_code == 403


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root can be another account")
def test_another_account_such_as_a_proxys_is_refused_without_a_token(serve, empty):
    url = f"{serve(empty).links[0]}api/status"
    curl = [needs("curl"), "-s", "-o", os.devnull, "-w", "%{http_code}", "--noproxy", "*", url]
    assert [subprocess.check_output(curl, user=user, text=True) for user in (0, 65534)] == ["200", "403"]


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "[::1]:9000", "[::1]"])
def test_loopback_goes_by_any_of_its_names_and_through_a_tunnel(client, host):
    assert client.get("/api/tracks", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_the_page_may_load_nothing_from_elsewhere_and_nobody_may_frame_it(client):
    policy = client.get("/").headers["content-security-policy"]
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


@pytest.mark.parametrize("path", ["/%2e%2e/app.py", "/js/..%2f..%2fapp.py", "/%00", "/" + "a" * 5000])
def test_no_file_outside_the_page_is_served_by_name(client, path):
    assert client.get(path).status_code == 404


@pytest.mark.parametrize("search", ["hum", "identify", "timeline", "similar"])
def test_an_upload_cannot_make_the_decoder_open_a_file_or_an_address(client, music, monkeypatch, search):
    monkeypatch.chdir(music["copy"].parent)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for target in (music["copy"].name, f"http://127.0.0.1:{listener.getsockname()[1]}/a.mp3"):
            concat = f"ffconcat version 1.0\nfile '{target}'\n"
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:30\n#EXTINF:30,\n{target}\n#EXT-X-ENDLIST\n"
            for body in (concat, hls):
                assert "isn't audio" in client.post(f"/api/{search}", content=body).json()["error"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_names_survive_json_and_stay_out_of_headers(serve, empty, tmp_path):
    write_audio(tmp_path / "music" / "a.flac", NOISE, sample_rate=8000)
    path = (tmp_path / "music" / "a.flac").rename(
        tmp_path / "music" / os.fsdecode(b'caf\xe9 "\r\nX-Evil: 1.html')
    )
    path = path.rename(path.with_name(f"{path.name}.flac"))
    empty.add(path.parent, only="identify", workers=1)
    with connect(serve(empty)) as client:
        (track,) = client.get("/api/tracks").json()["tracks"]
        assert track["path"] == str(path)
        audio = client.get(f"/api/tracks/{track['id']}/audio")
        assert audio.content == path.read_bytes()
        assert "x-evil" not in audio.headers
        assert len(client.post("/api/playlist.m3u8", json={"tracks": [track["id"]]}).text.splitlines()) == 3
        path.write_bytes(b"no longer music")
        assert client.get(f"/api/tracks/{track['id']}/wav").status_code == 404
        path.unlink()
        assert client.get(f"/api/tracks/{track['id']}/audio").status_code == 404


def test_beyond_loopback_it_takes_https_and_the_token(serve, empty):
    server = serve(empty, host="0.0.0.0")
    assert all(
        link.startswith("https://") and link.endswith(f"?token={server.token}") for link in server.links
    )
    with connect(server, empty.path / "serve" / "certificate.pem") as client:
        for path in ("/", "/api/status", "/openapi.json", "/js/main.js", "/?token=", "/?token=wröng"):
            assert client.get(path).status_code == 401
        bearer = {"Authorization": f"Bearer {server.token}"}
        assert client.get("/api/status", headers=bearer).status_code == 200
        assert client.get("/api/status", headers=bearer | {"Host": "music.example"}).status_code == 403

        welcome = client.get("/", params={"token": server.token})
        assert welcome.headers["location"] == "/"
        assert {"HttpOnly", "Secure"} <= set(welcome.headers["set-cookie"].split("; "))
        assert client.get("/api/status").status_code == 200
        with pytest.raises(httpx.TransportError):
            client.get(client.base_url.copy_with(scheme="http"))


def test_the_token_and_certificate_last_and_are_private(tmp_path):
    made = [(tls.token(tmp_path), tls.certificate(tmp_path, ["a.local"]).read_bytes()) for _ in "12"]
    assert made[0] == made[1]
    assert tls.token(tmp_path / "other") != made[0][0]
    assert tls.certificate(tmp_path, ["a.local", "127.0.0.2"]).read_bytes() != made[0][1]
    if os.name == "posix":
        assert {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("token", "certificate.pem")} == {
            0o600
        }


def test_your_own_certificate_is_used_and_its_names_are_answered_to(serve, empty, tmp_path):
    own = tls.certificate(tmp_path / "own", ["127.0.0.1", "*.home.example"])
    server = serve(empty, certificate=own)
    with connect(server, own) as client:
        headers = {"Authorization": f"Bearer {server.token}", "Host": "music.home.example"}
        assert client.get("/api/status", headers=headers).status_code == 200


def test_a_bad_certificate_or_a_port_in_use_is_explained(empty, tmp_path, link):
    (tmp_path / "bad.pem").write_text("no certificate")
    with pytest.raises(ByearError, match="certificate can't be used"):
        Server(empty, host="127.0.0.1", port=0, certificate=tmp_path / "bad.pem")
    with pytest.raises(ByearError, match="another --host or --port"):
        Server(empty, host="127.0.0.1", port=urlsplit(link).port)


def test_searching_an_empty_library_says_how_to_add_music(serve, empty):
    with connect(serve(empty)) as client:
        answer = client.post("/api/identify", content=b"anything")
    assert answer.status_code == 409
    assert "byear add" in answer.json()["error"]


def test_the_server_stops_while_a_listener_holds_a_stream_open(library, ids):
    server = Server(library, host="127.0.0.1", port=0)
    running = threading.Thread(target=server.run)
    running.start()
    with (
        connect(server) as client,
        client.stream("GET", f"/api/tracks/{ids['lullaby']}/wav", timeout=60) as sound,
    ):
        server.stop()
        running.join(120)
        assert (sound.status_code, running.is_alive()) == (200, False)


def test_a_browser_without_the_token_gets_a_page_and_anyone_may_ask_for_health(serve, empty):
    with connect(serve(empty, host="0.0.0.0"), empty.path / "serve" / "certificate.pem") as client:
        page = client.get("/", headers={"Accept": "text/html,*/*"})
        assert (page.status_code, page.headers["content-type"]) == (401, "text/html; charset=utf-8")
        assert "Open the whole link that <code>byear serve</code> printed" in page.text
        assert "token" in client.get("/api/status").json()["error"]
        assert client.get("/health", headers={"Host": "byear:8440"}).json() == {"status": "ok"}
        assert client.get("/rest/ping").status_code == client.get("/health/").status_code == 401


@pytest.mark.parametrize("path", ["/byear", ""], ids=["path left on", "path taken off"])
@pytest.mark.parametrize("host", ["music.example", "127.0.0.1"])
def test_behind_a_proxy_it_answers_to_its_url_and_still_asks_for_the_token(serve, empty, path, host):
    server = serve(empty, url="https://Music.example:443/byear/")
    assert server.links == [f"https://music.example/byear/?token={server.token}"]
    headers = {"Host": host, "Origin": "https://music.example"}
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", headers=headers, trust_env=False) as proxy:
        assert proxy.get(f"{path}/api/status").status_code == 401
        welcome = proxy.get(f"{path}/", params={"token": server.token})
        cookie, *attributes = welcome.headers["set-cookie"].split("; ")
        assert (welcome.headers["location"], {"Path=/byear", "Secure"} <= set(attributes)) == (
            "/byear/",
            True,
        )
        proxy.headers["Cookie"] = cookie
        assert proxy.get(f"{path}/api/status").status_code == proxy.get(f"{path}/logo.svg").status_code == 200
        assert proxy.get("/byear").headers["location"] == "/byear/"
        assert proxy.get(f"{path}/api/status", headers={"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize(
    "url",
    [
        "music.example",
        "https://",
        "https://a:x/",
        "https://a/b?c",
        "https://a//b",
        "https://a/b;c",
        "https://*",
    ],
)
def test_a_url_that_cannot_be_served_is_refused(empty, url):
    with pytest.raises(UsageError, match="--url takes"):
        Server(empty, host="127.0.0.1", port=0, url=url)
