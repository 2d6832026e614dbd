import shutil
import subprocess
import sys

import numpy as np
import pytest

from byear import Library
from byear.demo.files import COPY, write_audio
from byear.errors import UsageError
from byear.media.audio import load


def test_the_nearest_tracks_are_those_in_the_same_style(library, music):
    for tune in ("lullaby", "greensleeves"):
        matches = library.similar(music[tune], top=20)
        assert [match.path.parent for match in matches[:2]] == [music[tune].parent] * 2
        assert music[tune] not in [match.path for match in matches]
        assert 1 > matches[0].score > matches[-1].score > 0


def test_an_open_file_of_the_library_is_not_listed_as_like_itself(library, music):
    with music["lullaby"].open("rb") as file:
        assert library.similar(file) == library.similar(music["lullaby"])


@pytest.mark.parametrize(("suffix", "rate"), [(".mp3", 22050), (".wav", 48000)])
def test_a_quiet_re_encoded_copy_with_leading_silence_finds_its_original(
    library, music, tmp_path, suffix, rate
):
    for tune in ("lullaby", "greensleeves", "saints"):
        samples = np.concatenate(
            [np.zeros(2 * rate, np.float32), load(music[tune], sample_rate=rate, max_seconds=60)]
        )
        write_audio(tmp_path / f"{tune}{suffix}", samples / 8, sample_rate=rate)
        assert library.similar(tmp_path / f"{tune}{suffix}")[0].path == music[tune]


def test_scores_do_not_depend_on_how_the_library_grew(music, tmp_path):
    files = [music[tune] for tune in ("lullaby", "saints", "ode-to-joy", "greensleeves")]
    with Library(tmp_path / "grown") as grown, Library(tmp_path / "whole") as whole:
        for count, file in enumerate(files):
            grown.add(file, only="similar", workers=1)
            assert len(grown.similar(files[0])) == count
        grown.remove(files[3])
        whole.add(files[:3], only="similar", workers=1)
        ours, theirs = (
            {match.path: match.score for match in each.similar(files[0])} for each in (grown, whole)
        )
    assert ours == pytest.approx(theirs)


def test_a_search_by_a_track_of_the_library_imports_nothing_heavy(library):
    script = (
        f"import sys, byear; byear.Library({str(library.path)!r}).similar('lullaby'); print(*sys.modules)"
    )
    imported = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"scipy", "onnxruntime", "numba", "faiss", "av"} & set(imported.split())


def test_a_playlist_has_one_of_two_encodings_of_a_recording(library, music):
    once, twice = (
        {t.path for t in library.playlist(music["saints"], repeats=repeats)} for repeats in (False, True)
    )
    assert len(twice) == 10
    assert twice - once in ({music["copy"]}, {music[COPY]})


def test_the_map_has_every_recording_and_no_midi_file(library):
    assert {point.track for point in library.sound_map()} == {t for t in library.tracks() if not t.is_midi}
    assert len(library.sound_map(limit=4)) == 4
    assert library.sound_map(artist="nobody") == []
    with pytest.raises(UsageError, match="5,000"):
        library.sound_map(limit=5001)


def test_the_command_writes_paths_relative_to_the_playlist_or_the_root(
    byear, library, music, music_folder, tmp_path
):
    file = tmp_path / "list.m3u8"
    assert byear("playlist", "lullaby", "--tracks", 3, "-o", file, library=library.path).returncode == 0
    paths = file.read_text("utf-8").splitlines()[2::2]
    assert len(paths) == 3
    assert paths[0].startswith("../")
    assert (tmp_path / paths[0]).samefile(music["lullaby"])
    printed = byear("playlist", "lullaby", "--root", music_folder, library=library.path).stdout
    assert printed.splitlines()[2] == music["lullaby"].relative_to(music_folder).as_posix()


def test_the_command_will_not_write_a_playlist_over_a_song(byear, library, music, tmp_path):
    song = shutil.copy(music["lullaby"], tmp_path)
    done = byear("playlist", "lullaby", "-o", song, library=library.path)
    assert done.returncode == 2
    assert ".m3u8" in done.stderr
