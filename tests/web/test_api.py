import csv
import io
import json
import re
import wave
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from web.browsing import RATE, covered, played
from web.sounds import encode

from byear.demo.arrange import melody
from byear.demo.queries import simulated_hum
from byear.demo.tunes import TUNES
from byear.filters import Filters
from byear.web import bodies

FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
UPLOADS = ["hum", "identify", "timeline", "similar", "versions", "listen"]


def wav(samples, sample_rate=RATE):
    return encode(samples[None], sample_rate=sample_rate, container="wav", codec="pcm_s16le")


def titles(tracks):
    return [track["title"] for track in tracks]


def hummed_over(music):
    voice = simulated_hum(TUNES["lullaby"], sample_rate=RATE)
    return voice + music * 0.3 * voice.std() / music.std()


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("wav", "pcm_s16le", {}),
        ("webm", "libopus", {"live": "1"}),
        ("ogg", "libopus", {}),
        ("mp4", "aac", FRAGMENTED),
    ],
)
def test_a_hum_finds_its_tune_in_every_format_that_browsers_record(client, container, codec, options):
    hum = simulated_hum(TUNES["amazing-grace"], sample_rate=RATE)
    body = encode(hum[None], sample_rate=RATE, container=container, codec=codec, options=options)
    matches = client.post("/api/hum", content=body, params={"top": 3}).json()["matches"]
    assert (len(matches), matches[0]["title"]) == (3, "Amazing Grace")


def test_the_alignment_lays_the_hum_on_the_tunes_own_notes(client, ids):
    tune = TUNES["happy-birthday"]
    contour = client.post("/api/hum", content=wav(simulated_hum(tune, sample_rate=RATE))).json()["contour"]
    drawn = client.post(f"/api/tracks/{ids['happy-birthday']}/alignment", json=contour).json()
    notes, hummed = melody(tune), np.array(drawn["query_pitch"])
    written = notes["pitch"][np.searchsorted(notes["start_seconds"], drawn["seconds"]) - 1]
    assert np.median(np.abs((hummed - written + 6) % 12 - 6)[hummed > 0]) < 0.6


def test_a_clip_is_named_with_its_place_and_a_stranger_is_not(client):
    (match,) = client.post("/api/identify", content=wav(played("lullaby", "piano", 20, 26))).json()["matches"]
    assert (match["title"], match["start"]) == ("Lullaby", pytest.approx(20, abs=0.1))
    assert client.post("/api/identify", content=wav(played("twinkle", "band", 8, 14))).json()["matches"] == []


def test_a_mix_is_listed_in_order(client):
    mix = np.concatenate([played("saints", "band", 2, 22), played("lullaby", "piano", 2, 22)])
    stretches = client.post("/api/timeline", content=wav(mix)).json()["stretches"]
    assert titles(each["track"] for each in stretches) == [TUNES["saints"].title, "Lullaby"]


def test_a_timeline_is_also_given_as_a_cue_sheet_and_as_csv(client):
    clip = wav(played("lullaby", "piano", 2, 22))
    sheet = client.post("/api/timeline?as=cue&name=Été.mp3", content=clip).content
    assert sheet.startswith('FILE "Été.mp3"'.encode("utf-8-sig"))
    table = client.post("/api/timeline?as=csv", content=clip).content.decode("utf-8-sig")
    assert [row["title"] for row in csv.DictReader(io.StringIO(table))] == ["Lullaby"]


@pytest.mark.parametrize(
    ("sound", "kind", "title"),
    [
        (lambda: simulated_hum(TUNES["lullaby"], sample_rate=RATE), "hum", "Lullaby"),
        (lambda: simulated_hum(TUNES["lullaby"], sample_rate=RATE, seconds=24), "hum", "Lullaby"),
        (lambda: hummed_over(played("saints", "band", 5, 14)), "hum", "Lullaby"),
        (lambda: played("lullaby", "piano", 5, 30), "recording", "Lullaby"),
        (lambda: covered("amazing-grace", "band", 28), "version", "Amazing Grace"),
    ],
)
def test_listening_tells_a_hum_a_recording_and_a_version_apart(client, sound, kind, title):
    heard = client.post("/api/listen", content=wav(sound())).json()
    assert (heard["kind"], heard["matches"][0]["title"], heard["matches"][0]["convincing"]) == (
        kind,
        title,
        True,
    )


def test_a_live_listener_is_told_to_stop_after_a_hum_and_in_the_end_without_one(client):
    def ended(samples):
        return client.post("/api/listen?live=true", content=wav(samples)).json()["ended"]

    hum, hiss = (
        simulated_hum(TUNES["lullaby"], sample_rate=RATE),
        np.random.default_rng(0).normal(0, 0.003, 13 * RATE),
    )
    assert [ended(hum[: 6 * RATE]), ended(np.append(hum, hiss[: 4 * RATE]))] == [False, True]
    assert [ended(hiss[: 5 * RATE]), ended(hiss)] == [False, True]


def test_a_radio_goes_on_from_what_it_is_told_it_played(client, ids):
    station = {"artist_is": "the sine quartet", "played": [999], "tracks": 3}
    first = [track["id"] for track in client.post("/api/radio", json=station).json()["tracks"]]
    then = [
        track["id"] for track in client.post("/api/radio", json=station | {"played": first}).json()["tracks"]
    ]
    assert len({*first, *then}) == 6


def test_a_playlist_starts_from_filters_alone_leaves_out_tracks_and_is_written_as_xspf(client, ids, music):
    tracks = client.post("/api/playlist?genre=piano", json={"without": [ids["lullaby"]]}).json()["tracks"]
    assert set(titles(tracks)) == {"Auld Lang Syne", "Ode to Joy"}
    file = client.post("/api/playlist.xspf", json={"tracks": [ids["lullaby"]]}).content
    assert ElementTree.fromstring(file).findtext(".//{*}location") == music["lullaby"].as_uri()


def test_similar_tracks_are_those_in_the_same_style(client, ids):
    of_track = client.get(f"/api/tracks/{ids['greensleeves']}/similar", params={"top": 2}).json()["matches"]
    of_file = client.post("/api/similar?top=3", content=wav(played("twinkle", "strings", 0, 30))).json()[
        "matches"
    ]
    assert set(titles(of_track)) == {"Amazing Grace", "Silent Night"}
    assert set(titles(of_file)) == {"Amazing Grace", "Silent Night", "Greensleeves"}


def test_a_search_keeps_to_the_genre_asked_for(client, ids):
    matches = client.get(f"/api/tracks/{ids['greensleeves']}/similar?genre=piano").json()["matches"]
    assert [match["genre"] for match in matches] == ["Piano"] * 3


def test_a_playlist_runs_from_its_seed_to_its_end_and_downloads(client, ids, music):
    recipe = {"seeds": [ids["lullaby"]], "to": ids["saints"], "tracks": 4}
    tracks = client.post("/api/playlist", json=recipe).json()["tracks"]
    file = client.post("/api/playlist.m3u8", json={"tracks": [track["id"] for track in tracks]})
    paths = [Path(line) for line in file.text.splitlines() if not line.startswith("#")]
    assert (len(paths), paths[0], paths[-1]) == (4, music["lullaby"], music["saints"])
    assert file.headers["content-disposition"].startswith("attachment")


def test_duplicates_put_the_lossless_copy_first(client, ids):
    (group,) = client.get("/api/duplicates").json()["groups"]
    assert [copy["id"] for copy in group["tracks"]] == [ids["oh-susanna"], ids["copy"]]


def test_the_map_puts_each_recording_beside_one_of_its_style(client):
    points = [point for point in client.get("/api/map").json()["points"] if point["track"]["genre"]]
    places = np.array([(point["x"], point["y"]) for point in points])
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert len(points) == 9
    assert 0 <= places.min() < places.max() <= 1
    assert [points[i]["track"]["genre"] for i in nearest] == [point["track"]["genre"] for point in points]


def test_tracks_come_in_pages_and_by_words(client):
    pages = [client.get("/api/tracks", params={"limit": 7, "offset": offset}).json() for offset in (0, 7)]
    assert [(len(page["tracks"]), page["more"]) for page in pages] == [(7, True), (6, False)]
    assert titles(client.get("/api/tracks", params={"q": "FRERE"}).json()["tracks"]) == ["Frère Jacques"]
    assert client.get("/api/status").json()["tracks"] == 13


@pytest.mark.parametrize(("tune", "form"), [("lullaby", "audio"), ("lullaby", "wav"), ("twinkle", "wav")])
def test_sound_is_served_in_ranges(client, ids, tune, form):
    path = f"/api/tracks/{ids[tune]}/{form}"
    whole = client.get(path).content
    for wanted, part in {"0-1": whole[:2], "500001-600000": whole[500001:600001], "-9": whole[-9:]}.items():
        answer = client.get(path, headers={"Range": f"bytes={wanted}"})
        assert (answer.status_code, answer.content) == (206, part)
        assert answer.headers["content-range"].endswith(f"/{len(whole)}")
    assert client.get(path, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_a_file_is_served_as_it_is_and_midi_is_made_audible(client, ids, music):
    assert client.get(f"/api/tracks/{ids['copy']}/audio").content == music["copy"].read_bytes()
    with wave.open(io.BytesIO(client.get(f"/api/tracks/{ids['twinkle']}/wav").content)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        assert len(samples) / file.getframerate() == pytest.approx(14 * 4 * 60 / 112, abs=1)
    assert samples.std() > 1000


def test_a_cover_is_a_jpeg_and_no_cover_is_no_error(client, ids):
    assert Image.open(io.BytesIO(client.get(f"/api/tracks/{ids['saints']}/cover").content)).format == "JPEG"
    assert client.get(f"/api/tracks/{ids['copy']}/cover").status_code == 204


def test_a_match_is_what_the_command_prints_and_what_openapi_describes(client, byear, library, music, ids):
    (sent,) = client.get(f"/api/tracks/{ids['lullaby']}/similar?top=1").json()["matches"]
    printed = byear("similar", music["lullaby"], "--top", 1, "--json", library=library.path).stdout
    assert json.loads(printed)["matches"] == [
        {name: sent[name] for name in json.loads(printed)["matches"][0]}
    ]
    assert set(sent) == set(
        client.get("/openapi.json").json()["components"]["schemas"]["Match"]["properties"]
    )


def test_every_filter_but_a_path_is_taken_and_no_method(client):
    routes = [
        route for path in client.get("/openapi.json").json()["paths"].values() for route in path.values()
    ]
    taken = [{each["name"] for each in route.get("parameters", ())} for route in routes]
    filtered = [names for names in taken if "genre" in names]
    assert len(filtered) > 15
    assert all(Filters.__optional_keys__ - names == {"under"} for names in filtered)
    assert not any("method" in names for names in taken)


def test_openapi_and_the_manual_list_the_same_routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    served = {(method.upper(), path.replace("track_id", "id")) for path in paths for method in paths[path]}
    manual = (Path(__file__).parents[2] / "docs" / "web.md").read_text(encoding="utf-8")
    assert served == set(re.findall(r"^\| `(GET|POST) ([^`]+)`", manual, re.MULTILINE))
    assert all(route["description"] for routes in paths.values() for route in routes.values())


@pytest.mark.parametrize("search", UPLOADS)
def test_what_is_no_usable_sound_is_refused_with_its_cause(client, search):
    for body, cause in [
        (b"", "empty"),
        (b"not music" * 99, "isn't audio"),
        (wav(np.zeros(RATE))[:30], "cut short"),
    ]:
        answer = client.post(f"/api/{search}", content=body)
        assert answer.status_code == 422
        assert cause in answer.json()["error"]
    assert "not in a form" in client.post(f"/api/{search}", files={"file": b"RIFF"}).json()["error"]


@pytest.mark.parametrize(
    ("samples", "cause"), [(np.zeros(5 * RATE), "no tune"), (np.zeros(400 * RATE), "longer than the limit")]
)
def test_a_silent_or_endless_hum_is_refused(client, samples, cause):
    answer = client.post("/api/hum", content=wav(samples))
    assert answer.status_code == 422
    assert cause in answer.json()["error"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("tracks/999", None, 404, "no track 999"),
        ("tracks/x/audio", None, 422, "track_id"),
        (f"tracks/{1 << 70}/wav", None, 422, "track_id"),
        ("tracks?limit=0", None, 422, "limit"),
        ("tracks?q=" + "a" * 201, None, 422, "q"),
        ("tracks/{twinkle}/similar", None, 422, "MIDI"),
        ("tracks/{saints}/similar?top=-1", None, 422, "top"),
        ("hum", None, 405, "Method Not Allowed"),
        ("nothing", None, 404, "Not Found"),
        ("playlist", "{", 422, "JSON"),
        ("playlist", '{"seeds": []}', 422, "a track to start from"),
        ("radio", '{"album_id": 1}', 404, "no such recording, album or artist"),
        ("tracks?key=H", None, 422, "isn't a key"),
        ("map?year=soon", None, 422, "1980s"),
        ("playlist", '{"seeds": ["/music/a.mp3"]}', 422, "seeds"),
        ("playlist", '{"seeds": [999]}', 404, "no track 999"),
        ("playlist", '{"seeds": [1], "minutes": NaN}', 422, "minutes"),
        ("playlist", '{"seeds": [1], "\\ud800": 1}', 422, "body"),
        ("playlist.m3u8", '{"tracks": [999]}', 404, "no track 999"),
        ("tracks/{saints}/alignment", '{"pitch": [], "hop_seconds": 0.02}', 422, "no tune"),
        ("tracks/{saints}/alignment", '{"pitch": [NaN], "hop_seconds": 0.02}', 422, "pitch"),
        ("tracks/{saints}/alignment", '{"pitch": [60], "hop_seconds": 0}', 422, "hop_seconds"),
    ],
)
def test_a_bad_request_gets_a_4xx_that_names_the_cause(client, ids, path, body, status, cause):
    url, headers = f"/api/{path.format(**ids)}", {"Content-Type": "application/json"}
    answer = client.request("POST" if body else "GET", url, content=body, headers=headers)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


@pytest.mark.parametrize("words", ["\0", "%", '"', "' OR 1=1 --", "\U0001f3b5", "a " * 100])
def test_odd_words_are_only_words(client, words):
    assert (
        client.get("/api/tracks", params={"q": f"{words}zz"[-200:], "artist": words}).json()["tracks"] == []
    )


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("path", ["hum", "playlist"])
def test_a_body_over_the_limit_is_refused_whether_or_not_it_says_its_length(
    client, monkeypatch, path, declared
):
    monkeypatch.setattr(bodies, "MAX_UPLOAD_BYTES", 2_000_000)
    body = bytes(2_000_001 if path == "hum" else 1_000_001)
    answer = client.post(f"/api/{path}", content=body if declared else iter([body]))
    assert answer.status_code == 413
    assert "over the limit" in answer.json()["error"]


def test_uploads_together_are_bounded_and_give_their_room_back(client, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BYTES_AT_ONCE", 2_000_000)
    sizes = [2_500_000, 1_500_000, 1_500_000]
    assert [client.post("/api/hum", content=bytes(size)).status_code for size in sizes] == [429, 422, 422]
