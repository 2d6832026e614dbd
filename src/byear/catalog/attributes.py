"""A track's attributes: its tags, and what was measured from its sound where no tag says the same."""

import json
import math
import sqlite3

from byear.catalog.names import fold, tidy
from byear.keys import parse_key
from byear.results import Attributes, Tags

_COUNTS = ("year", "track_number", "disc_number")
_NUMBERS = (*_COUNTS, "bpm", "loudness")
_MOST_VALUES = 100
_INSERT = "INSERT INTO attributes VALUES (?, ?, ?, ?, ?, ?)"


def cleaned(attributes: Attributes) -> Tags:
    """Each value once, as one line of text, less those that are empty or aren't the number or key due."""
    values = {
        name: tuple(dict.fromkeys(filter(None, (_cleaned(name, value) for value in given[:_MOST_VALUES]))))
        for name, given in attributes.items()
    }
    return {name: kept for name, kept in values.items() if kept}


def cleaned_tags(tags: Tags) -> Tags:
    """A track's tags as the catalog keeps them. Lyrics have a table of their own."""
    return cleaned({name: values for name, values in tags.items() if name != "lyrics"})


def write_tags(sql: sqlite3.Connection, track_id: int, tags: Tags) -> None:
    """Gives a new track its `cleaned_tags`. `write_measured` comes next."""
    sql.executemany(_INSERT, _rows(track_id, tags, measured=False))


def write_measured(sql: sqlite3.Connection, key: int) -> None:
    """Gives what was measured of a sound to its tracks."""
    for track_id, stored in sql.execute(
        "SELECT id, measured FROM tracks JOIN sounds USING (key) WHERE key = ? AND measured != '{}'", [key]
    ).fetchall():
        sql.execute("DELETE FROM attributes WHERE track = ? AND measured", [track_id])
        tagged = {name for (name,) in sql.execute("SELECT name FROM attributes WHERE track = ?", [track_id])}
        measured = {
            name: values
            for of_one_analysis in json.loads(stored).values()
            for name, values in of_one_analysis.items()
            if name not in tagged
        }
        sql.executemany(_INSERT, _rows(track_id, measured, measured=True))


def _rows(track_id: int, attributes: Tags, *, measured: bool) -> list[tuple[object, ...]]:
    return [
        (track_id, name, position, measured, value, _term(name, value))
        for name, values in attributes.items()
        for position, value in enumerate(values)
    ]


def _term(name: str, value: str) -> str | float:
    return float(value) if name in _NUMBERS else value if name == "musical_key" else fold(value)


def _cleaned(name: str, value: str | float) -> str:
    text = tidy(str(value))
    if name == "musical_key":
        return parse_key(text)
    if name not in _NUMBERS:
        return text
    try:
        number = float(text)
    except ValueError:
        return ""
    least = -math.inf if name == "loudness" else 0  # taggers write 0 for "unknown"
    return f"{round(number, 0 if name in _COUNTS else 2):g}" if least < number < 100_000 else ""
