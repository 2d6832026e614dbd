"""Decodes a stream's packets, and tells how much time damage has taken, so that later times can hold."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import Flags, InputContainer

from byear.media.container import LONGEST_LOSS_SECONDS, packets, packets_and_losses

Decoded = Iterator[tuple[float, list[av.AudioFrame]]]
"""For each packet, the seconds that were lost since the last, and then its frames."""

_ASF_JITTER_SECONDS = 0.1  # a WMA frame may straddle two packets, and lasts up to 64 ms


def frames_and_losses(container: InputContainer, stream: av.AudioStream) -> Decoded:
    return {"asf": _by_clock, "aac": _by_place}.get(container.format.name, _by_packet)(container, stream)


def _by_packet(container: InputContainer, stream: av.AudioStream) -> Decoded:
    """Where packets say how long they are."""
    decode, tick = stream.codec_context.decode, float(stream.time_base or 0)
    frames, duration = list[av.AudioFrame](), 0
    for packet, lost in packets_and_losses(container, stream):
        if lost and not duration:  # a damaged packet, whose length wasn't known, may have given some of it
            lost = max(lost - _seconds(frames), 0)
        duration = packet.duration or 0
        try:
            frames = decode(packet)
        except av.FFmpegError:
            frames, lost = [], lost + duration * tick
        yield lost, frames


def _by_clock(container: InputContainer, stream: av.AudioStream) -> Decoded:
    """WMA's packets have true times, but no true lengths. A loss shows as decoding that falls behind."""
    tick, heard, usual, has_failed = float(stream.time_base or 0), 0.0, None, False
    for packet in packets(container, stream):
        lost = 0.0
        if packet.pts is not None and heard:
            behind = packet.pts * tick - heard
            least = 0 if has_failed else _ASF_JITTER_SECONDS
            if usual is not None and least < behind - usual < LONGEST_LOSS_SECONDS:
                lost = behind - usual
            usual = behind - lost
        frames = _tried(stream, packet)
        has_failed, heard = frames is None, heard + lost + _seconds(frames or [])
        yield lost, frames or []


def _by_place(container: InputContainer, stream: av.AudioStream) -> Decoded:
    """Bare AAC has no times. What was passed over is taken to have held frames of the mean size so far."""
    # FFmpeg's parser would number the bytes as if none were passed over. A seek makes it go.
    container.flags |= Flags.no_parse.value
    with suppress(av.FFmpegError):
        container.seek(0, stream=stream)
    size = count = 0
    failed_at = None  # a gap after a good frame is a tag, which took no time
    for packet in packets(container, stream):
        if (frames := _tried(stream, packet)) is None:
            failed_at = failed_at or packet.pos
        elif frames:
            skipped = (packet.pos or 0) - failed_at if failed_at else 0
            size, count, failed_at = size + packet.size, count + 1, None
            yield min(max(round(skipped * count / size), 0) * _seconds(frames), LONGEST_LOSS_SECONDS), frames


def _tried(stream: av.AudioStream, packet: Any) -> list[av.AudioFrame] | None:
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return None


def _seconds(frames: list[av.AudioFrame]) -> float:
    return sum(frame.samples / frame.sample_rate for frame in frames)
