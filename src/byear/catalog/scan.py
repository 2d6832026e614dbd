"""Walks folders for files that may be music. What a file is, its content decides later, not its name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from byear.errors import why_unreadable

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


is_there = os.path.isfile
"""Whether a track's file can be had now. Unlike `Path.is_file`, it doesn't raise on a failing disk."""


class Stamp(NamedTuple):
    """What tells that a file has changed without reading it."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        return cls(status.st_size, max(min(status.st_mtime_ns, 2**63 - 1), -(2**63)))


@dataclass
class Scan:
    files: dict[str, Stamp] = field(default_factory=dict)
    contexts: dict[str, int] = field(default_factory=dict)
    """For each file, a number that changes with its status, which catches a tag editor that restores the
    modification time, and with its lyrics file and the cue sheets in its folder."""
    mounts: list[str] = field(default_factory=list)
    """Folders below the roots that are links, or other disks."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Paths that the system refused, and why."""


def is_away(root: Path) -> bool:
    """Whether an added folder is missing or empty, as an unplugged disk leaves it."""
    try:
        with os.scandir(root) as entries:
            return all(is_litter(entry.name) for entry in entries)
    except PermissionError:
        return False
    except OSError:
        return not is_there(root)


def is_gone(path: str) -> bool:
    """Whether the system says that there is no such file. One that it won't or can't look at isn't gone."""
    try:
        return not S_ISREG(Path(path).stat().st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def is_sidecar(name: str) -> bool:
    """Whether this is a cue sheet or a lyrics file, which are read with the music beside them."""
    return name[-4:].lower() in (".cue", ".lrc")


def is_litter(name: str) -> bool:
    """Whether this is a file or folder that a system keeps for itself."""
    return bool(_LITTER.fullmatch(name))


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
    sidecars: dict[str, dict[str, int]] = {}

    def leads_to_covered(link: str) -> bool:
        target = Path(os.path.realpath(link))
        # git-annex keeps the files themselves under .git, which isn't walked.
        walked = takewhile(lambda path: not is_litter(path.name), (target, *target.parents))
        return any(str(path) in covered for path in walked)

    def visit(entry: os.DirEntry[str] | Path, parent_device: int | None) -> None:
        path = os.fspath(entry)
        try:
            if entry.is_file():
                status, (folder, name) = entry.stat(), os.path.split(path)
                if folder not in sidecars:  # the file is a root
                    sidecars[folder] = {}
                    with suppress(OSError):
                        sidecars[folder] = _sidecars(_entries(folder))
                beside = sidecars[folder]
                lyrics = beside.get(name.rpartition(".")[0].casefold(), 0) + beside.get(name.casefold(), 0)
                found.files[path] = Stamp.of(status)
                found.contexts[path] = (status.st_ctime_ns + beside.get("", 0) + lyrics) % 2**62
            elif entry.is_dir() and (real := os.path.realpath(path)) not in visited and real not in left_out:
                visited.add(real)
                entries, device = _entries(path), entry.stat().st_dev
                if parent_device is not None and (entry.is_symlink() or device != parent_device):
                    found.mounts.append(path)
                sidecars[path] = _sidecars(entries)
                pending.extend((each, device) for each in reversed(entries) if wanted(each))
        except OSError as error:
            found.unreadable[path] = why_unreadable(error)

    def wanted(entry: os.DirEntry[str]) -> bool:
        if is_litter(entry.name) or entry.path in left_out:
            return False
        if entry.is_symlink() and leads_to_covered(entry.path):
            return False
        return not is_companion(entry)

    pending: list[tuple[os.DirEntry[str] | Path, int | None]] = [(root, None) for root in reversed(roots)]
    while pending:
        visit(*pending.pop())
    return found


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def _sidecars(entries: Iterable[os.DirEntry[str]]) -> dict[str, int]:
    """A number for each lyrics file, by its stem, and one under "" for all the cue sheets."""
    numbers: dict[str, int] = defaultdict(int)
    for entry in entries:
        if is_sidecar(entry.name):
            with suppress(OSError):
                status, name = entry.stat(), entry.name.casefold()
                stem = "" if name.endswith(".cue") else name[:-4]
                numbers[stem] += status.st_ctime_ns + status.st_mtime_ns + status.st_size
    return numbers
