"""The library's truth, in SQLite: files, tags, features and failures. Paths are stored as their bytes."""
