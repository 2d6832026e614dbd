"""Walks folders for files that may be music. What a file is, its content decides later, not its name."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from byear.catalog.files import Stamp

# Not every name with a leading dot is litter: ".38 Special" is a band.
_LITTER = re.compile(
    r"\._.*|\.Trash.*|\.DS_Store|\.AppleDouble|\.Spotlight-V100|\.fseventsd|__MACOSX|@eaDir|\.@__thumb"
    r"|[#@]recycle|[#.]snapshots?|\$RECYCLE\.BIN|System Volume Information|lost\+found"
    r"|\.git|\.stfolder|\.stversions|\.nomedia|\.directory",
    re.IGNORECASE | re.DOTALL,
)
_COMPANIONS = re.compile(
    r"\.(jpe?g|png|gif|bmp|webp|tiff?|pdf|txt|nfo|log|cue|lrc|cdg|srt|m3u8?|pls|xspf|wpl|sfv|md5|ffp|accurip"
    r"|db|ini|xml|json|csv|pv|html?|url|zip|rar|7z|torrent|part|crdownload|tmp|asd|sf2)$",
    re.IGNORECASE,
)


@dataclass
class Scan:
    files: dict[str, Stamp] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Paths that the system refused, and why."""


def is_companion(path: os.PathLike[str]) -> bool:
    """Whether this is a picture, text or playlist of the kind that lies beside music."""
    return bool(_COMPANIONS.search(os.fspath(path)[-16:])) and not os.path.isdir(path)


def scan(roots: Sequence[Path], *, known_roots: Sequence[Path], excluded: Iterable[Path]) -> Scan:
    """The files at or under `roots`, each once.

    Links are followed, unless they lead into a known root, which has those files under their own names.
    """
    found, left_out = Scan(), {str(path) for path in excluded}
    covered = left_out | {str(root) for root in known_roots}
    visited: set[str] = set()

    def leads_to_covered(link: str) -> bool:
        target = Path(os.path.realpath(link))
        # git-annex keeps the files themselves under .git, which isn't walked.
        walked = takewhile(lambda path: not _LITTER.fullmatch(path.name), (target, *target.parents))
        return any(str(path) in covered for path in walked)

    def visit(entry: os.DirEntry[str] | Path) -> None:
        path = os.fspath(entry)
        try:
            if entry.is_file():
                found.files[path] = Stamp.of(entry.stat())
            elif entry.is_dir() and (real := os.path.realpath(path)) not in visited and real not in left_out:
                visited.add(real)
                with os.scandir(path) as entries:
                    inside = sorted(filter(wanted, entries), key=lambda each: each.name)
                pending.extend(reversed(inside))
        except OSError as error:
            found.unreadable[path] = f"it can't be read: {error.strerror}."

    def wanted(entry: os.DirEntry[str]) -> bool:
        if _LITTER.fullmatch(entry.name) or entry.path in left_out:
            return False
        if entry.is_symlink() and leads_to_covered(entry.path):
            return False
        return not is_companion(entry)

    pending: list[os.DirEntry[str] | Path] = list(reversed(roots))
    while pending:
        visit(pending.pop())
    return found
