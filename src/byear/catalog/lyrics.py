"""The tracks' lyrics, in SQLite's full-text index, and the search for a few half-remembered words.

A row's id is its track's. The index holds each word, and each two neighbours run together as one term: "in"
and "the" are in every song, but "inthe" is in few enough to list. The tracks with the most and rarest of a
query's terms are then compared with it word by word. Where no spaces are written, a character is a word.
"""

import json
import math
import re
import sqlite3
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from byear.arrays import IntArray
from byear.catalog.conditions import selecting
from byear.catalog.database import Database
from byear.catalog.names import MAX_TAG_LENGTH, fold
from byear.filters import Where
from byear.media.lrc import Line, read_lines

MAX_QUERY_WORDS = 40
"""Any more add nothing, and aren't read."""
_UNSPACED = re.compile(
    "([\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff][\u3099\u309a]?)"
)
"""Thai, kana and Chinese characters."""
_COMMON_TRACKS = 4000
"""A term that so many tracks have says little, and would cost more than a millisecond to list."""
_COMPARED_TRACKS = 50


class Found(NamedTuple):
    track_id: int
    wrong_words: int
    """How many of the query's were changed, added or left out."""
    line: Line
    """The one in which the words begin."""


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    parts = (text[at : at + MAX_TAG_LENGTH] for at in range(0, len(text), MAX_TAG_LENGTH))
    return [word for word in _UNSPACED.sub(r" \1 ", "".join(map(fold, parts))).split() if not _is_sign(word)]


def write_lyrics(sql: sqlite3.Connection, track_id: int, values: Sequence[str]) -> None:
    """Gives a new track the values of its "lyrics" tag."""
    if text := "\n".join(values):
        terms = " ".join(_terms([word for line in read_lines(text) for word in words_of(line.text)]))
        sql.execute("INSERT INTO lyrics (rowid, words, text) VALUES (?, ?, ?)", [track_id, terms, text])


class Lyrics:
    def __init__(self, database: Database) -> None:
        self._database = database

    def text(self, track_id: int) -> str:
        """A track's lyrics, or ""."""
        rows = self._database.read("SELECT text FROM lyrics WHERE rowid = ?", [track_id])
        return str(rows[0][0]) if rows else ""

    def search(self, words: Sequence[str], where: Where, *, top: int) -> list[Found]:
        """The tracks whose lyrics come nearest to `words`, from `words_of`, if any come near enough.

        There may be more than `top`, all with as few wrong words.
        """
        if not words:
            return []
        count = max(top, _COMPARED_TRACKS)
        found = self._compared(words, self._having(_terms(words), where, count).tolist())
        # Of fewer than four words, what is left without one is in too many songs.
        forgiven = (len(words) - 1) // 2 if len(words) >= 4 else 0
        if forgiven and all(each.wrong_words for each in found):
            found = self._compared(words, self._likeliest(_terms(words), where, count))
        fewest = min([forgiven, *(each.wrong_words for each in found)])
        return [each for each in found if each.wrong_words == fewest]

    def _having(self, terms: Sequence[str], where: Where, limit: int) -> IntArray:
        sql, values = selecting(where, few=True)
        within = f"AND EXISTS (SELECT 1 FROM tracks WHERE id = lyrics.rowid AND {sql})"
        query = f"SELECT rowid FROM lyrics WHERE lyrics MATCH ? {'' if where.everything else within} LIMIT ?"
        phrase = " ".join(f'"{term}"' for term in terms)
        return self._database.integers("rowid", f"FROM ({query})", [phrase, *values, limit])[0]

    def _likeliest(self, terms: Sequence[str], where: Where, count: int) -> list[int]:
        """The tracks with the most of `terms`, each weighted by its inverse document frequency."""
        lists = [self._having([term], where, _COMMON_TRACKS) for term in terms]
        tracks, places = np.unique(np.concatenate(lists), return_inverse=True)
        weights = [math.log(2 * _COMMON_TRACKS / (len(each) + 1)) for each in lists]
        scores = np.bincount(places, np.repeat(weights, [len(each) for each in lists]))
        return list(tracks[np.argsort(-scores, kind="stable")[:count]].tolist())

    def _compared(self, words: Sequence[str], track_ids: list[int]) -> list[Found]:
        sql = "SELECT rowid, text FROM lyrics WHERE rowid IN (SELECT value FROM json_each(?))"
        texts = dict(self._database.read(sql, [json.dumps(track_ids)]))
        return [Found(each, *_nearest_line(words, texts[each])) for each in track_ids if each in texts]


def _is_sign(word: str) -> bool:
    return word.isascii() and not word.isalnum()


def _terms(words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*words, *map("".join, pairwise(words))]))


def _nearest_line(query: Sequence[str], lyrics: str) -> tuple[int, Line]:
    """The least edit distance from `query` to any run of words (Sellers, 1980), and where that run begins."""
    placed = [(word, line) for line in read_lines(lyrics) for word in words_of(line.text)]
    backward = np.array([hash(word) for word, _ in reversed(placed)])
    steps = np.arange(len(placed) + 1)
    costs = np.zeros_like(steps)
    for done, word in enumerate(reversed(query), 1):
        costs = np.append(done, np.minimum(costs[:-1] + (backward != hash(word)), costs[1:] + 1))
        costs = np.minimum.accumulate(costs - steps) + steps
    by_start = costs[:0:-1]
    first = int(by_start.argmin())
    # A wrong first word costs the same whether it stands for the word before or for none. Take none.
    while (
        first + 1 < len(placed)
        and 0 < by_start[first] == by_start[first + 1]
        and placed[first][0] != query[0]
    ):
        first += 1
    return int(by_start[first]), placed[first][1]
