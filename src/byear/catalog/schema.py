"""The catalog's tables, as migrations. A catalog's format version is the number of them that it has had.

Never edit a migration that has been released: append another.
"""

APPLICATION_ID = int.from_bytes(b"byar")

_FIRST_FORMAT = (
    # Counts the writes, so that a reader can tell when what it holds is stale.
    "CREATE TABLE state (generation INTEGER NOT NULL)",
    "INSERT INTO state VALUES (0)",
    "CREATE TABLE folders (path BLOB PRIMARY KEY, excluded INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE sounds (key INTEGER PRIMARY KEY, seconds REAL NOT NULL)",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path BLOB NOT NULL UNIQUE,
        size INTEGER NOT NULL,
        modified INTEGER NOT NULL,
        key INTEGER NOT NULL REFERENCES sounds ON DELETE CASCADE,
        title TEXT NOT NULL,
        artist TEXT NOT NULL,
        album TEXT NOT NULL,
        genre TEXT NOT NULL,
        codec TEXT NOT NULL,
        bit_rate INTEGER NOT NULL,
        sample_rate INTEGER NOT NULL,
        channels INTEGER NOT NULL,
        lossless INTEGER NOT NULL,
        folded_artist TEXT NOT NULL,
        folded_genre TEXT NOT NULL,
        folded_words TEXT NOT NULL
    )""",
    "CREATE INDEX files_by_key ON files (key)",
    """CREATE TABLE features (
        key INTEGER NOT NULL REFERENCES sounds ON DELETE CASCADE,
        kind TEXT NOT NULL,
        version INTEGER NOT NULL,
        size INTEGER NOT NULL,
        data BLOB NOT NULL,
        UNIQUE (key, kind)
    )""",
    "CREATE INDEX features_by_kind ON features (kind, version, key, size)",
    """CREATE TABLE failures (
        path BLOB PRIMARY KEY,
        size INTEGER NOT NULL,
        modified INTEGER NOT NULL,
        reason TEXT NOT NULL,
        retries INTEGER NOT NULL
    ) WITHOUT ROWID""",
    "CREATE TABLE models (name TEXT PRIMARY KEY, data BLOB NOT NULL)",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_FIRST_FORMAT,)
