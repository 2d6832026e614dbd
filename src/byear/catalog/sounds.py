"""The catalog's analysis: features, stored by the hash of the sound, and models trained on the library."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from byear.arrays import IntArray
from byear.catalog.database import Database
from byear.features import Kind


class Sounds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, key: int, seconds: float, features: Mapping[Kind, bytes]) -> None:
        rows = [(key, kind.name, kind.version, len(data), data) for kind, data in features.items()]
        with self._database.write() as sql:
            sql.execute("INSERT OR IGNORE INTO sounds VALUES (?, ?)", [key, seconds])
            sql.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?, ?, ?)", rows)

    def features(self, kind: Kind, key: int) -> bytes | None:
        rows = self._database.read(
            "SELECT data FROM features WHERE key = ? AND kind = ? AND version = ?",
            [int(key), kind.name, kind.version],
        )
        return rows[0][0] if rows else None

    def versions(self, key: int) -> dict[str, int]:
        """The version of each kind that this sound has."""
        return dict(self._database.read("SELECT kind, version FROM features WHERE key = ?", [key]))

    def inventory(self, kind: Kind) -> tuple[IntArray, IntArray]:
        """The files' keys, ascending, whose features of this kind aren't empty, and their sizes in bytes."""
        rows = self._database.read(
            "SELECT key, size FROM features WHERE kind = ? AND version = ? AND size > 0 "
            "AND EXISTS (SELECT 1 FROM files WHERE files.key = features.key) ORDER BY key",
            [kind.name, kind.version],
        )
        table = np.fromiter(chain.from_iterable(rows), np.int64, 2 * len(rows))
        return table[0::2].copy(), table[1::2].copy()

    def lacking(self, kind: Kind) -> list[int]:
        """The keys of files that haven't been analysed for this version of this kind."""
        which, rows = [kind.name, kind.version], "FROM features WHERE kind = ? AND version = ?"
        if self._database.read(f"SELECT count(*) = (SELECT count(*) FROM sounds) {rows}", which)[0][0]:
            return []  # the usual case, and much the quicker to tell
        sql = f"SELECT DISTINCT key FROM files WHERE key NOT IN (SELECT key {rows})"
        return [key for (key,) in self._database.read(sql, which)]

    def has_any(self, kind: Kind) -> bool:
        sql = "SELECT 1 FROM features WHERE kind = ? AND version = ? LIMIT 1"
        return bool(self._database.read(sql, [kind.name, kind.version]))

    def drop_unused(self) -> None:
        """Deletes the analysis of sounds that no file in the catalog has any more."""
        with self._database.write() as sql:
            dropped = sql.execute("DELETE FROM sounds WHERE key NOT IN (SELECT key FROM files)").rowcount
        if dropped:
            self._database.shrink()

    def model(self, name: str) -> bytes | None:
        rows = self._database.read("SELECT data FROM models WHERE name = ?", [name])
        return rows[0][0] if rows else None

    def put_model(self, name: str, data: bytes) -> None:
        with self._database.write() as sql:
            sql.execute("INSERT OR REPLACE INTO models VALUES (?, ?)", [name, data])
