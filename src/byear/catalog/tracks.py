"""Reads the catalog's tracks, albums and artists, whether or not their files are there."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from byear.arrays import IntArray
from byear.catalog.albums import album_title
from byear.catalog.conditions import selecting
from byear.catalog.database import Database
from byear.catalog.names import Condition, at_or_under, fold, spellings, tidy
from byear.catalog.scan import Stamp, is_there
from byear.filters import EVERYWHERE, Where
from byear.results import Album, AnyPath, Artist, Tags, Track

_WITH_FILES = "tracks JOIN files ON files.id = file"
_TRACKS = f"""SELECT tracks.id, path, seconds, tracks.key, codec, bit_rate, sample_rate, channels, lossless,
    size, start, tracks.key != files.key, album_id,
    (SELECT json_group_array(json_array(name, value, measured)) FROM attributes WHERE track = tracks.id)
    FROM {_WITH_FILES} JOIN sounds ON sounds.key = tracks.key"""
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_FIRST_PAGE_ROWS, _PAGE_ROWS = 100, 2000


class Outline(NamedTuple):
    """Enough of a track to count it, and to tell whether its file is as it was read."""

    id: int
    path: str
    key: int
    seconds: float
    is_midi: bool
    stamp: Stamp


class Tracks:
    """Tracks come in order of path, and an album's in order of disc and track number."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, where: Where = EVERYWHERE, words: str = "") -> Iterator[Track]:
        """Read a page at a time, so that the first few are cheap."""
        ids = self.ids(where, words)
        for page in np.split(ids, range(_FIRST_PAGE_ROWS, len(ids), _PAGE_ROWS)):
            yield from self.with_ids(page)

    def ids(self, where: Where, words: str = "") -> IntArray:
        sql, values = selecting(where, words)
        rows = f"FROM (SELECT id FROM tracks WHERE {sql} ORDER BY sort_key)"
        return self._database.integers("id", rows, values)[0]

    def with_ids(self, ids: Iterable[int], where: Where = EVERYWHERE) -> list[Track]:
        return self._listed("tracks.id", ids, where)

    def with_keys(self, keys: Iterable[int], where: Where = EVERYWHERE) -> list[Track]:
        return self._listed("tracks.key", keys, where)

    def at(self, path: AnyPath) -> list[Track]:
        """The tracks of the file that this is, by this or any other path to it."""
        if named := self._select(at_or_under(*spellings(path))):
            return [track for track in named if track.path == named[0].path]
        alike = self._select(("size = ? AND modified = ?", [*Stamp.of(Path(path).stat())]))
        same = [track for track in alike if is_there(track.path) and track.path.samefile(path)]
        return [track for track in same if track.path == same[0].path]

    def keys(self, where: Where) -> IntArray:
        sql, values = selecting(where)
        return self._database.integers("key", f"FROM tracks WHERE {sql}", values)[0]

    def absent(self, where: Where = EVERYWHERE) -> list[tuple[str, int]]:
        """The path and key of each track whose file isn't there now."""
        is_folder = cache(os.path.isdir)  # a disk that is away is then asked once a folder
        sql, values = selecting(where)
        rows = self._database.read(f"SELECT path, tracks.key FROM {_WITH_FILES} WHERE {sql}", values)
        return [
            (os.fsdecode(path), key)
            for path, key in rows
            if not (is_folder(path.rpartition(os.sep.encode())[0] + os.sep.encode()) and is_there(path))
        ]

    def outlines(self, where: Where = EVERYWHERE) -> Iterator[Outline]:
        sql, values = selecting(where)
        rows = self._database.read(
            "SELECT tracks.id, path, tracks.key, seconds, codec = 'midi', size, modified "
            f"FROM {_WITH_FILES} JOIN sounds ON sounds.key = tracks.key WHERE {sql}",
            values,
        )
        for track_id, path, key, seconds, is_midi, size, modified in rows:
            yield Outline(track_id, os.fsdecode(path), key, seconds, is_midi, Stamp(size, modified))

    def count(self, where: Where = EVERYWHERE, words: str = "") -> int:
        sql, values = selecting(where, words)
        return int(self._database.read(f"SELECT count(*) FROM tracks WHERE {sql}", values)[0][0])

    def values(self, name: str) -> list[str]:
        """The values of one attribute, the commonest first."""
        # Terms are counted in the index alone. Only a few of each one's rows are read, for its spelling.
        sql = """SELECT (SELECT min(value) FROM (
                SELECT value FROM attributes WHERE name = ?1 AND term = counted.term LIMIT 100))
            FROM attributes AS counted WHERE name = ?1 GROUP BY term ORDER BY count(*) DESC, term"""
        return [value for (value,) in self._database.read(sql, [name])]

    def albums(self, where: Where, words: str) -> list[Album]:
        """In order of title. Each counts only its tracks that are within `where`."""
        sql, values = selecting(where, words)
        grouped = f"""SELECT id, min(sort_key), album_id, count(*) AS tracks, total(seconds) AS seconds,
                count(DISTINCT term) AS artists, value AS artist
            FROM tracks JOIN sounds USING (key)
            LEFT JOIN attributes ON track = id AND name = 'artist' AND position = 0
            WHERE album_id NOT NULL AND {sql} GROUP BY album_id"""
        tag = "(SELECT group_concat(value, '; ') FROM attributes WHERE track = id AND name = '{}')".format
        rows = self._database.read(
            f"""SELECT album_id, {tag("album")},
                coalesce({tag("album_artist")},
                    CASE WHEN artists > 1 THEN 'Various Artists' ELSE artist END, ''),
                CAST({tag("year")} AS INTEGER), tracks, seconds, id FROM ({grouped})""",
            values,
        )
        albums = [Album(album, album_title(title), *rest) for album, title, *rest in rows]
        return sorted(albums, key=lambda album: (fold(album.title), album.id))

    def artists(self, where: Where, words: str) -> list[Artist]:
        """Those with all of `words` in their name, in order of it."""
        sql, values = selecting(where)
        wanted = fold(words).split()
        rows = self._database.read(
            "SELECT min(value), count(DISTINCT track), count(DISTINCT album_id), min(track) "
            "FROM attributes JOIN tracks ON id = track WHERE name IN ('artist', 'album_artist') "
            f"AND {sql}{' AND instr(term, ?)' * len(wanted)} GROUP BY term ORDER BY term",
            [*values, *wanted],
        )
        return [Artist(*row) for row in rows]

    def is_empty(self) -> bool:
        return not self._database.read("SELECT 1 FROM tracks LIMIT 1")

    def is_all_midi(self) -> bool:
        recording = self._database.read("SELECT 1 FROM files WHERE codec != 'midi' LIMIT 1")
        return not recording and not self.is_empty()

    def _listed(self, column: str, wanted: Iterable[int], where: Where) -> list[Track]:
        sql, values = selecting(where, few=True)
        return self._select((f"{column} {_IN_LIST} AND {sql}", [json.dumps(list(map(int, wanted))), *values]))

    def _select(self, condition: Condition) -> list[Track]:
        sql, values = condition
        return [
            _track(*row) for row in self._database.read(f"{_TRACKS} WHERE {sql} ORDER BY sort_key", values)
        ]


def _track(
    track_id: int,
    stored_path: bytes,
    seconds: float,
    key: int,
    codec: str,
    bit_rate: int,
    sample_rate: int,
    channels: int,
    lossless: int,
    size: int,
    start: float,
    is_span: int,
    album_id: int | None,
    attributes: str,
) -> Track:
    tags: dict[str, tuple[str, ...]] = {}
    measured: dict[str, tuple[str, ...]] = {}
    for name, value, is_measured in json.loads(attributes):
        source = measured if is_measured else tags
        source[name] = (*source.get(name, ()), value)
    path = Path(os.fsdecode(stored_path))
    return Track(
        id=track_id,
        path=path,
        seconds=seconds,
        key=key,
        codec=codec,
        bit_rate=bit_rate,
        sample_rate=sample_rate,
        channels=channels,
        lossless=bool(lossless),
        size=size,
        offset=start,
        is_span=bool(is_span),
        album_id=album_id,
        tags=tags,
        **attribute_fields(path, measured | tags),
    )


def attribute_fields(path: Path, values: Tags) -> dict[str, Any]:
    """The fields of a `Track` that come from its cleaned tags, and from what was measured."""

    def text(name: str) -> str:
        return "; ".join(values.get(name, ()))

    def first(name: str, convert: type) -> Any:
        return convert(values[name][0]) if name in values else None

    return {
        "title": text("title") or tidy(path.stem),
        "artist": text("artist") or text("album_artist"),
        "album": text("album"),
        "genre": text("genre"),
        "album_artist": text("album_artist"),
        "composer": text("composer"),
        "year": first("year", int),
        "track_number": first("track_number", int),
        "disc_number": first("disc_number", int),
        "bpm": first("bpm", float),
        "musical_key": first("musical_key", str) or "",
        "loudness": first("loudness", float),
        "styles": values.get("style", ()),
    }
