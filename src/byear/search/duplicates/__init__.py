"""Files that hold the same recording.

`links` finds, from fingerprints, the sounds that are alike. `files` gives the real files that have them,
`listening` decodes and compares those, and `grouping` sorts them into copies, excerpts and near misses.
"""

from collections.abc import Sequence

from byear.collection import Collection
from byear.filters import Where
from byear.results import AnyPath
from byear.search.duplicates.files import Asked, Skip, involved_keys, preferred_folders, real_files
from byear.search.duplicates.grouping import group_all
from byear.search.duplicates.links import find_links, same_recording
from byear.search.duplicates.results import Copy, Difference, Excerpt, Group, NearMiss

__all__ = ["Copy", "Difference", "Excerpt", "Group", "NearMiss", "duplicates", "same_recording"]


def duplicates(
    collection: Collection,
    *,
    where: Where,
    paths: Sequence[AnyPath] | None = None,
    prefer: Sequence[AnyPath] = (),
    on_skip: Skip | None = None,
) -> list[Group]:
    """The groups within `where`, or those of the files at `paths`, in order of their first track's path."""
    folders, on_skip = preferred_folders(prefer), on_skip or (lambda _: None)
    asked = None if paths is None else Asked(collection, paths, on_skip)
    links = find_links(collection, asked.fingerprints if asked else None)
    keys = involved_keys(collection, links, where, asked)
    files = real_files(collection, keys, where=where, asked=asked, prefer=folders, on_skip=on_skip)
    groups = group_all(collection, files, links, is_all=not asked and where.everything, on_skip=on_skip)
    if asked:
        groups = [group for group in groups if any(each.key in asked.fingerprints for each in group.members)]
    return sorted(groups, key=lambda group: (group.tracks[0].path, group.tracks[0].offset))
