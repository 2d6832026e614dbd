"""Finds a track's cover art."""

import re
from contextlib import suppress
from pathlib import Path

import av

from byear.errors import UnreadableError
from byear.media.container import open_audio

MAX_BYTES = 32 << 20
_FOLDER_COVER = re.compile(r"(cover|folder|front|album(art)?)\.(jpe?g|png|webp)", re.IGNORECASE)


def cover(path: Path) -> bytes | None:
    """The first picture in the file, or else the cover beside it, as it is stored."""
    with suppress(UnreadableError, OSError, av.FFmpegError), open_audio(path) as (container, _):
        for stream in container.streams.video:
            if stream.disposition & av.stream.Disposition.attached_pic:
                return bytes(next(container.demux(stream)))
    with suppress(OSError):
        for beside in sorted(path.parent.iterdir()):
            if (
                _FOLDER_COVER.fullmatch(beside.name)
                and beside.is_file()
                and beside.stat().st_size <= MAX_BYTES
            ):
                return beside.read_bytes()
    return None
