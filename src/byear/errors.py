"""What byear raises. Each message is a sentence for the user: the cause, and the way out."""


class ByearError(Exception):
    """Base of every error that byear raises on purpose."""


class UnreadableError(ByearError):
    """A file can't be decoded, or holds nothing to analyse."""


class QueryError(ByearError):
    """A query can't be used: no tune in it, too short, too long, or no such track."""


class LibraryError(ByearError):
    """The library can't be opened or written, or holds nothing to search."""


class UsageError(ByearError, ValueError):
    """An argument is out of range, or doesn't go with another."""


def why_unreadable(error: UnreadableError | OSError) -> str:
    """What went wrong with a file, to follow its name."""
    if isinstance(error, OSError):
        return f"it can't be read: {str(error.strerror or error).rstrip('.')}."
    return str(error)
