"""The catalog's analysis: features, stored by the hash of the sound, and models trained on the library."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xxhash

from byear.arrays import IntArray
from byear.catalog.attributes import cleaned, write_measured
from byear.catalog.database import Database
from byear.features import Analysis

_USABLE = "FROM features WHERE kind = ? AND version = ?"
_UNCHECKED = 0
"""The checksum of features that format 1 stored."""
_OUTDATED = -1
"""The recipe of features that were derived from outdated ones."""


class Inventory(NamedTuple):
    """Sounds in ascending order of key, with the bytes of their features, and a checksum of those."""

    keys: IntArray
    sizes: IntArray
    checksums: IntArray


class Sounds:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.dropped = 0
        """How many features have been found damaged, and dropped."""

    def put(self, key: int, seconds: float, features: Mapping[Analysis, bytes]) -> None:
        with self._database.write() as sql:
            sql.execute("INSERT OR IGNORE INTO sounds (key, seconds) VALUES (?, ?)", [key, seconds])
            for analysis, data in features.items():
                self.put_features(analysis, key, data)

    def put_features(self, analysis: Analysis, key: int, data: bytes, *, current: bool = True) -> None:
        """Stores them, unless the sound has been removed meanwhile."""
        recipe = analysis.recipe if current else _OUTDATED
        with self._database.write() as sql:
            sql.execute(
                "INSERT OR REPLACE INTO features SELECT key, ?, ?, ?, ?, ?, ? FROM sounds WHERE key = ?",
                [analysis.name, analysis.version, len(data), data, recipe, _checksum(data), int(key)],
            )
            if analysis.attributes:
                measured = json.dumps(cleaned(analysis.attributes(data)) if data else {})
                sql.execute(
                    "UPDATE sounds SET measured = json_set(measured, ?, json(?)) WHERE key = ?",
                    [f'$."{analysis.name}"', measured, int(key)],
                )
                write_measured(sql, int(key))

    def features(self, analysis: Analysis, key: int) -> bytes | None:
        """None if there are none that can be used. Damaged ones are dropped, so that `add` redoes them."""
        which = [analysis.name, analysis.version, int(key)]
        rows = self._database.read(f"SELECT data, checksum {_USABLE} AND key = ?", which)
        if not rows:
            return None
        ((data, checksum),) = rows
        if isinstance(data, bytes) and checksum in (_UNCHECKED, _checksum(data)):
            return data
        self._drop(analysis, key, checksum)
        return None

    def distrust(self, analyses: Sequence[Analysis], key: int) -> bool:
        """Drops those of a sound's features that have no checksum to vouch for them. Were there any?"""
        return sum(self._drop(analysis, key, _UNCHECKED) for analysis in analyses) > 0

    def current(self, analyses: Sequence[Analysis], key: int) -> list[Analysis]:
        """Those of `analyses` that are up to date for this sound."""
        stored = self._database.read("SELECT kind, version, recipe FROM features WHERE key = ?", [key])
        return [each for each in analyses if (each.name, each.version, each.recipe) in stored]

    def inventory(self, analyses: Sequence[Analysis]) -> Inventory:
        """The tracks' sounds that have usable, non-empty features of every one of `analyses`."""
        keys = np.unique(self._database.integers("key", "FROM tracks")[0])
        sizes, checksums = np.zeros((2, len(keys)), np.int64)
        for analysis in analyses:
            own = self._database.integers(
                "key size checksum", f"{_USABLE} AND size > 0", [analysis.name, analysis.version]
            )
            keys, old, new = np.intersect1d(keys, own[0], assume_unique=True, return_indices=True)
            sizes, checksums = sizes[old] + own[1][new], checksums[old] ^ own[2][new]
        return Inventory(keys, sizes, checksums)

    def lacking(self, analysis: Analysis, *, outdated: bool = False) -> list[int]:
        """The keys of tracks that have no usable features, and with `outdated` those not up to date too."""
        rows, which = _USABLE, [analysis.name, analysis.version]
        if outdated:
            rows, which = f"{rows} AND recipe = ?", [*which, analysis.recipe]
        if self._database.read(f"SELECT count(*) = (SELECT count(*) FROM sounds) {rows}", which)[0][0]:
            return []  # the usual case, and much the quicker to tell
        sql = f"SELECT DISTINCT key FROM tracks WHERE key NOT IN (SELECT key {rows})"
        return [key for (key,) in self._database.read(sql, which)]

    def has_any(self, analysis: Analysis) -> bool:
        return bool(self._database.read(f"SELECT 1 {_USABLE} LIMIT 1", [analysis.name, analysis.version]))

    def drop_unused(self) -> None:
        """Deletes the analysis of sounds that no track in the catalog has any more."""
        with self._database.write() as sql:
            dropped = sql.execute("DELETE FROM sounds WHERE key NOT IN (SELECT key FROM tracks)").rowcount
        if dropped:
            self._database.shrink()

    def model(self, name: str) -> bytes | None:
        rows = self._database.read("SELECT data FROM models WHERE name = ?", [name])
        return rows[0][0] if rows else None

    def put_model(self, name: str, data: bytes) -> None:
        with self._database.write(counted=False) as sql:
            sql.execute("INSERT OR REPLACE INTO models VALUES (?, ?)", [name, data])

    def _drop(self, analysis: Analysis, key: int, checksum: int) -> int:
        with self._database.write() as sql:
            which = [analysis.name, analysis.version, int(key), checksum]
            dropped = sql.execute(f"DELETE {_USABLE} AND key = ? AND checksum = ?", which).rowcount
            self.dropped += dropped
        return dropped


def _checksum(data: bytes) -> int:
    return xxhash.xxh32_intdigest(data) + 1
