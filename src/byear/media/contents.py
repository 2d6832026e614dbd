"""All that a file holds, for telling copies apart: every stream, every channel, and where decoding fails."""

import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
import xxhash
from av.stream import Disposition

from byear.arrays import FloatArray
from byear.errors import UnreadableError
from byear.media import ogg
from byear.media.container import open_audio, packets

_BLOCK_SAMPLES = 1 << 18
# What a container's own framing, padding and tags may take. Ogg holds its pictures in base64.
_FRAMING_SHARE, _FRAMING_BYTES, _PICTURE_GROWTH = 0.15, 1 << 18, 4 / 3
_MAX_ODD_FRAMES = 20  # damage makes a few frames with another rate or layout, and a change of format many
_MAX_AMPLITUDE = 1e5  # beyond this, or not a number, a float file is damaged
_CUT_SECONDS = 0.01


class Contents(NamedTuple):
    digest: int
    """Equal only for files that hold the same. Tags and pictures enter it only if there is an `extra`."""
    extra: str
    """What the file holds besides one stream of sound, such as "a video"; or ""."""


class Block(NamedTuple):
    channels: FloatArray
    """Shape (channels, samples), at the file's own rate."""
    sample_rate: int
    errors: list[float]
    """The seconds, from the start of what was asked for, at which data was damaged."""
    doubts: list[float]
    """Those at which an MP3's frame decodes, but its codes don't fill the bits that it gives them."""
    incomplete: bool
    """Whether this is the end of a lossless file whose header promises more."""


def read_contents(path: Path) -> Contents:
    """Reads a recording through without decoding it."""
    with open_audio(path) as (container, stream):
        context = stream.codec_context
        digest = xxhash.xxh3_64(f"{context.name} {context.sample_rate} {context.channels}".encode())
        others = [each for each in container.streams if each is not stream]
        pictures = [each for each in others if each.disposition & Disposition.attached_pic]
        kinds = {each.type for each in others if each not in pictures}
        read = 0
        for packet in packets(container, stream):
            if packet.size:
                digest.update(packet)
                read += packet.size
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        unread = len(data) - (1 + _FRAMING_SHARE) * read - _FRAMING_BYTES
        if "video" in kinds:
            extra = "a video"
        elif "audio" in kinds:
            extra = "a second stream of sound"
        elif ogg.later_links(file):
            extra = "several Ogg links"
        elif unread > 0 and unread > _PICTURE_GROWTH * _picture_bytes(path):
            extra = "data that isn't read as sound"
        else:
            return Contents(digest.intdigest(), "")
        return Contents(xxhash.xxh3_64_intdigest(data), extra)


def _picture_bytes(path: Path) -> int:
    with open_audio(path) as (container, _):
        pictures = container.streams.video
        first = container.demux(pictures) if pictures else ()
        return sum(packet.size for _, packet in zip(pictures, first, strict=False))


def read_blocks(path: Path, *, start: float = 0, seconds: float | None = None) -> Iterator[Block]:
    """The sound of a file, or so many `seconds` of it from `start`. What doesn't decode is left out."""
    with open_audio(path) as (container, stream):
        context = stream.codec_context
        lossless = context.codec.lossless and not context.codec.lossy
        if lossless:  # old MP3 encoders wrote wrong checksums, but a lossless codec's can be trusted
            context.options = {"err_detect": "crccheck+explode"}
        # FFmpeg says nothing of such a frame, but on request it mutes it.
        strict = av.CodecContext.create(context.name, "r") if context.codec.canonical_name == "mp3" else None
        if strict:
            strict.options = {"err_detect": "buffer+bitstream"}
        tick, origin = float(stream.time_base or 0), stream.start_time or 0
        if start:
            container.seek(origin + int(max(start - 1, 0) / tick), stream=stream)
        gatherer, due = _Gatherer(), np.inf
        for packet in packets(container, stream):
            try:
                frames = context.decode(packet)
                if strict and _last_samples(frames) != _last_samples(strict.decode(packet)):
                    gatherer.note_doubt()
            except av.FFmpegError:
                gatherer.note_error()
                continue
            for frame in frames:
                at = start if frame.pts is None else (frame.pts - origin) * tick
                if lossless and at > due + _CUT_SECONDS:  # FLAC's parser drops a bad frame without a word
                    gatherer.note_error()
                due = at + frame.samples / frame.sample_rate
                gatherer.write(frame, skip=0 if gatherer.seconds else round((start - at) * frame.sample_rate))
            if seconds is not None and gatherer.seconds >= seconds:
                break
            if gatherer.is_full:
                yield gatherer.read()
        if not gatherer.seconds:
            raise UnreadableError("it has headers, but no sound that can be decoded.")
        promised = (stream.duration or 0) * tick if lossless and seconds is None else 0
        last = gatherer.read()
        surplus = max(round((gatherer.seconds - (seconds or np.inf)) * last.sample_rate), 0) if seconds else 0
        yield last._replace(
            channels=last.channels[:, : max(last.channels.shape[1] - surplus, 0)],
            incomplete=promised > gatherer.seconds + _CUT_SECONDS,
        )


def _last_samples(frames: Sequence[Any]) -> list[bytes]:
    """The end of each channel, where a muted granule shows, whichever of its frame's two it is."""
    return [
        bytes(memoryview(plane)[4 * frame.samples - 8 : 4 * frame.samples])
        for frame in frames
        for plane in frame.planes
    ]


class _Gatherer:
    """Gathers a codec's small frames into blocks of floats, inside FFmpeg."""

    def __init__(self) -> None:
        self._fifo, self._to_float = av.AudioFifo(), av.AudioResampler("fltp")
        self._errors: list[float] = []
        self._doubts: list[float] = []
        self._odd_frames, self.seconds = 0, 0.0

    @property
    def is_full(self) -> bool:
        return self._fifo.samples >= _BLOCK_SAMPLES

    def note_error(self) -> None:
        self._errors.append(self.seconds)

    def note_doubt(self) -> None:
        self._doubts.append(self.seconds)

    def write(self, frame: av.AudioFrame, *, skip: int) -> None:
        if skip >= frame.samples:
            return
        frame.pts = None
        try:
            self._fifo.write(frame)
        except ValueError as error:
            self._odd_frames += 1
            if self._odd_frames > _MAX_ODD_FRAMES:
                raise UnreadableError("its sample rate or its channels change midway.") from error
            self.note_error()
            return
        if skip > 0:
            self._fifo.read(skip)
        self.seconds += (frame.samples - max(skip, 0)) / frame.sample_rate

    def read(self) -> Block:
        errors, doubts, self._errors, self._doubts = self._errors, self._doubts, [], []
        channels = np.empty((self._fifo.layout.nb_channels, 0), np.float32)
        if gathered := self._fifo.read():
            gathered.pts = None
            (frame,) = self._to_float.resample(gathered)
            planes: Any = frame.planes  # their stubs don't say that they are buffers
            channels = np.stack([np.frombuffer(plane, np.float32, frame.samples) for plane in planes])
            if not np.abs(channels).max() < _MAX_AMPLITUDE:
                channels[~(np.abs(channels) < _MAX_AMPLITUDE)] = 0
        return Block(channels, self._fifo.sample_rate, errors, doubts, False)
