"""Records files and their tracks as `add` reads them, forgets them, and keeps its failures."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from byear.catalog.albums import album_id, sort_key
from byear.catalog.attributes import cleaned_tags, write_measured, write_tags
from byear.catalog.database import Database
from byear.catalog.folders import Folders
from byear.catalog.lyrics import write_lyrics
from byear.catalog.names import at_or_under, fold, spellings, tidy
from byear.catalog.scan import Stamp, is_there
from byear.media.description import Description, Span
from byear.results import AnyPath, Failure, Track

_SEARCHED_TAGS = ("title", "artist", "album", "album_artist", "composer", "year")


class Known(NamedTuple):
    stamp: Stamp
    context: int


class Failed(NamedTuple):
    stamp: Stamp
    retries: int


class Files:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stamp(self, track: Track) -> Stamp | None:
        """The track's file as it was when it was read."""
        rows = self._database.read(
            "SELECT size, modified FROM files WHERE path = ?", [os.fsencode(track.path)]
        )
        return Stamp(*rows[0]) if rows else None

    def is_as_read(self, track: Track) -> bool:
        """Whether the track's file is there, and hasn't changed since."""
        return is_there(track.path) and self.stamp(track) == Stamp.of(track.path.stat())

    def known(self, under: Path | None = None) -> dict[str, Known]:
        condition, values = at_or_under(under) if under else ("1", [])
        rows = self._database.read(
            f"SELECT path, size, modified, context FROM files WHERE {condition}", values
        )
        return {
            os.fsdecode(path): Known(Stamp(size, modified), context) for path, size, modified, context in rows
        }

    def with_sounds(self, keys: Iterable[int]) -> set[str]:
        """The files that have a track with one of these keys."""
        sql = """SELECT path FROM files WHERE id IN
            (SELECT file FROM tracks WHERE key IN (SELECT value FROM json_each(?)))"""
        return {os.fsdecode(path) for (path,) in self._database.read(sql, [json.dumps(list(keys))])}

    def put(
        self, path: str, stamp: Stamp, about: Description, *, context: int = 0, moved_from: str | None = None
    ) -> None:
        """Records a file, and those of its tracks whose sound the catalog has. They keep their ids."""
        stored = os.fsencode(path)
        row = {
            "path": stored,
            "size": stamp.size,
            "modified": stamp.modified_ns,
            "context": context,
            "key": about.key,
            "codec": about.codec,
            "bit_rate": about.bit_rate,
            "sample_rate": about.sample_rate,
            "channels": about.channels,
            "lossless": about.lossless,
            "warning": tidy(about.warning),
        }
        columns, marks = ", ".join(row), ", ".join(f":{column}" for column in row)
        with self._database.write() as sql:
            if (
                moved_from
                and sql.execute("SELECT 1 FROM files WHERE path = ?", [os.fsencode(moved_from)]).fetchall()
            ):
                self.forget([path])
                sql.execute("UPDATE files SET path = ? WHERE path = ?", [stored, os.fsencode(moved_from)])
            sql.execute(
                f"INSERT INTO files ({columns}) VALUES ({marks}) "
                f"ON CONFLICT (path) DO UPDATE SET ({columns}) = ({marks})",
                row,
            )
            (file,) = sql.execute("SELECT id FROM files WHERE path = ?", [stored]).fetchone()
            old = dict(sql.execute("SELECT start, id FROM tracks WHERE file = ?", [file]))
            numbered = next((span.tags for span in about.spans if "track_number" in span.tags), about.tags)
            for key, span in about.tracks.items():
                if sql.execute("SELECT 1 FROM sounds WHERE key = ?", [key]).fetchall():
                    order = sort_key(path, cleaned_tags(numbered), span.start)
                    _put_track(sql, old.pop(span.start, None), file, path, key, span, order)
            sql.executemany("DELETE FROM tracks WHERE id = ?", [[track_id] for track_id in old.values()])
            sql.execute("DELETE FROM failures WHERE path = ?", [stored])

    def forget(self, paths: Iterable[str]) -> None:
        """Drops the files with these very paths, and their tracks. Their analysis stays."""
        with self._database.write() as sql:
            sql.executemany("DELETE FROM files WHERE path = ?", [[os.fsencode(path)] for path in paths])

    def forget_under(self, path: AnyPath) -> None:
        """Drops the files, failures and folders at or under `path`.

        Links in it are resolved only if it names nothing as typed: a link left where music used to be
        must not take the music at the new place with it. Exclusions stay while their folder exists.
        """
        with self._database.write() as sql:
            for spelling in spellings(path):
                condition, values = at_or_under(spelling)
                changes = sql.total_changes
                for table in ("files", "failures", "mounts", "encodings"):
                    sql.execute(f"DELETE FROM {table} WHERE {condition}", values)
                sql.execute(f"DELETE FROM folders WHERE NOT excluded AND {condition}", values)
                for folder in Folders(self._database).excluded():
                    if folder.is_relative_to(spelling) and not os.path.lexists(folder):
                        sql.execute("DELETE FROM folders WHERE path = ?", [os.fsencode(folder)])
                if sql.total_changes != changes:
                    break

    def forget_absent(self, paths: Sequence[str]) -> None:
        """As `forget`, and as added paths too."""
        with self._database.write() as sql:
            self.forget(paths)
            sql.executemany("DELETE FROM folders WHERE path = ?", [[os.fsencode(path)] for path in paths])
            Folders(self._database).put_mounts([])

    def failures(self) -> list[Failure]:
        return self._reasons("SELECT path, reason FROM failures")

    def warnings(self) -> list[Failure]:
        return self._reasons("SELECT path, warning FROM files WHERE warning != ''")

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

    def _reasons(self, sql: str) -> list[Failure]:
        return [Failure(Path(os.fsdecode(path)), reason) for path, reason in sorted(self._database.read(sql))]


def _put_track(
    sql: sqlite3.Connection, track_id: int | None, file: int, path: str, key: int, span: Span, order: bytes
) -> None:
    tags = cleaned_tags(span.tags)
    words = [value for name in _SEARCHED_TAGS for value in tags.get(name, ())] + [Path(path).stem]
    sql.execute("DELETE FROM tracks WHERE id = ?", [track_id])
    added = sql.execute(
        "INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            track_id,
            file,
            span.start,
            span.end,
            key,
            album_id(path, tags),
            order,
            "".join(dict.fromkeys(map(fold, words))),
        ],
    )
    assert added.lastrowid
    write_tags(sql, added.lastrowid, tags)
    write_lyrics(sql, added.lastrowid, span.tags.get("lyrics", ()))
    write_measured(sql, key)
