"""Opens audio files with FFmpeg, and reads what needs no decoding: packets and tags."""

import errno
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any, BinaryIO

import av
import xxhash
from av.container import InputContainer

from byear.errors import UnreadableError
from byear.media import flac, ogg
from byear.media.description import Description, Span
from byear.media.file_part import Source, opened, part_of, read_at
from byear.media.tag_names import canonical
from byear.media.tags import decoded, read_tags
from byear.results import Tags

# Formats that hold their own sound. Playlists and concat scripts, which open other files and
# addresses, are left out; so is every protocol, since FFmpeg reads through the file that we give it.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,loas,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,ogg,oma,rm,shn,tak,truehd,tta,voc,w64,wav,wv,xwma"
)
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
_MAX_ERRORS_IN_A_ROW = 100
_HEAD_BYTES = 1 << 16
_MARKED_FORMATS = ("wav", "w64", "aiff", "caf")
"""What FFmpeg calls their chapters are an editor's or a sampler's markers."""
_STAMPED_FORMATS = ("flac", "ogg", "matroska,webm")
"""Their packets carry exact times, which jump where damaged data was passed over."""
_BARE_FORMAT = "mp3"
"""Its frames carry no times, so a loss is told from its size and the bit rate."""
_LARGEST_FRAME_BYTES = 2048  # MP3's are up to 1,441 bytes, and MP2's 1,729
_SHORTEST_LOSS_SECONDS = 0.05  # over the rounding of Vorbis's and Matroska's times
LONGEST_LOSS_SECONDS = 600.0  # a longer jump is a restarted clock


def as_key(digest: xxhash.xxh3_64) -> int:
    """A hash as the signed 64-bit integer that SQLite stores."""
    return int.from_bytes(digest.digest(), signed=True)


@contextmanager
def open_audio(source: Source) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    """The container and its main sound stream. The system's errors come through as `OSError`."""
    with opened(source) as file:
        if file.seek(0, io.SEEK_END) == 0:
            raise UnreadableError("the file is empty.")
        if (head := read_at(file, 0, _HEAD_BYTES))[:4] == b"MThd":
            raise UnreadableError("it is a MIDI file, which has notes but no sound. Give a recording.")
        options = _OPTIONS | {"skip_initial_bytes": str(ogg.repeated_vorbis_headers(head))}
        file.seek(0)
        try:
            container = av.open(file, "r", container_options=options)
        except (av.FFmpegError, ValueError, OSError) as error:
            if not _is_damage(error):
                raise
            raise UnreadableError("it isn't audio in a known format, or is damaged or cut short.") from error
        with container:
            stream = container.streams.best("audio") or next(iter(container.streams.audio), None)
            if not isinstance(stream, av.AudioStream):
                raise UnreadableError("it has no sound in it.")
            if stream.codec_context is None:
                raise UnreadableError("its sound is copy-protected, or in a codec that FFmpeg lacks.")
            yield container, stream


def links(source: Source) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    """As `open_audio`, for each link of a chained Ogg file in turn. Any other file is a single link.

    FFmpeg stops at a link whose rate or codec differs from the first's, so each is opened on its own.
    """
    with opened(source) as file:
        for start, stop in pairwise([0, *ogg.later_links(file), None]):
            assert start is not None
            try:
                with open_audio(part_of(file, start, stop)) as link:
                    yield link
            except UnreadableError:
                if not start:  # a recording of a radio stream may well end in half a link
                    raise


def _is_damage(error: Exception) -> bool:
    """Whether the file is at fault, and not the system, which refuses to seek to a damaged offset."""
    return isinstance(error, av.FFmpegError) or getattr(error, "errno", errno.EINVAL) == errno.EINVAL


def packets(container: InputContainer, stream: av.AudioStream) -> Iterator[Any]:
    """The stream's packets, past any damage. The last is empty, and flushes a decoder."""
    errors = 0
    while errors < _MAX_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux(stream):
                errors = 0
                yield packet
            return
        except (av.FFmpegError, OSError, IndexError) as error:  # IndexError: a new stream began midway
            if not _is_damage(error):
                raise
            errors += 1


def packets_and_losses(container: InputContainer, stream: av.AudioStream) -> Iterator[tuple[Any, float]]:
    """Each of the `packets`, with the seconds of sound that damage took just before it."""
    tick, expected = float(stream.time_base or 0), None
    bit_rate = stream.codec_context.bit_rate or container.bit_rate
    is_stamped, is_bare = container.format.name in _STAMPED_FORMATS, container.format.name == _BARE_FORMAT
    for packet in packets(container, stream):
        lost = 0.0
        if is_stamped and packet.pts is not None:
            lost = 0 if expected is None else (packet.pts - expected) * tick
            expected = packet.pts + packet.duration if packet.duration else None
        elif is_bare and packet.size > _LARGEST_FRAME_BYTES and bit_rate and not _has_tag(bytes(packet)):
            lost = 8 * packet.size / bit_rate - (packet.duration or 0) * tick  # the damage, and then a frame
        yield packet, lost if lost and _SHORTEST_LOSS_SECONDS < lost < LONGEST_LOSS_SECONDS else 0


def _has_tag(data: bytes) -> bool:
    """Files that were joined have tags between them, which took no time."""
    return re.search(rb"ID3[\x02-\x04]\x00|APETAGEX", data) is not None


def describe(source: Source, *, max_seconds: float, encoding: str | None = None) -> Description:
    """Reads a file through without decoding it, or as far as shows that it is over `max_seconds` long.

    The length is the sum of the packets', since headers lie in cut-off and headerless VBR files. The spans
    are the chapters as the file lists them.
    """
    digest, seconds, size = xxhash.xxh3_64(), 0.0, 0
    with opened(source) as file:
        for number, (container, stream) in enumerate(links(file)):
            context, tick, ticks = stream.codec_context, float(stream.time_base or 0), 0
            digest.update(f"{context.name} {context.sample_rate} {context.channels}".encode())
            for packet, lost in packets_and_losses(container, stream):
                if length := packet.size:
                    digest.update(packet)
                    size, ticks, seconds = size + length, ticks + (packet.duration or 0), seconds + lost
                    if seconds + ticks * tick > max_seconds:
                        break
            seconds += ticks * tick or (container.duration or 0) / av.time_base
            if not number:
                first = _headers(file, container, stream, encoding)
            if seconds > max_seconds:
                break
    return replace(
        first, key=as_key(digest), seconds=seconds, bit_rate=round(8 * size / seconds) if seconds > 0 else 0
    )


def _headers(
    file: BinaryIO, container: InputContainer, stream: av.AudioStream, encoding: str | None
) -> Description:
    context, name = stream.codec_context, container.format.name.partition(",")[0]
    starts = flac.track_starts(file) if name == "flac" else []
    chapters: list[tuple[float, Tags]] = [(start / context.sample_rate, {}) for start in starts]
    for chapter in [] if starts or name in _MARKED_FORMATS else container.chapters():
        tags = decoded(canonical(chapter.get("metadata", {}).items()), encoding=encoding)
        chapters.append((float(chapter["start"] * chapter["time_base"]), tags))
    return Description(
        key=0,
        seconds=0,
        codec=context.codec.canonical_name,
        sample_rate=context.sample_rate,
        channels=context.channels,
        lossless=(context.codec.lossless and not context.codec.lossy) or context.name == "wavpack",
        tags=read_tags(file, name, stream.metadata | container.metadata, encoding=encoding),
        spans=tuple(Span(start, None, tags) for start, tags in chapters),
    )
