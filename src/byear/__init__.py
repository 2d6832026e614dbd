"""Search your own music by sound: `byear.Library` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from byear.errors import ByearError, LibraryError, QueryError, UnreadableError, UsageError

if TYPE_CHECKING:
    from byear.library import Library
    from byear.results import AddReport, Failure, Match, Progress, Status, Track

__all__ = [
    "AddReport",
    "ByearError",
    "Failure",
    "Library",
    "LibraryError",
    "Match",
    "Progress",
    "QueryError",
    "Status",
    "Track",
    "UnreadableError",
    "UsageError",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `byear --help` doesn't wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module 'byear' has no attribute {name!r}")
    return getattr(import_module("byear.library" if name == "Library" else "byear.results"), name)
