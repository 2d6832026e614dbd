"""Runs the commands of docs/players.md against the real programs, on loopback, with the demo's music."""

import os
import re
import shlex
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest
from programs import Mpd, eventually, free_port, needs, running

from byear.web import tls

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are a POSIX shell's")

PAGE = (Path(__file__).parents[2] / "docs/players.md").read_text(encoding="utf-8")
COMMANDS = "".join(re.findall(r"^```shell\n(.*?)^```", PAGE, re.S | re.M)).splitlines()
SUPYSONIC = """
import sys
from supysonic.config import Config
from supysonic.managers.folder import FolderManager
from supysonic.managers.user import UserManager
from supysonic.scanner import Scanner
from supysonic.web import create_application

application = create_application(Config({
    "base": {"database_uri": "sqlite:///supysonic.db"},
    "webapp": {"cache_dir": "cache"},
    "daemon": {"socket": "no-daemon"},
}))
UserManager().add("ana", "s3cret")
FolderManager().add("Music", sys.argv[1])
scanner = Scanner()
scanner.queue_folder("Music")
scanner.run()
application.run("127.0.0.1", int(sys.argv[2]))
"""


def command(words):
    (line,) = [line for line in COMMANDS if words in line]
    return line.partition("  #")[0]


class Shell:
    def __init__(self, home, library, music_folder):
        self.home, self.log = home, home / "log"
        (home / "Music").symlink_to(music_folder)
        (home / "byear").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m byear "$@"\n')
        (home / "byear").chmod(0o755)
        own = {"HOME": home, "BEETSDIR": home, "MPV_HOME": home, "BYEAR_LIBRARY": library.path}
        self.environment = os.environ | {name: str(path) for name, path in own.items()}
        self.environment["PATH"] = f"{home}:{os.environ['PATH']}"

    def run(self, line):
        bash = [needs("bash"), "-o", "pipefail", "-c", line]
        result = subprocess.run(bash, cwd=self.home, env=self.environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    @contextmanager
    def running(self, line, port=None):
        options = {"cwd": self.home, "env": self.environment, "stdout": subprocess.PIPE, "text": True}
        with (
            self.log.open("w") as log,
            running([needs("bash"), "-c", f"exec {line}"], port=port, stderr=log, **options) as process,
        ):
            yield process
        assert process.returncode == 0, self.log.read_text()


@pytest.fixture
def shell(library, music_folder):
    with tempfile.TemporaryDirectory() as home:  # short enough for a socket's path
        yield Shell(Path(home), library, music_folder)


@pytest.fixture
def mpd(shell):
    made = Mpd(shell.home / "mpd", shell.home / "Music")
    shell.environment |= made.environment
    return made


def test_every_command_of_the_page_is_tried_below():
    tried = re.findall(r'command\("(.*?)"\)', Path(__file__).read_text())
    assert {command(words) for words in tried if "*" not in words} == {
        line.partition("  #")[0] for line in COMMANDS
    }


def test_py_opensonic_gets_mixes_and_sound_from_supysonic_through_byear(shell, music_folder, music):
    from libopensonic import Connection, errors

    theirs, ours = free_port(), free_port()
    line = command("--subsonic").replace("localhost:4533", f"127.0.0.1:{theirs}")
    supysonic = [sys.executable, "-c", SUPYSONIC, music_folder, theirs]
    with (
        running(supysonic, port=theirs, cwd=shell.home, stderr=subprocess.DEVNULL),
        shell.running(f"{line} --port {ours} --url http://127.0.0.1:{ours} --verbose", ours),
    ):
        player = Connection("http://127.0.0.1", "ana", "s3cret", port=ours, legacy_auth=True)
        assert [each.name for each in player.get_open_subsonic_extensions()] == ["sonicSimilarity"]
        songs = {Path(song.path).name: song for song in player.search3("", song_count=500).song}
        seed, end = (songs[music[name].name] for name in ("lullaby", "silent-night"))
        for mix in (player.get_similar_songs(seed.id, 4), player.get_similar_songs2(seed.artist_id, 4)):
            assert len({song.title for song in mix}) == 4
        matches = player.get_sonic_similar_tracks(seed.id, 3)
        assert [0 < match.similarity < 1 and match.entry.id != seed.id for match in matches] == [True] * 3
        path = [match.entry for match in player.find_sonic_path(seed.id, end.id, 4)]
        assert (path[0], path[-1], len(path)) == (seed, end, 4)
        player.cleanup()

        intruder = Connection("http://127.0.0.1", "ana", "wrong", port=ours, legacy_auth=True)
        with pytest.raises(errors.CredentialError):
            intruder.get_similar_songs(seed.id)
        intruder.cleanup()

        given = {"u": "ana", "p": "s3cret", "c": "test", "v": "1.16.1", "id": seed.id}
        with httpx.Client(base_url=f"http://127.0.0.1:{ours}/rest", params=given, trust_env=False) as client:
            part = client.get("stream.view", headers={"Range": "bytes=100-199"})
            assert (part.status_code, part.content) == (206, music["lullaby"].read_bytes()[100:200])
            folder = ElementTree.fromstring(client.get("getSimilarSongs", params={"id": seed.parent}).content)
            assert folder.findall("{*}similarSongs/{*}song")
    assert f"Matched {len(songs)} of the Subsonic server's {len(songs)} songs" in shell.log.read_text()
    assert "s3cret" not in shell.log.read_text()


def test_the_radio_plays_in_mpd_and_outlives_its_restart(shell, mpd):
    with ExitStack() as radio:
        with mpd.running():
            radio.enter_context(shell.running(command("byear radio")))
            eventually(lambda: "[playing]" in mpd.mpc("status"))
            assert "Silent Night" in mpd.mpc("playlist").splitlines()[0]
            assert len(set(mpd.queue())) == 4
        eventually(lambda: "MPD has gone" in shell.log.read_text())
        with mpd.running():
            eventually(lambda: shell.log.read_text().count("Following MPD") == 2)
            mpd.mpc("play", 4)
            eventually(lambda: len(mpd.queue()) == 7)
            radio.close()


def test_playlists_are_piped_to_mpd_and_from_it(shell, mpd, music, music_folder):
    with mpd.running():
        shell.run(command("| mpc add"))
        assert mpd.queue()[0] == str(music["lullaby"].relative_to(music_folder))
        mpd.mpc("del", f"3-{len(mpd.queue())}")
        shell.run(command("--without -"))
        more = [line for line in (shell.home / "more.m3u").read_text().splitlines() if line[0] != "#"]
        assert more
        assert not set(more) & set(mpd.queue())


def test_beets_gives_the_seeds(shell, music):
    needs("beet")
    (shell.home / "config.yaml").write_text("import: {copy: no, write: no, autotag: no, singletons: yes}")
    shell.run(f"beet import {shlex.quote(str(music['lullaby']))}")
    shell.run(command("beet ls"))
    titles = [title.text for title in ElementTree.parse(shell.home / "five.xspf").iterfind(".//{*}title")]
    assert ("Lullaby" in titles[0], len(titles)) == (True, 5)


def test_mpv_plays_a_playlist_from_a_pipe(shell):
    needs("mpv")
    (shell.home / "mpv.conf").write_text("ao=null\nvid=no\nlength=0.05\nterm-playing-msg=It plays")
    assert shell.run(command("| mpv")).count("It plays") > 4


def nginx_with(home, server):
    """The command that runs nginx with this `server` block."""
    spools = " ".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (home / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {spools} server {{ {server} }} }}""")
    return [needs("nginx"), "-p", home, "-c", home / "nginx.conf", "-e", "stderr"]


def test_a_bare_nginx_gets_nothing_from_a_server_without_a_token(shell):
    outer, inner = free_port(), free_port()
    nginx = nginx_with(
        shell.home, f"listen 127.0.0.1:{outer}; location / {{ proxy_pass http://127.0.0.1:{inner}; }}"
    )
    with running(nginx, port=outer), shell.running(f"byear serve --port {inner}", inner):
        answer = httpx.get(f"http://127.0.0.1:{outer}/api/tracks", trust_env=False, timeout=300)
    assert (answer.status_code, "--url" in answer.text) == (403, True)


def test_nginx_serves_the_page_by_its_name_and_under_its_path(shell):
    outer, inner = free_port(), free_port()
    certificate = tls.certificate(shell.home, ["music.example"])
    (location,) = re.findall(r"^```nginx\n(.*?)^```", PAGE, re.S | re.M)
    listen = (
        f"listen 127.0.0.1:{outer} ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate};"
    )
    nginx = nginx_with(shell.home, listen + location.replace("8440", str(inner)))
    line = command("--url https").replace("example", f"example:{outer}")
    with running(nginx, port=outer), shell.running(f"{line} --port {inner}", inner) as byear:
        link = httpx.URL(byear.stdout.readline().strip())
        headers = {"Host": link.netloc.decode(), "Origin": f"https://{link.netloc.decode()}"}
        (trust := ssl.create_default_context(cafile=certificate)).check_hostname = False
        link = link.copy_with(host="127.0.0.1")
        with httpx.Client(
            headers=headers, verify=trust, trust_env=False, follow_redirects=True, timeout=300
        ) as web:
            assert (
                web.get(link.join("health")).status_code,
                web.get(link.join("api/tracks")).status_code,
            ) == (200, 401)
            page = web.get(link)
            assert (page.url.raw_path, "<title>byear</title>" in page.text) == (b"/byear/", True)
            for name in re.findall(r'(?:src|href)="([^"#]+)', page.text):
                assert web.get(page.url.join(name)).status_code == 200, name
            track = web.get(link.join("api/tracks?q=lullaby")).json()["tracks"][0]["id"]
            assert (
                web.post(link.join("api/playlist"), json={"seeds": [track]}).json()["tracks"][0]["id"]
                == track
            )
            assert (
                web.get(link.join(f"api/tracks/{track}/audio"), headers={"Range": "bytes=0-9"}).status_code
                == 206
            )
