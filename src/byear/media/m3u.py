"""Extended M3U playlists in UTF-8, in which no tag or file name can add a line or become a comment."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from byear.results import AnyPath, Track

_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]|#(?=EXT)")
"""Control characters, line breaks, bytes that aren't UTF-8, and directives, which players seek anywhere."""
_MISREAD_START = re.compile(r"[#\s\ufeff]|[^/]*:")
"""What a player would take for a comment, for padding or for a URL's scheme."""


def m3u8(tracks: Iterable[Track], *, root: AnyPath | None = None) -> bytes:
    """A playlist with paths relative to the folder `root`, or absolute without it.

    A path that a line can't hold, such as one with a line break in it, is written as a `file:` URL.
    """
    lines = ["#EXTM3U"]
    for track in tracks:
        label = " - ".join(filter(None, (track.artist, track.title)))
        lines += [
            f"#EXTINF:{round(track.seconds)},{_UNWRITABLE.sub(' ', label)}",
            _location(track.path, root),
        ]
    return "".join(line + "\n" for line in lines).encode()


def _location(path: Path, root: AnyPath | None) -> str:
    location = str(path)
    if root is not None and (folder := Path(root).resolve()).anchor == path.anchor:
        location = Path(os.path.relpath(path, folder)).as_posix()
        if _MISREAD_START.match(location):
            location = f"./{location}"
    return path.as_uri() if _UNWRITABLE.search(location) or location[-1].isspace() else location
