"""byear before a stand-in for Navidrome. test_manual.py has it before a real Supysonic."""

import json
import logging
import socket
import threading
from collections import Counter
from contextlib import ExitStack, closing
from xml.etree import ElementTree

import httpx
import pytest
from circle import Circle
from programs import eventually, free_port
from stand_in import PASSWORDS, SOUND, StandIn, song_of

from byear.errors import UsageError
from byear.media.description import Span
from byear.players.subsonic import upstream
from byear.web.server import Server

XML = {"": "http://subsonic.org/restapi"}


class Player:
    """A client of byear, before a stand-in whose songs' ids are their angles."""

    def __init__(self, circle, stand_in, server):
        self.circle, self.stand_in, self.server = circle, stand_in, server
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False, timeout=60)

    def get(self, method, user="ana", headers=None, **given):
        return self.http.get(f"/rest/{method}", params=login(user) | given, headers=headers)

    def ask(self, method, user="ana", **given):
        return self.get(method, user, f="json", **given).raise_for_status().json()["subsonic-response"]

    def mix(self, seed, user="ana", count=4):
        songs = self.ask("getSimilarSongs2", user, id=seed, count=count)["similarSongs2"]["song"]
        return sorted(int(song["id"]) for song in songs)

    def offer(self, degrees, **tags):
        track = self.circle.library.find(self.circle.put(degrees, **tags))
        self.stand_in.songs[str(degrees)] = song_of(track, str(degrees))


def login(user):
    return {"u": user, "p": PASSWORDS[user], "v": "1.16.1", "c": "test"}


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(Server, "_warm_up", lambda _: None)
    with ExitStack() as stack:

        def start(address=None, **options):
            circle = stack.enter_context(closing(Circle(tmp_path)))
            stand_in = stack.enter_context(StandIn())
            server = Server(
                circle.library, host="127.0.0.1", port=0, subsonic=address or stand_in.url, **options
            )
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            player = Player(circle, stand_in, server)
            stack.enter_context(player.http)
            for degrees in range(-100, 101, 10):
                player.offer(degrees, **dict.fromkeys(("title", "artist", "album"), f"No. {degrees % 360}"))
            return player

        yield start


@pytest.fixture
def player(start):
    return start()


@pytest.mark.parametrize("verb", ["GET", "POST"])
@pytest.mark.parametrize("suffix", ["", ".view"])
def test_similar_songs_come_in_json_and_xml_by_get_and_post(player, verb, suffix):
    def ask(method, **given):
        given = {"params" if verb == "GET" else "data": login("ana") | {"id": "0", "count": 2} | given}
        return player.http.request(verb, f"/rest/{method}{suffix}", **given)

    for method, name in {"getSimilarSongs": "similarSongs", "getSimilarSongs2": "similarSongs2"}.items():
        answer = ask(method, f="json").json()["subsonic-response"]
        assert (answer["status"], answer["type"]) == ("ok", "navidrome")
        assert sorted(answer[name]["song"], key=str) == [player.stand_in.songs[id_] for id_ in ("-10", "10")]
        songs = ElementTree.fromstring(ask(method).content).findall(f"{name}/song", XML)
        assert {(song.get("id"), song.get("isDir")) for song in songs} == {("-10", "false"), ("10", "false")}
        assert (songs[0].find("genres", XML).get("name"), songs[0].find("moods", XML).text) == (
            "Folk",
            "calm",
        )
    assert verb == "GET" or not any("s3cret" in path for _, path, _ in player.stand_in.requests)


def test_a_file_with_a_cue_sheet_is_a_seed_and_its_tracks_are_songs_where_the_server_splits_it(player):
    album = {"artist": ("Ana",), "album": ("A Day",)}
    spans = (Span(0, 100, album | {"title": ("Dawn",)}), Span(100, None, album | {"title": ("Dusk",)}))
    path = player.circle.put(115, spans=spans)
    dawn, dusk = player.circle.library.tracks(under=path)
    player.stand_in.songs["115"] = song_of(dawn, "115") | {"title": "CDImage", "duration": 200}
    assert player.mix("115", count=2) == [90, 100]
    assert player.mix("100", count=2) == [80, 90]  # a whole album is no song for a mix

    del player.stand_in.songs["115"]
    player.stand_in.songs |= {"116": song_of(dawn, "116"), "117": song_of(dusk, "117")}
    assert player.mix("116", count=2) == [100, 117]


def test_a_jsonp_callback_is_a_name_and_never_a_script(player):
    assert player.get("getSimilarSongs", id="0", f="jsonp", callback="a.b").text.startswith('a.b({"subsonic')
    assert "alert" not in player.get("getSimilarSongs", id="0", f="jsonp", callback="alert(1)//").text


def test_sonic_matches_are_entries_with_a_falling_similarity(player):
    matches = player.ask("getSonicSimilarTracks", id="100", count=3)["sonicMatch"]
    assert [match["entry"]["id"] for match in matches] == ["90", "80", "70"]
    assert 1 > matches[0]["similarity"] > matches[1]["similarity"] > matches[2]["similarity"] > 0
    root = ElementTree.fromstring(player.get("getSonicSimilarTracks", id="100").content)
    assert len(root.findall("sonicMatch[@similarity]/entry[@id]", XML)) == 10


def test_a_sonic_path_leads_from_one_song_to_the_other(player):
    def path(end, count):
        return player.ask("findSonicPath", startSongId="-40", endSongId=end, count=count)["sonicMatch"]

    assert [int(match["entry"]["id"]) for match in path("40", 9)] == list(range(-40, 41, 10))
    assert path("40", 5)[0]["similarity"] == 1
    assert [match["entry"]["id"] for match in path("40", 1) + path("-40", 9)] == ["-40", "40", "-40"]


def test_the_extension_is_announced_beside_the_servers_own_with_no_login(player):
    answer = player.http.get("/rest/getOpenSubsonicExtensions?f=json").json()["subsonic-response"]
    assert [each["name"] for each in answer["openSubsonicExtensions"]] == ["formPost", "sonicSimilarity"]
    root = ElementTree.fromstring(player.get("getOpenSubsonicExtensions.view").content)
    assert root.find("openSubsonicExtensions[@name='sonicSimilarity']/versions", XML).text == "1"


@pytest.mark.parametrize("seed", ["artist No. 50", "album No. 50"])
def test_an_artist_or_an_album_is_a_seed(player, seed):
    assert player.mix(seed, count=3) == [40, 50, 60]


def test_a_mix_has_no_song_twice_and_no_flood_from_one_artist(player):
    for degrees in range(1, 9):
        player.offer(degrees, artist="Prolific", title=f"Take {degrees}", album=f"Take {degrees}")
    player.offer(9, artist="No. 0", title="No. 0 (Remastered)")
    artists = Counter(player.stand_in.songs[str(degrees)]["artist"] for degrees in player.mix("0", count=8))
    assert (artists.total(), artists["Prolific"], artists["No. 0"]) == (8, 2, 0)


def test_each_user_gets_only_what_the_server_shows_them(player):
    player.stand_in.hidden["kid"] = {"10", "-20"}
    assert player.mix("0") == [-20, -10, 10, 20]
    assert player.mix("0", "kid") == [-30, -10, 20, 30]
    assert player.mix("0") == [-20, -10, 10, 20]
    player.stand_in.hidden["ana"] = {"10", "-10"}  # which no scan tells of
    assert player.mix("0") == [-30, -20, 20, 30]
    assert player.ask("getSonicSimilarTracks", "kid", id="10")["error"]["code"] == 70


@pytest.mark.parametrize("method", ["getSimilarSongs", "getSonicSimilarTracks", "findSonicPath", "getSong"])
def test_a_wrong_password_gets_the_servers_refusal_even_after_a_right_one(player, method):
    player.mix("0")
    answer = player.ask(method, p="wrong", id="0", startSongId="0", endSongId="10")
    assert answer["error"] == {"code": 40, "message": "Wrong username or password"}


@pytest.mark.parametrize("searches", [True, False], ids=["by search", "by album"])
def test_a_library_is_paged_through_and_what_did_not_match_is_reported(player, caplog, searches):
    player.stand_in.page, player.stand_in.searches = 4, searches
    player.stand_in.songs["new"] = player.stand_in.songs["0"] | {
        "id": "new",
        "title": "New",
        "path": "A/New.mp3",
    }
    with caplog.at_level(logging.INFO):
        assert player.mix("100", count=2) == [80, 90]
    assert "Matched 21 of the Subsonic server's 22 songs" in caplog.text
    assert (player.circle.library.path / "serve/unmatched.txt").read_text() == "A/New.mp3\n"
    assert player.ask("getSimilarSongs", id="new")["similarSongs"]["song"] == [{"id": "the server's own"}]
    assert player.ask("getSonicSimilarTracks", id="new")["error"]["code"] == 70


def test_rescans_on_either_side_are_followed(player):
    assert player.mix("0", count=2) == [-10, 10]
    player.offer(1, title="New")
    new = player.stand_in.songs.pop("1")
    assert player.mix("0", count=2) == [-10, 10]
    player.stand_in.songs["1"] = new
    player.stand_in.scans += 1
    assert player.mix("0", count=1) == [1]
    player.stand_in.songs = {
        f"{key}000": song | {"id": f"{key}000"} for key, song in player.stand_in.songs.items()
    }
    assert player.mix("0000", count=1) == [1000]


@pytest.mark.parametrize(("given", "code"), [({}, 10), ({"id": "0", "count": "many"}, 0)])
def test_bad_parameters_get_the_protocols_errors(player, given, code):
    assert player.ask("getSimilarSongs2", **given)["error"]["code"] == code


def test_counts_at_the_edges(player):
    assert player.mix("0", count=0) == player.mix("0", count=-1) == []
    assert len(player.mix("0", count=10**9)) == 20


def test_other_calls_pass_through_but_not_the_headers_that_would_let_a_caller_in(player):
    sent = {
        "Range": "bytes=1-2",
        "Remote-User": "admin",
        "Cookie": "byear=token",
        "Authorization": "Bearer token",
    }
    response = player.get("stream.view", id="0", headers=sent)
    assert (response.content, response.headers["content-type"]) == (SOUND, "audio/flac")
    assert "set-cookie" not in response.headers
    assert "sandbox" in response.headers["content-security-policy"]
    assert [name for name in sent if name in player.stand_in.requests[0][2]] == ["Range"]


def test_a_stream_begins_before_the_server_ends_it_and_is_dropped_when_the_player_goes(player):
    dropped = threading.Event()

    def endless(handler):
        handler.reply(200, b"", {"Content-Length": 10**12})
        try:
            while True:
                handler.wfile.write(SOUND)
        except OSError:
            handler.close_connection = True
            dropped.set()

    player.stand_in.instead = endless
    with player.http.stream("GET", "/rest/stream") as response:
        assert next(response.iter_bytes(100)) == SOUND[:100]
    eventually(dropped.is_set)


def test_a_stream_that_breaks_off_does_not_look_whole(player):
    def broken(handler):
        handler.reply(200, b"half", {"Content-Length": 8})
        handler.close_connection = True

    player.stand_in.instead = broken
    with pytest.raises(httpx.RemoteProtocolError):
        player.get("stream")


def test_rest_needs_no_token_and_opens_nothing_else_on_either_side(start):
    player = start(url="https://music.example/byear")
    assert player.mix("0", count=2) == [-10, 10]
    assert (
        player.http.get("/byear/rest/ping", params=login("ana")).json()["subsonic-response"]["status"] == "ok"
    )
    player.stand_in.requests.clear()
    for path in (
        "/rest/%2e%2e/api/tracks",
        "/rest/..%2fapi%2ftracks",
        "/rest//api/tracks",
        "/rest/",
        "/rest/a%3fb",
    ):
        assert ElementTree.fromstring(player.http.get(path).content).find("error", XML).get("code") == "70"
    assert not player.stand_in.requests
    assert {player.http.get(path, params=login("ana")).status_code for path in ("/api/tracks", "/rest")} == {
        401
    }


@pytest.mark.parametrize("method", ["getSimilarSongs2", "ping"])
@pytest.mark.parametrize(("status", "code"), [(502, 0), (500, 0), (429, 0), (401, 40), (403, 50), (302, 0)])
def test_a_server_that_fails_refuses_or_redirects_gives_a_subsonic_error(player, method, status, code):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        headers = {"Location": f"http://127.0.0.1:{elsewhere.getsockname()[1]}/"}
        player.stand_in.instead = lambda handler: handler.reply(status, b"<html>", headers)
        assert player.ask(method, id="0")["error"]["code"] == code
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


def test_a_slow_or_absent_server_gives_a_subsonic_error_and_no_log_or_file_has_the_password(
    start, monkeypatch, caplog, tmp_path
):
    caplog.set_level(logging.DEBUG, "byear")
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        player = start(f"127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setattr(upstream, "PATIENCE_SECONDS", 0.05)
        assert "gave no answer" in player.ask("getSimilarSongs", id="0")["error"]["message"]
    monkeypatch.setattr(upstream, "PATIENCE_SECONDS", 60)
    assert "can't be reached" in ElementTree.fromstring(player.get("stream").content).find("error", XML).get(
        "message"
    )
    assert "/rest/stream" in caplog.text
    assert "s3cret" not in caplog.text
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_web_page_at_the_servers_address_is_named_as_the_fault(player):
    player.stand_in.instead = lambda handler: handler.reply(200, json.dumps(["a page"]).encode())
    assert "doesn't answer as a Subsonic server" in player.ask("getSimilarSongs", id="0")["error"]["message"]


@pytest.mark.parametrize(
    "address", ["ftp://localhost", "http://ana:s3cret@localhost", "http://", "localhost:x"]
)
def test_an_address_that_is_not_a_servers_is_refused_without_being_quoted(tmp_path, address):
    with closing(Circle(tmp_path)) as circle, pytest.raises(UsageError, match="address alone") as caught:
        Server(circle.library, host="127.0.0.1", port=free_port(), subsonic=address)
    assert "s3cret" not in str(caught.value)
