"""Decodes any audio file to mono float32 samples, block by block, in constant memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import av
import numpy as np
import soxr

from byear.arrays import Array, FloatArray
from byear.errors import QueryError, UnreadableError
from byear.media.container import links
from byear.media.decoding import frames_and_losses
from byear.media.file_part import Source

_BLOCK_SAMPLES = 1 << 17  # hides Python's overhead; twice as many leave the cache, and decode a tenth slower
_DTYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
_MIN_SAMPLE_RATE, _MAX_SAMPLE_RATE = 1_000, 12_000_000
_CANCELLING = 0.98  # any less, and wide stereo would be mixed differently wherever the blocks fall
_PHASE_STRIDE = 31  # one sample in so many is enough to tell
_MAX_AMPLITUDE = 1e5  # float files that hold 16-bit values are loud, not damaged


def blocks(source: Source, *, sample_rate: int) -> Iterator[FloatArray]:
    """The sound of a file at `sample_rate`. What is damaged becomes silence, so that later times hold."""
    heard = False
    for native_rate, frames in groupby(_large_frames(source), lambda frame: frame.sample_rate):
        if not _MIN_SAMPLE_RATE <= native_rate <= _MAX_SAMPLE_RATE:
            raise UnreadableError(f"its sample rate, {native_rate} Hz, can't be right.")
        heard = True
        mono = (downmix(_channels(frame)) for frame in frames)
        yield from resample(mono, from_rate=native_rate, to_rate=sample_rate)
    if not heard:
        raise UnreadableError("it has headers, but no sound that can be decoded.")


def load(source: Source, *, sample_rate: int, max_seconds: float) -> FloatArray:
    """The whole sound of a file. One over `max_seconds` long is refused as soon as that shows."""
    return np.concatenate(list(limit(blocks(source, sample_rate=sample_rate), sample_rate, max_seconds)))


def limit(stream: Iterable[FloatArray], sample_rate: int, max_seconds: float) -> Iterator[FloatArray]:
    """Passes blocks on, and raises `QueryError` once they come to more than `max_seconds`."""
    count = 0
    for block in stream:
        count += len(block)
        if count > max_seconds * sample_rate:
            raise QueryError(f"it is longer than the limit of {max_seconds:g} s. Cut out a shorter part.")
        yield block


class Resampler:
    """Changes the rate of a stream of mono float32 blocks."""

    def __init__(self, *, from_rate: int, to_rate: int) -> None:
        self._stream = None if from_rate == to_rate else soxr.ResampleStream(from_rate, to_rate, 1)

    def push(self, samples: FloatArray, *, last: bool = False) -> FloatArray:
        return samples if self._stream is None else np.asarray(self._stream.resample_chunk(samples, last))

    def flush(self) -> FloatArray:
        return self.push(np.empty(0, np.float32), last=True)


def resample(stream: Iterable[FloatArray], *, from_rate: int, to_rate: int) -> Iterator[FloatArray]:
    """A stream of blocks at another rate."""
    resampler = Resampler(from_rate=from_rate, to_rate=to_rate)
    yield from map(resampler.push, stream)
    yield resampler.flush()


def downmix(pcm: Iterable[Array]) -> FloatArray:
    """The mean of float or integer channels, always finite. Of two that would cancel, one is inverted."""
    with np.errstate(all="ignore"):
        channels = [_as_float(channel) for channel in pcm]
        if not _energy(total := _sum_in_phase(channels)) < _MAX_AMPLITUDE**2:
            total = _sum_in_phase([np.where(np.abs(each) <= _MAX_AMPLITUDE, each, 0) for each in channels])
    return total * np.float32(1 / len(channels))


def _sum_in_phase(channels: Sequence[FloatArray]) -> FloatArray:
    first, *others = channels
    if len(others) == 1:
        left, right = first[::_PHASE_STRIDE], others[0][::_PHASE_STRIDE]
        if _energy(left + right) < (1 - _CANCELLING) * (_energy(left) + _energy(right)):
            return first - others[0]
    return sum(others, first)


def _energy(samples: FloatArray) -> float:
    """Not by BLAS, whose AVX-512 lowers some processors' clock for the decoding that follows."""
    return float(np.einsum("i,i", samples, samples))


def _as_float(channel: Array) -> FloatArray:
    samples = np.ascontiguousarray(channel, np.float32)
    if channel.dtype.kind != "f":
        samples *= np.float32(0.5 ** (8 * channel.itemsize - 1))
        if channel.dtype.kind == "u":
            samples -= 1
    return samples


def _channels(frame: av.AudioFrame) -> Iterable[Array]:
    """Views of the frame's memory. `to_ndarray` would copy it, and an `AudioResampler` is slower still."""
    dtype, count = _DTYPES[frame.format.packed.name], frame.layout.nb_channels
    planes: Sequence[Any] = frame.planes  # their stubs don't say that they are buffers
    if frame.format.is_planar:
        return [np.frombuffer(plane, dtype, frame.samples) for plane in planes]
    return list(np.frombuffer(planes[0], dtype, frame.samples * count).reshape(-1, count).T)


def _large_frames(source: Source) -> Iterator[av.AudioFrame]:
    """The codec's small frames, gathered inside FFmpeg: handling each in Python would triple the cost."""
    fifo = av.AudioFifo()
    for container, stream in links(source):
        missing_seconds = 0.0
        for lost_seconds, frames in frames_and_losses(container, stream):
            missing_seconds += lost_seconds
            for frame in frames:
                if missing_seconds:
                    yield from _drain(fifo)
                    yield from _silence(missing_seconds, frame.sample_rate)
                    missing_seconds = 0
                frame.pts = None
                try:
                    fifo.write(frame)
                except ValueError:  # the rate, format or channels changed midway
                    yield from _drain(fifo)
                    fifo = av.AudioFifo()
                    fifo.write(frame)
            if fifo.samples >= _BLOCK_SAMPLES:
                yield from _drain(fifo)
    yield from _drain(fifo)


def _silence(seconds: float, sample_rate: int) -> Iterator[av.AudioFrame]:
    for left in range(round(seconds * sample_rate), 0, -_BLOCK_SAMPLES):
        zeros = np.zeros((1, min(left, _BLOCK_SAMPLES)), np.float32)
        frame = av.AudioFrame.from_ndarray(zeros, format="flt", layout="mono")
        frame.sample_rate = sample_rate
        yield frame


def _drain(fifo: av.AudioFifo) -> Iterator[av.AudioFrame]:
    if fifo.samples and (frame := fifo.read()):
        yield frame
