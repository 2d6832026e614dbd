"""Filters and words as conditions on the table `tracks`."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from byear.catalog.names import Condition, at_or_under, fold, spellings
from byear.filters import Where
from byear.media.tag_names import MUSICBRAINZ_IDS
from byear.results import AnyPath

_ARTISTS = "name IN ('artist', 'album_artist')"
_IDS = f"name IN {MUSICBRAINZ_IDS}"
_TERMS_WITH = """WITH RECURSIVE terms(known) AS (
        VALUES ('') UNION ALL
        SELECT (SELECT min(term) FROM attributes WHERE name = ? AND term > known)
        FROM terms WHERE known NOT NULL
    ) SELECT known FROM terms WHERE instr(known, ?)"""
"""An attribute's terms that hold a phrase. It skips through the index, which is quick where they are few."""
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)


def selecting(where: Where, words: str = "", *, few: bool = False) -> Condition:
    """The tracks within `where` that have every one of `words` in their tags or file name.

    A MusicBrainz id counts only whole and alone, or short words would be found in ids.
    With `few`, the condition is put to each track in turn, which is quicker where another picks out few.
    """

    def related(own: str, column: str, table: str, condition: Condition) -> Condition:
        sql, values = condition
        if few:
            return f"EXISTS (SELECT 1 FROM {table} WHERE {column} = tracks.{own} AND {sql})", values
        return f"tracks.{own} IN (SELECT {column} FROM {table} WHERE {sql})", values

    # For one track, SQLite would rather go through a whole range of terms than through that track's rows.
    attributes = "attributes INDEXED BY sqlite_autoindex_attributes_1" if few else "attributes"
    conditions = [related("id", "track", attributes, each) for each in _of_attributes(where)]
    if where.under:
        conditions.append(related("file", "id", "files", at_or_under(*spellings(where.under))))
    if where.exclude:
        sql, values = related("file", "id", *_files_in(where.exclude))
        conditions.append((f"NOT {sql}", values))
    if where.album_id is not None:
        conditions.append(("album_id = ?", [min(max(where.album_id, -1), 2**63 - 1)]))
    if where.without:
        conditions.append(
            ("tracks.id NOT IN (SELECT value FROM json_each(?))", [json.dumps([*where.without])])
        )
    if _UUID.fullmatch(words.strip()):
        sql, values = related("id", "track", attributes, (f"{_IDS} AND term = ?", [fold(words)]))
        conditions.append((f"({sql} OR instr(words, ?))", [*values, fold(words)]))
    else:
        conditions += [("instr(words, ?)", [word]) for word in fold(words).split()]
    return " AND ".join(sql for sql, _ in conditions) or "1", [v for _, values in conditions for v in values]


def _files_in(folders: Sequence[AnyPath]) -> tuple[str, Condition]:
    """A table and a condition. The folders are rows, since SQLite takes only 1,000 terms in a condition."""
    paths = [os.fsencode(path).rstrip(os.sep.encode()) for folder in folders for path in spellings(folder)]
    inside, past = (f"CAST(column1 || '{end}' AS BLOB)" for end in (os.sep, chr(ord(os.sep) + 1)))
    return f"(VALUES {', '.join(['(?)'] * len(paths))}) CROSS JOIN files", (
        f"path >= column1 AND path < {past} AND (path = column1 OR path >= {inside})",
        [*paths],
    )


def _of_attributes(where: Where) -> Iterator[Condition]:
    """A track is within `where` if, for each of these, one of its attributes meets it."""
    if where.artist:
        yield f"{_ARTISTS} AND instr(term, ?)", [fold(where.artist)]
    if where.artist_is:
        yield f"{_ARTISTS} AND term = ?", [fold(where.artist_is)]
    if where.album:
        yield "name = 'album' AND instr(term, ?)", [fold(where.album)]
    styles = [("style", word) for word in fold(where.style or "").split()]
    for name, phrase in [("genre", where.genre), *styles]:
        if phrase:
            yield f"name = ? AND term IN ({_TERMS_WITH})", [name, name, fold(phrase)]
    for name, bounds in (("bpm", where.bpm), ("year", where.year)):
        if bounds:
            yield "name = ? AND term BETWEEN ? AND ?", [name, *bounds]
    if where.key:
        yield f"name = 'musical_key' AND term IN ({', '.join('?' * len(where.key))})", [*where.key]
