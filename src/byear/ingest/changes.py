"""Tells which files and folders may have changed.

The system's notifications do most of it, at no cost while nothing happens. They say nothing of what another
machine writes to a network share, which is polled instead, nor of a disk that comes or goes.
"""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from byear.catalog.scan import is_away, is_litter

_TICK_MILLISECONDS = 1000
_POLL_SECONDS = 2.0
_POLLING_SHARE = 0.05
"""Of the time, this much goes into polling a share's folders at most, and as much into its files."""
_SHARED = ("nfs", "cifs", "smb", "fuse", "9p", "afp", "webdav", "virtiofs", "drvfs", "vboxsf", "ceph")

_log = logging.getLogger(__name__)


def changes(roots: Callable[[], Sequence[Path]], stop: threading.Event) -> Iterator[set[Path]]:
    """About every second until `stop`, the paths that were touched, which may be none.

    `roots` is asked again and again. They all come whole at first, and whenever one comes or goes.
    """
    import watchfiles

    polling_all = False
    while not stop.is_set():
        present = _present(roots())
        polled = list(present) if polling_all else _on_shares(list(present))
        poller, touched = _Poller(polled), set(present)
        try:
            for events in watchfiles.watch(
                *(root for root in present if root not in polled),
                watch_filter=None,
                stop_event=stop,
                debounce=_TICK_MILLISECONDS,
                step=_TICK_MILLISECONDS // 4,
                rust_timeout=_TICK_MILLISECONDS,
                yield_on_timeout=True,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                yield touched | {Path(path) for _, path in events} | poller.changed()
                touched = set()
                if _present(roots()) != present:
                    break
        except FileNotFoundError, RuntimeError:  # a root went away just now, or a name isn't Unicode
            stop.wait(_POLL_SECONDS)
        except (OSError, UnicodeError) as error:
            if polling_all:
                raise
            _log.warning("The system won't watch these folders (%s), so they are polled.", error)
            polling_all = True


def _on_shares(paths: Sequence[Path]) -> list[Path]:
    """Those on a file system that other machines may write to."""
    import psutil

    mounts = sorted(psutil.disk_partitions(all=True), key=lambda mount: -len(mount.mountpoint))

    def is_shared(path: Path) -> bool:
        for mount in mounts:
            if path.is_relative_to(mount.mountpoint):
                return "remote" in mount.opts or (
                    mount.fstype.startswith(_SHARED) and mount.fstype != "fuseblk"
                )
        return True  # such as \\server\music

    return [path for path in paths if is_shared(Path(os.path.realpath(path)))]


def _present(roots: Sequence[Path]) -> dict[Path, tuple[int, int, bool]]:
    """The roots that exist, each with what changes when a disk is mounted there or unplugged."""
    present = {}
    for root in roots:
        with suppress(OSError):
            status = root.stat()
            present[root] = (status.st_dev, status.st_ino, is_away(root))
    return present


class _Poller:
    """A folder's time shows a file that is made or moved there. One rewritten in place shows only itself."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._folders: dict[str, int] = {}
        self._files: dict[str, int] = {}
        self._turns: deque[str] = deque()
        self._due = 0.0
        for root in map(str, roots):
            self._take_in(root, os.path.isdir(root))

    def changed(self) -> set[Path]:
        if (began := time.monotonic()) < self._due:
            return set()
        changed = []
        for folder, before in list(self._folders.items()):
            if _time_of(folder) != before:
                changed += self._take_in(folder, True)
        pause = max(_POLL_SECONDS, (time.monotonic() - began) / _POLLING_SHARE)
        self._due, until = began + pause, time.monotonic() + pause * _POLLING_SHARE
        self._turns = self._turns or deque(self._files)
        while self._turns and time.monotonic() < until:
            if self._files[file := self._turns.popleft()] != _time_of(file):
                changed += self._take_in(file, False)
        return set(map(Path, changed))

    def _take_in(self, path: str, is_folder: bool) -> list[str]:
        """Notes the time of a file, or of a folder and all that is new in it. Returns the files noted."""
        if not is_folder:
            self._files[path] = _time_of(path)
            return [path]
        self._folders[path], noted = _time_of(path), []
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if not (entry.path in self._folders or entry.path in self._files or is_litter(entry.name)):
                    noted += self._take_in(entry.path, entry.is_dir(follow_symlinks=False))
        return noted


def _time_of(path: str) -> int:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return -1
    return status.st_mtime_ns + status.st_ctime_ns + status.st_size
