"""Paths, `--spare`, albums in one file, and what is kept between calls."""

import os
import shutil

import numpy as np
import pytest
from duplicate_files import groups, names
from sounds import RATE, chirps, encode

from byear import Library, QueryError, UsageError
from byear.search.duplicates import links, listening

CUE = """FILE "album.flac" WAVE
  TRACK 01 AUDIO
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    INDEX 01 00:08:00
  TRACK 03 AUDIO
    INDEX 01 00:16:00
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A library with one pair of copies, and a folder of files that aren't added."""
    folder = tmp_path_factory.mktemp("asking")
    for name, seed in {"a/one.flac": 1, "b/one\nagain.mp3": 1, "a/two.flac": 2, "a/three.mp3": 3}.items():
        encode(folder / "music" / name, chirps(seed, 8))
    encode(folder / "new/two.mp3", np.append(np.zeros(RATE), chirps(2, 8)))
    encode(folder / "new/three.flac", chirps(3, 8))
    encode(folder / "new/four.flac", chirps(4, 8))
    shutil.copy(folder / "music/a/two.flac", folder / "new/2.flac")
    (folder / "new/broken.mp3").write_bytes(b"no audio")
    groups(folder)
    return folder


def test_files_that_are_not_added_are_found_in_the_library_and_stay_out_of_it(folder):
    skipped = []
    with Library(folder / "library") as library:
        found = library.duplicates(folder / "new", on_skip=skipped.append)
        assert library.count() == 4
    assert [names(group.tracks) for group in found] == [
        ["two.flac", "2.flac", "two.mp3"],
        ["three.flac", "three.mp3"],
    ]
    assert found[0].copies[1].offset == pytest.approx(1, abs=0.05)
    assert names(skipped) == ["broken.mp3"]


def test_a_file_that_is_not_added_has_all_its_tags(folder, tmp_path):
    encode(tmp_path / "2.flac", chirps(2, 8), album_artist="Ann", date="1994", track="3", initialkey="8A")
    (group,) = groups(folder, tmp_path / "2.flac")
    (new,) = [track for track in group.tracks if track.path.name == "2.flac"]
    assert (new.artist, new.year, new.track_number, new.musical_key) == ("Ann", 1994, 3, "A minor")


def test_only_the_files_asked_about_are_spare(folder, byear):
    printed = byear("duplicates", folder / "new", "--spare", library=folder / "library").stdout
    assert printed.splitlines() == [str(folder / "new/2.flac"), str(folder / "new/two.mp3")]


def test_an_added_path_is_sought_in_the_whole_library_and_under_looks_only_there(folder, byear):
    assert [len(group.tracks) for group in groups(folder, folder / "music/b")] == [2]
    said = byear("duplicates", "--under", folder / "music/b", library=folder / "library")
    assert not said.stdout and "only there was searched" in said.stderr


def test_no_paths_are_not_the_whole_library(folder):
    assert groups(folder, []) == []


def test_spare_paths_may_end_with_nuls(folder, byear):
    printed = byear("duplicates", "--spare", "-0", library=folder / "library").stdout
    assert printed == f"{folder}/music/b/one\nagain.mp3\0"


def test_a_path_or_a_preferred_folder_that_is_not_there_is_refused(folder):
    with pytest.raises(QueryError, match="no such file"):
        groups(folder, folder / "nowhere")
    with pytest.raises(UsageError, match="no such folder"):
        groups(folder, prefer=folder / "nowhere")


def test_a_second_call_neither_scans_nor_decodes(folder, monkeypatch):
    before = groups(folder)
    for module, name in ((links._Search, "_proposals"), (listening, "_decode"), (listening, "_contents")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("done again"))
    assert groups(folder) == before and len(before) == 1


@pytest.mark.parametrize("few", [0, 1000], ids=["looked up", "scanned"])
def test_new_tracks_are_found_within_old_ones_and_old_ones_within_new(tmp_path, monkeypatch, few):
    monkeypatch.setattr(links, "_FEW", few)
    long, other = chirps(0, 300), chirps(1, 30)
    encode(tmp_path / "music/old whole.flac", long)
    encode(tmp_path / "music/old part.flac", other[10 * RATE : 16 * RATE])
    assert groups(tmp_path) == []
    encode(tmp_path / "music/new part.flac", long[round(200.1 * RATE) : 206 * RATE])
    encode(tmp_path / "music/new whole.flac", other)
    found = [(*names(g.tracks), *names([g.excerpts[0].track]), g.excerpts[0].start) for g in groups(tmp_path)]
    assert found == [("new whole.flac", "old part.flac", 10), ("old whole.flac", "new part.flac", 200.1)]


def test_a_file_overwritten_under_its_old_size_and_time_is_no_copy(tmp_path):
    first = encode(tmp_path / "music/a.wav", chirps(0, 8))
    shutil.copy(first, tmp_path / "music/b.wav")
    assert len(groups(tmp_path)[0].spare) == 1
    status = first.stat()
    encode(first, chirps(1, 8))
    os.utime(first, ns=(status.st_atime_ns, status.st_mtime_ns))
    with Library(tmp_path / "library") as library:
        assert [path for group in library.duplicates() for path in group.spare] == []


def test_a_track_of_a_cue_sheet_is_a_duplicate_but_its_file_is_never_spare(tmp_path):
    album = np.rint(np.concatenate([chirps(seed, 8) for seed in (1, 2, 3)]) * 2**15) / 2**15
    encode(tmp_path / "music/album.flac", album, sample_format="s16")
    (tmp_path / "music/album.cue").write_text(CUE)
    encode(tmp_path / "music/ripped/worse.mp3", chirps(2, 8))
    encode(tmp_path / "music/ripped/better.flac", chirps(3, 8), sample_format="s32")
    second, third = groups(tmp_path)
    assert (names(second.tracks), second.tracks[0].offset) == (["album.flac", "worse.mp3"], 8)
    assert [path.name for path in second.spare] == ["worse.mp3"]
    assert (names(third.tracks), third.spare) == (["better.flac"], ())
    assert [(copy.track.offset, copy.offset) for copy in third.copies] == [(16, 0)]
