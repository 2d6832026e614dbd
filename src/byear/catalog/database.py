"""One SQLite connection, shared by threads. All SQL passes through `read` or `write`."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from byear.arrays import IntArray
from byear.catalog import schema
from byear.errors import LibraryError


class Database:
    """Opens the catalog at `path`, making or upgrading it as needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guard():
            self._connection = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            try:
                self._connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")
                if self._version() < len(schema.MIGRATIONS):
                    self._migrate()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._guard():
            return self._connection.execute(sql, parameters).fetchall()

    def integers(self, columns: str, rows: str, parameters: Sequence[object] = ()) -> list[IntArray]:
        """`SELECT columns rows`, with spaces between the columns. As text they cross several times faster."""
        lists = ", ".join(f"group_concat({name})" for name in columns.split())
        (texts,) = self.read(f"SELECT {lists} {rows}", parameters)
        return [np.fromstring(text or "", np.int64, sep=",") for text in texts]

    @contextmanager
    def write(self, *, counted: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction, which joins the one that this thread has open, if any.

        One that changes no track and no features needn't be `counted` in the generation.
        """
        with self._guard():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                changes = self._connection.total_changes
                yield self._connection
                if counted and self._connection.total_changes != changes:
                    self._connection.execute("UPDATE state SET generation = generation + 1")

    def generation(self) -> int:
        """A number that every counted change raises, in any process."""
        return int(self.read("SELECT generation FROM state")[0][0])

    def shrink(self) -> None:
        """Gives the space of deleted rows back to the disk."""
        with self._guard():
            self._connection.executescript("PRAGMA incremental_vacuum")

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                raise LibraryError(f"{self.path}: {error}.{_advice(error)}") from error

    def _version(self) -> int:
        ((version, owner, tables),) = self.read(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if tables and owner != schema.APPLICATION_ID:
            raise LibraryError(f"{self.path} belongs to another program. Choose another library folder.")
        if version > len(schema.MIGRATIONS):
            raise LibraryError(f"{self.path.parent} was written by a newer byear. Upgrade byear to open it.")
        return int(version)

    def _migrate(self) -> None:
        from filelock import FileLock

        with FileLock(self.path.with_suffix(".lock")):  # SQLite doesn't wait its turn to change journal mode
            self._connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            with self.write() as sql:
                for migration in schema.MIGRATIONS[self._version() :]:
                    for step in migration:
                        sql.execute(step) if isinstance(step, str) else step(sql)
                sql.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                sql.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")


def _advice(error: sqlite3.DatabaseError) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return " What was stored before is safe. Free some space on that disk, and run this again."
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return " Restore it from a backup, or move it away and add your music again."
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return " The library's folder must be one that you can write to."
    return ""
