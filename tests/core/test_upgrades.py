"""Each file in libraries/ is a catalog as a release of that format left it. Never make one again.

Its music is that of `write_music`, in /music, with the folder of books excluded.
"""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from sounds import RATE, chirps, encode, midi_file, played, stored

from byear import Library, LibraryError
from byear.catalog import schema
from byear.melody.contour import Contour

CATALOGS = sorted(Path(__file__).with_name("libraries").glob("format-*.sqlite"))


def write_music(folder):
    encode(folder / "zero.wav", chirps(0), title="Zero", artist="Björk", album="A", genre="Pop")
    encode(folder / "one.flac", chirps(1), title="One")
    midi_file(folder / "scale.mid", played([60, 62, 64, 65, 67, 69, 71, 72]))
    (folder / "bad.mp3").write_text("not audio")
    encode(folder / "books/left out.wav", chirps(2))


def test_every_format_has_a_library_here():
    assert [path.stem for path in CATALOGS] == [f"format-{n + 1}" for n in range(len(schema.MIGRATIONS))]


@pytest.mark.skipif(sys.platform == "win32", reason="these catalogs hold POSIX paths")
@pytest.mark.parametrize("catalog", CATALOGS, ids=lambda path: path.stem)
def test_a_released_library_opens_whole(catalog, tmp_path, in_process):
    music = tmp_path / "music"
    write_music(music)
    copy = shutil.copy(catalog, tmp_path / "catalog.sqlite")
    with closing(sqlite3.connect(copy)) as old, old:
        for table in ("files", "failures", "folders"):
            old.execute(f"UPDATE {table} SET path = CAST(? || path AS BLOB)", [os.fsencode(tmp_path)])
    with closing(sqlite3.connect(copy)) as old:
        stored_bytes = old.execute("SELECT sum(size) FROM features").fetchone()[0]
        ids = [row[0] for row in old.execute("SELECT id FROM files ORDER BY path")]
        for path, size, modified in old.execute("SELECT path, size, modified FROM files"):
            if Path(os.fsdecode(path)).stat().st_size == size:
                os.utime(path, ns=(modified, modified))

    with Library(tmp_path) as library:
        listed = [(t.title, t.artist, t.seconds) for t in library.tracks()]
        assert listed == [("One", "", 4), ("scale", "", 4), ("Zero", "Björk", 4)]
        assert [t.title for t in library.tracks("bjork", genre="pop", album="a")] == ["Zero"]
        assert [failure.path.name for failure in library.failures()] == ["bad.mp3"]
        assert (library.status().folders, library.status().excluded) == ((music,), (music / "books",))
        assert sum(row[3] for row in stored(tmp_path)["features"]) == stored_bytes

        def assert_all_answer():
            scale = Contour(np.repeat([50.0, 52, 54, 55, 57, 59, 61, 62], 25), 0.02)
            assert library.hum(scale)[0].title == "scale"
            assert [match.title for match in library.similar(library.find("Zero"))] == ["One"]
            assert [match.title for match in library.identify(chirps(0), sample_rate=RATE)] == ["Zero"]

        def heard():
            """What took decoding to make. A new encoder derives its embeddings again."""
            return [row for row in stored(tmp_path)["features"] if row[1] != "embeddings"]

        before = heard()
        assert_all_answer()
        assert heard() == before
        assert [library.pending(job) for job in ("hum", "similar", "identify")] == [0, 0, 0]
        library.add()
        assert_all_answer()
        assert not any(library.status().pending.values())
        assert [track.id for track in library.tracks()] == ids


def test_a_damaged_feature_of_format_1_is_redone(tmp_path, in_process):
    write_music(tmp_path / "music")
    with closing(sqlite3.connect(shutil.copy(CATALOGS[0], tmp_path / "catalog.sqlite"))) as old, old:
        for table in ("files", "failures", "folders"):
            old.execute(f"UPDATE {table} SET path = CAST(? || path AS BLOB)", [os.fsencode(tmp_path)])
        old.execute(
            "UPDATE features SET data = CAST(x'27ff' || substr(data, 3) AS BLOB) "
            "WHERE size > 0 AND kind != 'sound'"
        )
    with Library(tmp_path) as library:
        assert len(library.add().skipped) == 1
        assert [match.title for match in library.identify(chirps(0), sample_rate=RATE)] == ["Zero"]
        assert len(library.melody(library.find("scale"))["pitch"]) > 30


def test_a_migration_that_fails_leaves_the_library_as_it_was(tmp_path, monkeypatch):
    shutil.copy(CATALOGS[-1], tmp_path / "catalog.sqlite")
    Library(tmp_path).close()
    before = stored(tmp_path)
    with monkeypatch.context() as patched, pytest.raises(LibraryError):
        patched.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("DELETE FROM files", "NOT SQL")))
        Library(tmp_path)
    Library(tmp_path).close()
    assert stored(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="these catalogs hold POSIX paths")
def test_what_the_first_release_skipped_for_good_is_tried_again(tmp_path, in_process):
    song = encode(tmp_path / "music/song.flac", chirps(0))
    with closing(sqlite3.connect(shutil.copy(CATALOGS[0], tmp_path / "catalog.sqlite"))) as old, old:
        row = [os.fsencode(song), song.stat().st_size, song.stat().st_mtime_ns]
        old.execute("INSERT INTO failures VALUES (?, ?, ?, 'it could not be read.', 0)", row)
    with Library(tmp_path) as library:
        report = library.add(song.parent, only="identify")
    assert (report.analysed, report.skipped) == (1, ())


@pytest.mark.skipif(sys.platform == "win32", reason="these catalogs hold POSIX paths")
def test_a_linked_disk_that_is_away_during_the_upgrade_is_spared(tmp_path):
    encode(tmp_path / "music/other.wav", chirps(0))
    (tmp_path / "music/disk").symlink_to(tmp_path / "unplugged")
    with closing(sqlite3.connect(shutil.copy(CATALOGS[0], tmp_path / "catalog.sqlite"))) as old, old:
        old.execute("UPDATE folders SET path = CAST(? || path AS BLOB)", [os.fsencode(tmp_path)])
        old.execute("UPDATE files SET path = CAST(? || path AS BLOB)", [os.fsencode(tmp_path / "music/disk")])
    with Library(tmp_path) as library:
        assert (library.away(), library.remove(missing=True)) == ([tmp_path / "music/disk"], 0)
