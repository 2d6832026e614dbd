"""Compares the folders with the catalog, to find what an `add` has to read."""

import os
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from byear.catalog.files import Files, Stamp, is_away, is_there
from byear.catalog.names import real_path
from byear.catalog.scan import Scan, scan


@dataclass(frozen=True)
class Plan:
    found: Scan
    todo: dict[str, Stamp]
    unchanged: int
    vacated: dict[int, list[str]]
    """By key, the catalog's paths that have no file now, or are only another way to a found one."""
    stale_failures: list[str]
    away: list[Path]


def plan(files: Files, roots: Sequence[Path], *, lacking: Set[int], excluded: Sequence[Path]) -> Plan:
    """What is new, changed, or `lacking` some analysis under `roots`."""
    found = scan(roots, known_roots=[real_path(root) for root in files.folders()], excluded=excluded)
    known, failed = files.known(), files.failed()
    todo, unchanged = {}, 0
    for path, stamp in found.files.items():
        if (failure := failed.get(path)) and failure.stamp == stamp and not failure.retries:
            continue
        if (track := known.get(path)) and track.stamp == stamp and track.key not in lacking:
            unchanged += 1
        else:
            todo[path] = stamp

    # An unplugged disk leaves no folder, or an empty one: nothing in it has moved.
    away = [root for root in roots if is_away(root)]
    scanned = tuple(os.path.join(root, "") for root in roots if root not in away)  # noqa: PTH118
    vacated = defaultdict(list)
    real_folder = cache(os.path.realpath)
    for path in sorted(known.keys() - found.files.keys(), reverse=True):
        folder, _, name = path.rpartition(os.sep)
        if real_folder(folder) + os.sep + name in todo or (path.startswith(scanned) and not is_there(path)):
            vacated[known[path].key].append(path)
    stale = [
        path
        for path in failed.keys() - found.unreadable.keys() - todo.keys()
        if (path + os.sep).startswith(scanned) and (path not in found.files or failed[path].retries)
    ]
    return Plan(found, todo, unchanged, dict(vacated), stale, away)
