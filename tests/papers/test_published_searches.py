import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from byear import Library
from byear.demo.arrange import STYLES, melody, recording
from byear.demo.files import RECORDINGS, write_midi
from byear.demo.tunes import TUNES
from byear.errors import QueryError, UsageError

SYSTEMS = ("dtw", "bpnn-dtw", "kmeans-bpnn-dtw")


@pytest.mark.parametrize("method", SYSTEMS)
@pytest.mark.parametrize("tune", ["twinkle", "happy-birthday", "ode-to-joy"])
def test_each_system_finds_midi_files_and_recordings(own_library, music, hums, method, tune):
    matches = own_library.hum(hums / f"{tune}.wav", method=method)
    assert matches[0].path == music[tune]
    assert 1 >= matches[0].score > matches[-1].score > 0


def test_a_pitch_file_is_found_with_its_start_by_the_command(own_library, music, byear, tmp_path):
    notes = melody(TUNES["happy-birthday"])
    times = np.arange(8, 16, 0.032)
    np.savetxt(tmp_path / "a.pv", notes["pitch"][np.searchsorted(notes["start_seconds"], times) - 1] - 9.5)
    options = ["--method", "dtw", "--segment-seconds", "2", "--json"]
    best = json.loads(byear("hum", tmp_path / "a.pv", *options, library=own_library.path).stdout)["matches"][
        0
    ]
    assert best["path"] == str(music["happy-birthday"]) and best["start"] == pytest.approx(8, abs=0.5)


def test_a_system_searches_only_the_part_of_the_library_asked_for(own_library, hums):
    artist = STYLES["strings"].artist
    matches = own_library.hum(hums / "twinkle.wav", method="dtw", artist=artist)
    assert [match.artist for match in matches] == [artist] * 3


def test_noise_is_refused_rather_than_ranked(own_library):
    with pytest.raises(QueryError, match=r"pitch|no tune"):
        own_library.hum(np.random.default_rng(0).normal(0, 0.1, 64000), sample_rate=8000, method="dtw")


def test_the_network_trains_once_with_an_estimate_and_encodes_later_tracks(hums, tmp_path):
    def add_and_hum(*tunes):
        reports = []
        for tune in tunes:
            write_midi(tmp_path / "music" / f"{tune}.mid", melody(TUNES[tune]))
        with Library(tmp_path / "library", progress=reports.append) as library:
            library.add(tmp_path / "music", only="identify", workers=1)
            best = library.hum(hums / f"{tunes[0]}.wav", method="bpnn-dtw", classes=2)[0]
        assert best.title == tunes[0]
        return [report for report in reports if report.task.startswith("Training")]

    training = add_and_hum("twinkle", "saints")
    assert "range of pitch" in training[0].task and training[0].seconds_left > 0
    assert [report.done for report in training] == list(range(501))
    assert add_and_hum("happy-birthday") == []
    with closing(sqlite3.connect(tmp_path / "library/catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE models SET data = substr(data, 1, 1000)")
    assert len(add_and_hum("twinkle")) == len(training)  # what was kept is damaged


@pytest.mark.parametrize("method", ["emd", "kl"])
def test_luo_finds_a_copy_first_and_never_the_query(own_library, music, method):
    paths = [match.path for match in own_library.similar(music["oh-susanna"], method=method, top=100)]
    assert music["copy"] in paths[:3] and music["oh-susanna"] not in paths and len(paths) == 9


@pytest.mark.parametrize("method", ["emd", "kl"])
def test_luo_finds_the_same_instruments_playing_another_tune(own_library, music, method):
    samples = recording(TUNES["twinkle"], STYLES["band"], sample_rate=22050)
    matches = own_library.similar(samples, sample_rate=22050, method=method, top=4)
    assert {match.path for match in matches} == {music[name] for name in (*RECORDINGS["band"], "copy")}


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("emd", {"clusters": 20}, "16, 32 or 64"),
        ("kmeans-bpnn-dtw", {"classes": 1}, "2 to 64"),
        ("dtw", {"segment_seconds": float("nan")}, "0.5 to 15"),
    ],
)
def test_a_setting_out_of_range_is_refused_with_the_range(own_library, method, settings, message):
    with pytest.raises(UsageError, match=message):
        own_library.prepare(method, **settings)
