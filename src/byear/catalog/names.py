"""How tags and paths are stored, and matched with what a user types: `tidy`, then `plain`, then `fold`."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from byear.results import AnyPath

MAX_TAG_LENGTH = 1000
# Unicode splits none of these.
_PLAIN_LETTERS = str.maketrans("øłđðı", "olddi") | str.maketrans({"æ": "ae", "œ": "oe"})

Condition = tuple[str, list[object]]
"""A piece of SQL, and the values of its parameters."""


def tidy(text: str) -> str:
    """A tag or a file's name as one line of valid, composed Unicode with no control characters."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", text[:MAX_TAG_LENGTH])
    return unicodedata.normalize("NFC", re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]+", " ", text)).strip()


def plain(text: str) -> str:
    """Text without case, odd spacing or backslashes, but with all that may tell two names apart."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().replace("\\", "/").split())


def fold(text: str) -> str:
    """The words of `text` without case, accents or punctuation, each with a space on both sides."""
    if text.isascii() and (words := re.findall("[a-z0-9]+", text[:MAX_TAG_LENGTH].lower().replace("'", ""))):
        return f" {' '.join(words)} "  # the same as below, and ten times as quick
    text = unicodedata.normalize("NFKD", plain(text)).translate(_PLAIN_LETTERS)
    text = re.sub("[\u0300-\u036f'’]", "", text)
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    return f" {' '.join(words or text.split())} "


def real_path(path: AnyPath) -> Path:
    """Absolute, with links to folders resolved. A link to a file keeps its own name."""
    path = Path(os.path.expanduser(path))
    return (
        Path(os.path.realpath(path.parent), path.name)
        if os.path.isfile(path)
        else Path(os.path.realpath(path))
    )


def spellings(path: AnyPath) -> list[Path]:
    """The path as it was typed, and then with its links resolved, if that differs."""
    return list(dict.fromkeys([Path(os.path.abspath(os.path.expanduser(path))), real_path(path)]))


def at_or_under(*paths: Path) -> Condition:
    """Rows whose `path` is one of these files, or lies in one of these folders."""
    ranges: list[object] = []
    for path in map(os.fsencode, paths):
        stem = path.rstrip(os.sep.encode())
        ranges += [path, stem + os.sep.encode(), stem + bytes([ord(os.sep) + 1])]
    return f"({' OR '.join(['path = ? OR (path >= ? AND path < ?)'] * len(paths))})", ranges


def containing(paths: Iterable[Path], path: AnyPath) -> Path | None:
    """The innermost of `paths` that `path` is at or under."""
    return max((each for each in paths if Path(path).is_relative_to(each)), default=None)


def within(folders: Iterable[Path]) -> Callable[[str], bool]:
    """Tells whether a path is at or under one of `folders`, quickly."""
    prefixes = tuple(str(folder).rstrip(os.sep) + os.sep for folder in folders)
    return lambda path: (path + os.sep).startswith(prefixes)
