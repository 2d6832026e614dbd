"""`versions`, on simulated songs whose tunes, keys and tempi are known."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import stock_songs
from stock_songs import SAMPLE_RATE, recording

from byear import Library, QueryError
from byear.demo.files import write_audio, write_midi
from byear.demo.queries import simulated_room
from byear.media import synth
from byear.search.versions import SongSet

SONGS = [(form, song) for form in stock_songs.FORMS for song in range(4)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four blues and four loops, all in one key, tempo and style. The first of each has other versions."""
    folder = tmp_path_factory.mktemp("songs")

    def write(name, samples, **tags):
        write_audio(folder / name, samples, sample_rate=SAMPLE_RATE, tags=tags)

    for form, song in SONGS:
        write(f"{form}{song}.flac", recording(form, song), title=f"{form} number {song}")
    write(
        "blues-cover.flac", recording("blues", 0, style=1, semitones=3, bpm=140, intro_bars=8), title="Other"
    )
    write("loop-cover.flac", recording("loop", 0, style=2, semitones=-4, bpm=84), title="blues number 1")
    write_midi(folder / "blues.mid", stock_songs.notes("blues", 0, style=2, semitones=-2, bpm=100))
    for number in range(3):
        write(f"blues-copy{number}.mp3", 0.7 * recording("blues", 0)[3000 * number :])
    shutil.copy(folder / "blues-cover.flac", folder / "blues-cover2.flac")
    return folder


@pytest.fixture(scope="module")
def songs(folder, tmp_path_factory):
    with Library(tmp_path_factory.mktemp("library")) as library:
        assert not library.add(folder, only="versions", workers=1).skipped
        yield library


def convincing(matches):
    return [match.path.stem for match in matches if match.convincing]


def test_a_cover_is_found_with_its_key_tempo_and_place(songs, folder):
    (match,) = [each for each in songs.versions(folder / "blues0.flac") if each.title == "Other"]
    assert match.convincing
    assert match.semitones == -3
    assert match.tempo == pytest.approx(112 / 140, abs=0.02)
    assert match.start == pytest.approx(8 * 4 * 60 / 140, abs=2.5)


def test_midi_files_are_found_and_can_ask(songs, folder):
    assert "blues" in convincing(songs.versions(folder / "blues0.flac"))
    found = convincing(songs.versions(folder / "blues.mid"))
    assert len(found) == 2
    assert "blues-cover" in found


@pytest.mark.parametrize(("form", "song"), [each for each in SONGS if each[1]])
def test_the_same_chords_under_another_tune_are_no_version(songs, folder, form, song):
    assert convincing(songs.versions(folder / f"{form}{song}.flac")) == []
    clip = recording(form, 10 + song, verses=1)
    assert convincing(songs.versions(clip, sample_rate=SAMPLE_RATE)) == []


def test_copies_are_marked_and_come_once_after_the_versions(songs, folder):
    matches = songs.versions(folder / "blues0.flac", top=4)
    assert {match.path.stem for match in matches[:2]} == {"blues-cover", "blues"}
    assert matches[2].path.stem.startswith("blues-copy")
    assert [match.copy for match in matches] == [False, False, True, False]
    assert not matches[3].convincing


def test_a_clip_of_a_track_marks_that_track_as_its_copy(songs):
    clip = recording("loop", 0)[round(10.15 * SAMPLE_RATE) : 35 * SAMPLE_RATE]
    cover, own = songs.versions(clip, sample_rate=SAMPLE_RATE, top=2)
    assert (cover.path.stem, cover.copy, own.path.stem, own.copy) == ("loop-cover", False, "loop0", True)


@pytest.mark.parametrize(("bpm", "semitones"), [(66, 6), (100, -1), (190, 2)])
def test_twenty_seconds_of_a_concert_find_the_song(songs, bpm, semitones):
    played = recording("loop", 2, style=1, semitones=semitones, bpm=bpm, verses=2)
    clip = simulated_room(played[: 20 * SAMPLE_RATE], sample_rate=SAMPLE_RATE)
    best = songs.versions(clip, sample_rate=SAMPLE_RATE)[0]
    assert (best.path.stem, best.semitones, best.copy) == ("loop2", semitones, False)
    assert best.tempo == pytest.approx(bpm / 112, rel=0.05)


def test_words_name_the_query_and_filters_narrow_the_answer(songs, folder):
    assert convincing(songs.versions("loop number 0")) == ["loop-cover"]
    assert songs.versions("loop number 0", artist="nobody") == []


def test_as_many_matches_come_as_are_asked_for(tmp_path):
    for song in range(70):
        write_midi(tmp_path / f"music/{song}.mid", stock_songs.notes("loop", song, verses=1))
    write_midi(tmp_path / "query.mid", stock_songs.notes("loop", 99, verses=10))
    with Library(tmp_path / "library") as library:
        library.add(tmp_path / "music", only="versions", workers=1)
        assert len(library.versions(tmp_path / "query.mid", top=60)) == 60


def test_a_short_or_silent_query_is_refused_with_the_cause(songs):
    with pytest.raises(QueryError, match="20 s or more"):
        songs.versions(recording("loop", 0, verses=1)[: 5 * SAMPLE_RATE], sample_rate=SAMPLE_RATE)
    with pytest.raises(QueryError, match="silent"):
        songs.versions(np.zeros(30 * SAMPLE_RATE), sample_rate=SAMPLE_RATE)


def test_the_library_is_grouped_by_song_and_not_by_title(songs):
    blues, loop = songs.songs()
    assert {track.path.stem for track in blues.tracks} == {"blues0", "blues-cover", "blues"}
    assert len(blues.copies) == 4
    assert ({track.path.stem for track in loop.tracks}, loop.copies) == ({"loop0", "loop-cover"}, ())


def test_grouping_does_only_what_is_new_and_follows_removals(tmp_path):
    def add(name, song, **manner):
        write_midi(tmp_path / name, stock_songs.notes("loop", song, **manner))
        library.add(tmp_path / name, only="versions", workers=1)

    def grouped():
        reports.clear()
        found = [{track.path.name for track in song.tracks} for song in library.songs()]
        return found, max((each.total for each in reports if each.task == "Comparing"), default=0)

    reports = []
    with Library(tmp_path / "library", progress=reports.append) as library:
        add("a.mid", 0)
        add("b.mid", 1)
        assert grouped() == ([], 2)
        add("c.mid", 0, bpm=130, semitones=2)
        assert library.songs(compare=False) == []
        assert grouped() == ([{"a.mid", "c.mid"}], 1)
        assert grouped() == ([{"a.mid", "c.mid"}], 0)
        assert len(library.songs(compare=False)) == 1
        with closing(sqlite3.connect(library.path / "catalog.sqlite")) as catalog, catalog:
            catalog.execute("UPDATE models SET data = substr(data, 2)")
        assert grouped() == ([{"a.mid", "c.mid"}], 3)  # what was kept is damaged
        library.remove(tmp_path / "a.mid")
        assert grouped() == ([], 0)


def test_a_song_is_placed_within_a_long_concert_which_joins_no_group(tmp_path):
    parts = [stock_songs.notes("loop", song, semitones=song % 7 - 3, bpm=96, verses=4) for song in range(8)]
    for number, part in enumerate(parts):
        part["start_seconds"] += 120 * number
        part["end_seconds"] += 120 * number
    write_midi(tmp_path / "music/concert.mid", np.concatenate(parts))
    for song in (1, 6):
        write_midi(tmp_path / f"music/{song}.mid", stock_songs.notes("loop", song, style=1))
    with Library(tmp_path / "library") as library:
        library.add(tmp_path / "music", only="versions", workers=1)
        best = library.versions(tmp_path / "music/6.mid")[0]
        assert (best.path.stem, best.convincing) == ("concert", True)
        assert 719 < best.start < 840
        assert set(convincing(library.versions(tmp_path / "music/concert.mid"))) == {"1", "6"}
        assert library.songs() == []


def test_a_set_of_songs_knows_their_versions(songs):
    track = {each.path.stem: each for each in songs.tracks()}
    chosen = SongSet(songs._collection)
    assert not chosen.has(track["loop0"])
    for name in ("loop0", "blues1"):
        chosen.add(track[name])
    assert {name for name in track if chosen.has(track[name])} == {"loop0", "loop-cover", "blues1"}


def test_the_command_answers_each_query_and_groups_without_any(songs, folder, byear):
    done = byear("versions", folder / "loop0.flac", "no such words", "--top", 2, "--json", library=songs.path)
    found, refused = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, len(found["matches"]), "error" in refused) == (1, 2, True)
    assert (found["matches"][0]["semitones"], found["matches"][0]["convincing"]) == (4, True)
    done = byear("versions", library=songs.path)
    assert (done.stdout.count("version  "), done.stderr.strip()) == (5, "2 songs in 5 versions.")


def test_a_loop_with_no_tune_is_no_version_of_the_songs_on_it(songs):
    for style in range(3):
        played = stock_songs.notes("loop", 0, style=style, verses=2)
        backing = synth.render(played[played["part"] > 0], sample_rate=SAMPLE_RATE)
        assert convincing(songs.versions(backing, sample_rate=SAMPLE_RATE)) == []


@pytest.mark.parametrize(("opening_verses", "expected"), [(1, ["long", "short"]), (3, ["long"])])
def test_a_clip_of_an_opening_leads_to_a_version_without_it_but_not_across_a_medley(
    tmp_path, opening_verses, expected
):
    opening, verses = stock_songs.notes("blues", 5, verses=opening_verses), stock_songs.notes("loop", 5)
    verses["start_seconds"] += 26 * opening_verses
    verses["end_seconds"] += 26 * opening_verses
    write_midi(tmp_path / "music/long.mid", np.concatenate([opening, verses]))
    write_midi(tmp_path / "music/short.mid", stock_songs.notes("loop", 5, semitones=-3, bpm=140))
    with Library(tmp_path / "library") as library:
        library.add(tmp_path / "music", only="versions", workers=1)
        matches = library.versions(recording("blues", 5, verses=1, semitones=1), sample_rate=SAMPLE_RATE)
    assert convincing(matches) == expected
    changes = [(match.semitones, round(match.tempo, 1)) for match in matches if match.convincing]
    assert changes == [(1, 1.0), (4, 0.8)][: len(expected)]
