import json
import os
import subprocess
import sys

import numpy as np
import pytest
from sounds import RATE, chirps, encode, midi_file, played

from byear import Library, Match, QueryError, UsageError
from byear.cli.output import print_matches
from byear.demo.queries import simulated_hum
from byear.demo.tunes import TUNES

ODD_NAMES = [
    "cafe\u0301",
    "caf\u00e9 2",
    "月亮代表我的心",
    "-dash",
    "[bold]x[1]",
    "two\nlines",
    "\x1b[31mred",
    "50% a:b",
]


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_odd_names_survive_and_cant_write_to_the_terminal(byear, tmp_path):
    stems = [*ODD_NAMES, os.fsdecode(b"latin-\xe9")]
    paths = [encode(tmp_path / f"music/{stem}.flac", chirps(seed)) for seed, stem in enumerate(stems)]
    paths.append(
        encode(tmp_path / "music/tagged.flac", chirps(99), title="a\x1b]0;x\x07\nb", artist="\x9b2J")
    )
    assert byear("add", tmp_path / "music", "--only", "identify").returncode == 0
    assert {line["path"] for line in lines(byear("list", "--json"))} == set(map(str, paths))
    answers = lines(byear("identify", "--json", "--", *(path.name for path in paths), cwd=tmp_path / "music"))
    assert [(a["query"], a["matches"][0]["path"]) for a in answers] == [(p.name, str(p)) for p in paths]
    shown = byear("list").stdout
    assert len(shown.splitlines()) == len(paths)
    assert not set(shown) & set("\x1b\x07\x9b")
    assert all(text in shown for text in ("月亮代表我的心", "[bold]x[1]", r"latin-\xe9"))
    assert len(lines(byear("list", "--json", "CAFÉ"))) == 2


def test_a_query_that_cant_be_used_gets_its_line_and_the_others_go_on(byear, library, music, tmp_path):
    hum = encode(tmp_path / "hum.m4a", simulated_hum(TUNES["greensleeves"], sample_rate=RATE), codec="aac")
    silence = encode(tmp_path / "silence.wav", np.zeros(5 * RATE))
    queries = [str(silence), "./nowhere.wav", str(tmp_path), str(hum)]
    result = byear("hum", *queries, "--json", "--top", 2, library=library.path)
    answers = lines(result)
    assert result.returncode == 1
    assert [answer["query"] for answer in answers] == queries
    assert ["error" in answer for answer in answers] == [True, True, True, False]
    best, second = answers[-1]["matches"]
    assert best["path"] == str(music["greensleeves"])
    assert 1 >= best["score"] >= second["score"] >= 0
    assert best.keys() >= {"title", "artist", "start"}


def test_similar_takes_words_and_never_lists_the_query(byear, library, music):
    by_words, by_path = lines(
        byear("similar", "SILENT night", music["silent-night"], "--json", library=library.path)
    )
    assert by_words["matches"] == by_path["matches"] != []
    assert str(music["silent-night"]) not in [match["path"] for match in by_path["matches"]]


@pytest.mark.parametrize(
    "arguments",
    [
        "similar x --top 0",
        "similar x --method dtw",
        "hum x --classes 3",
        "add --only dance",
        "remove",
        "nonsense",
    ],
)
def test_a_wrong_call_exits_with_2(byear, library, arguments):
    result = byear(*arguments.split(), library=library.path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("options", ["--method emd --clusters 17", "--method dtw --segment-seconds 99"])
def test_a_setting_out_of_range_is_refused_before_any_analysis(byear, folder, options):
    assert byear("add", folder, *options.split()).returncode == 2
    assert byear("list", "--json").stdout == ""


def test_a_library_of_midi_files_says_why_a_clip_matches_nothing(byear, fresh, folder, tmp_path):
    fresh.add(midi_file(tmp_path / "tune.mid", played(range(60, 80))), only="identify")
    assert "only MIDI files" in byear("identify", folder / "a/one.mp3", library=fresh.path).stderr
    fresh.add(folder, only="identify")
    assert byear("identify", folder / "a/one.mp3", library=fresh.path).stderr == ""


def test_an_empty_library_says_how_to_add_music(byear, music):
    result = byear("similar", music["copy"])
    assert result.returncode == 1
    assert "byear add" in result.stderr


def test_add_exits_0_when_it_skips_and_status_lists_the_reason(byear, folder, tmp_path):
    (folder / "bad.mp3").write_text("not audio")
    result = byear("--library", tmp_path / "chosen", "add", folder, "--only", "identify")
    assert (result.returncode, result.stdout) == (0, "")
    assert "3 files analysed, 1 skipped" in result.stderr
    (failure,) = lines(byear("status", "--failed", "--json", "--library", tmp_path / "chosen"))
    assert failure["path"] == str(folder / "bad.mp3")
    assert "3 recordings" in byear("status", library=tmp_path / "chosen").stdout
    assert "2 tracks removed" in byear("remove", folder / "a", library=tmp_path / "chosen").stderr
    assert byear("remove", folder / "a", library=tmp_path / "chosen").returncode == 1


def test_help_loads_no_numerical_library():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, byear.cli; print(*sys.modules)"], text=True
    )
    assert "typer" in loaded.split()
    assert not {"numpy", "av", "numba", "fastapi"} & set(loaded.split())


@pytest.mark.parametrize(
    "as_people_have_it",
    [
        lambda x: x.astype(np.float64),
        lambda x: np.stack([x, x]),
        lambda x: np.stack([x, x], axis=1),
        lambda x: (x * 32767).astype(np.int16),
        lambda x: (x * 127 + 128).astype(np.uint8),
    ],
)
def test_an_array_may_have_any_usual_type_and_shape(fresh, folder, as_people_have_it):
    fresh.add(folder, only="identify")
    (match,) = fresh.identify(as_people_have_it(chirps(2, rate=44100)), sample_rate=44100)
    assert (match.title, match.start) == ("Two", pytest.approx(0, abs=0.1))


def test_a_bad_array_names_the_cause(library):
    with pytest.raises(UsageError, match="sample_rate"):
        library.identify(chirps(0))
    with pytest.raises(QueryError, match="NaN"):
        library.hum(np.full(RATE, np.nan), sample_rate=RATE)
    for search in (library.hum, library.similar, library.identify):
        with pytest.raises(QueryError):
            search(np.empty(0), sample_rate=RATE)


def test_the_library_is_the_variables_folder_by_default(tmp_path):
    with Library() as library:
        assert library.path == tmp_path / "default-library"


def test_an_empty_answer_comes_with_its_cause(byear, fresh, folder, tmp_path):
    fresh.add(folder, only="identify")
    assert "within these filters" in byear("list", "--artist", "nobody", library=fresh.path).stderr
    clip = folder.rename(tmp_path / "unplugged") / "a/one.mp3"
    result = byear("identify", clip, "--json", library=fresh.path)
    assert (lines(result)[0]["matches"], result.returncode) == ([], 0)
    assert f"{folder} is empty or away" in result.stderr


def test_a_copy_does_not_make_the_matches_after_it_look_convincing(library, capsys):
    copy, other = (vars(track) for track in library.tracks(limit=2))
    print_matches(
        [Match(**copy, score=1, convincing=True, copy=True), Match(**other, score=0.2, convincing=False)]
    )
    assert "No other match is convincing" in capsys.readouterr().out.splitlines()[1]
