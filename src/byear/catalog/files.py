"""The catalog's files: the tracks, the failures, and the folders that they came from."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from byear.arrays import IntArray
from byear.catalog.database import Database
from byear.catalog.names import Condition, at_or_under, fold, selecting, spellings, tidy
from byear.results import EVERYWHERE, AnyPath, Failure, Track, Where

if TYPE_CHECKING:
    from byear.media.container import Description

_TRACKS = """SELECT id, path, title, artist, album, genre, seconds, key, codec, bit_rate, sample_rate,
    channels, lossless, size FROM files JOIN sounds USING (key)"""
_PAGE_ROWS = 2000


is_there = os.path.isfile
"""Whether a track's file can be had now. Unlike `Path.is_file`, it doesn't raise on a failing disk."""


def is_away(root: Path) -> bool:
    try:
        return not is_there(root) and not any(root.iterdir())
    except PermissionError:
        return False
    except OSError:
        return True


class Stamp(NamedTuple):
    """What tells that a file has changed without reading it."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, max(min(status.st_mtime_ns, 2**63 - 1), -(2**63)))


class Known(NamedTuple):
    stamp: Stamp
    key: int


class Failed(NamedTuple):
    stamp: Stamp
    retries: int


class Files:
    def __init__(self, database: Database) -> None:
        self._database = database

    def tracks(self, where: Where = EVERYWHERE, words: str = "") -> Iterator[Track]:
        """In order of path, a page at a time, whether or not their files are there."""
        sql, values = selecting(where, words)
        query, after = f"{_TRACKS} WHERE path > ? AND {sql} ORDER BY path LIMIT {_PAGE_ROWS}", b""
        while rows := self._database.read(query, [after, *values]):
            yield from map(_track, rows)
            after = rows[-1][1]

    def with_keys(self, keys: Iterable[int], where: Where = EVERYWHERE) -> list[Track]:
        sql, values = selecting(where)
        listed = json.dumps([int(key) for key in keys])
        return self._select((f"key IN (SELECT value FROM json_each(?)) AND {sql}", [listed, *values]))

    def with_id(self, track_id: int) -> Track | None:
        return next(iter(self._select(("id = ?", [track_id]))), None) if 0 < track_id < 2**63 else None

    def at(self, path: AnyPath) -> Track | None:
        """The track whose file this is, by this or any other path to it."""
        if named := self._select(at_or_under(*spellings(path))):
            return named[0]
        alike = self._select(("size = ? AND modified = ?", [*Stamp.of(Path(path).stat())]))
        return next((track for track in alike if is_there(track.path) and track.path.samefile(path)), None)

    def stamp(self, track: Track) -> Stamp | None:
        """The track's file as it was when it was read."""
        rows = self._database.read("SELECT size, modified FROM files WHERE id = ?", [track.id])
        return Stamp(*rows[0]) if rows else None

    def is_as_read(self, track: Track) -> bool:
        """Whether the track's file is there, and hasn't changed since."""
        return is_there(track.path) and self.stamp(track) == Stamp.of(track.path.stat())

    def keys(self, where: Where) -> IntArray:
        sql, values = selecting(where)
        return np.array(self._database.read(f"SELECT key FROM files WHERE {sql}", values), np.int64).ravel()

    def absent(self, where: Where = EVERYWHERE) -> dict[str, int]:
        """The path and key of each track whose file isn't there now."""
        is_folder = cache(os.path.isdir)  # a disk that is away is then asked once a folder
        sql, values = selecting(where)
        rows = self._database.read(f"SELECT path, key FROM files WHERE {sql}", values)
        return {
            os.fsdecode(path): key
            for path, key in rows
            if not (is_folder(path.rpartition(os.sep.encode())[0] + os.sep.encode()) and is_there(path))
        }

    def genres(self) -> list[str]:
        sql = "SELECT min(genre) FROM files WHERE genre != '' GROUP BY folded_genre ORDER BY count(*) DESC"
        return [genre for (genre,) in self._database.read(sql)]

    def count(self, where: Where, words: str) -> int:
        sql, values = selecting(where, words)
        return int(self._database.read(f"SELECT count(*) FROM files WHERE {sql}", values)[0][0])

    def is_empty(self) -> bool:
        return not self._database.read("SELECT 1 FROM files LIMIT 1")

    def is_all_midi(self) -> bool:
        recording = self._database.read("SELECT 1 FROM files WHERE codec != 'midi' LIMIT 1")
        return not recording and not self.is_empty()

    def known(self) -> dict[str, Known]:
        rows = self._database.read("SELECT path, size, modified, key FROM files")
        return {os.fsdecode(path): Known(Stamp(size, modified), key) for path, size, modified, key in rows}

    def put(self, path: str, stamp: Stamp, about: "Description", *, moved_from: str | None = None) -> None:
        """Records a file whose sound the catalog has. One that moved keeps its id."""
        name, stored = Path(path).stem, os.fsencode(path)
        title, artist, album, genre = map(tidy, (about.title, about.artist, about.album, about.genre))
        row = {
            "path": stored,
            "size": stamp.size,
            "modified": stamp.modified_ns,
            "key": about.key,
            "title": title or tidy(name),
            "artist": artist,
            "album": album,
            "genre": genre,
            "codec": about.codec,
            "bit_rate": about.bit_rate,
            "sample_rate": about.sample_rate,
            "channels": about.channels,
            "lossless": about.lossless,
            "folded_artist": fold(artist),
            "folded_genre": fold(genre),
            "folded_words": "".join(map(fold, (title, artist, album, name))),
        }
        columns, marks = ", ".join(row), ", ".join(f":{column}" for column in row)
        with self._database.write() as sql:
            if moved_from:
                sql.execute(
                    "UPDATE OR REPLACE files SET path = ? WHERE path = ?", [stored, os.fsencode(moved_from)]
                )
            sql.execute(
                f"INSERT INTO files ({columns}) VALUES ({marks}) "
                f"ON CONFLICT (path) DO UPDATE SET ({columns}) = ({marks})",
                row,
            )
            sql.execute("DELETE FROM failures WHERE path = ?", [stored])

    def forget(self, paths: Iterable[str]) -> None:
        """Drops the tracks with these very paths. Their analysis stays."""
        with self._database.write() as sql:
            sql.executemany("DELETE FROM files WHERE path = ?", [[os.fsencode(path)] for path in paths])

    def forget_under(self, path: AnyPath) -> int:
        """Drops the tracks, failures and folders at or under `path`. Returns how many tracks that was.

        Links in it are resolved only if it names nothing as typed: a link left where music used to be
        must not take the music at the new place with it. Exclusions stay while their folder exists.
        """
        with self._database.write() as sql:
            for spelling in spellings(path):
                condition, values = at_or_under(spelling)
                changes = sql.total_changes
                tracks = sql.execute(f"DELETE FROM files WHERE {condition}", values).rowcount
                sql.execute(f"DELETE FROM failures WHERE {condition}", values)
                sql.execute(f"DELETE FROM folders WHERE NOT excluded AND {condition}", values)
                for folder in self.folders(excluded=True):
                    if folder.is_relative_to(spelling) and not os.path.lexists(folder):
                        sql.execute("DELETE FROM folders WHERE path = ?", [os.fsencode(folder)])
                if sql.total_changes != changes:
                    break
        return tracks

    def forget_absent(self, under: AnyPath | None) -> int:
        """Drops the tracks whose files aren't there, as added paths too. Returns how many."""
        absent = self.absent(Where(under=under))
        with self._database.write() as sql:
            self.forget(absent)
            sql.executemany("DELETE FROM folders WHERE path = ?", [[os.fsencode(path)] for path in absent])
        return len(absent)

    def failures(self) -> list[Failure]:
        rows = self._database.read("SELECT path, reason FROM failures ORDER BY path")
        return [Failure(Path(os.fsdecode(path)), reason) for path, reason in rows]

    def failed(self) -> dict[str, Failed]:
        rows = self._database.read("SELECT path, size, modified, retries FROM failures")
        return {os.fsdecode(path): Failed(Stamp(size, modified), left) for path, size, modified, left in rows}

    def put_failure(self, path: str, failed: Failed, reason: str) -> None:
        row = [os.fsencode(path), *failed.stamp, tidy(reason), failed.retries]
        with self._database.write() as sql:
            sql.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?, ?)", row)

    def forget_failures(self, paths: Iterable[str]) -> None:
        with self._database.write() as sql:
            sql.executemany("DELETE FROM failures WHERE path = ?", [[os.fsencode(path)] for path in paths])

    def folders(self, *, excluded: bool = False) -> list[Path]:
        rows = self._database.read("SELECT path FROM folders WHERE excluded = ? ORDER BY path", [excluded])
        return [Path(os.fsdecode(path)) for (path,) in rows]

    def away(self) -> list[Path]:
        """The added folders that are missing or empty now, as an unplugged disk leaves them."""
        return [folder for folder in self.folders() if is_away(folder)]

    def put_folder(self, path: Path, *, excluded: bool = False) -> None:
        with self._database.write() as sql:
            sql.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", [os.fsencode(path), excluded])

    def _select(self, condition: Condition) -> list[Track]:
        sql, values = condition
        return [_track(row) for row in self._database.read(f"{_TRACKS} WHERE {sql} ORDER BY path", values)]


def _track(row: tuple[Any, ...]) -> Track:
    fields: list[Any] = [row[0], Path(os.fsdecode(row[1])), *row[2:-2], bool(row[-2]), row[-1]]
    return Track(*fields)
