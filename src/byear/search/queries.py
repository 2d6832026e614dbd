"""Turns what a user brings, a file or an array, into samples."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from byear.arrays import Array, FloatArray
from byear.errors import QueryError, UnreadableError, UsageError, why_unreadable
from byear.results import AnyPath

Query = AnyPath | BinaryIO | Array
"""A path, an open binary file, or samples: mono, or 2-D with the channels along the shorter axis."""


_SAMPLE_RATES = range(4_000, 768_001)
_MAX_CHANNELS = 16
_BLOCK_SAMPLES = 1 << 18


@contextmanager
def reading() -> Iterator[None]:
    """Within this, a file that can't be read is a query that can't be used."""
    try:
        yield
    except FileNotFoundError as error:
        raise QueryError("there is no such file.") from error
    except (UnreadableError, OSError) as error:
        raise QueryError(why_unreadable(error)) from error


def expanded[Given](query: Given) -> Given | str:
    """A path with its leading `~` spelt out, and anything else as it is."""
    if isinstance(query, str | os.PathLike) and (text := str(query)).startswith("~" + os.sep):
        return os.path.expanduser(text)
    return query


def query_blocks(
    query: Query, sample_rate: int | None, *, to_rate: int, max_seconds: float
) -> Iterator[FloatArray]:
    """The query's sound at `to_rate`, in blocks. `sample_rate` is an array's own."""
    from byear.media import audio

    if isinstance(query, np.ndarray):
        stream = audio.resample(_array_blocks(query), from_rate=checked_rate(sample_rate), to_rate=to_rate)
    elif isinstance(query, io.TextIOBase):
        raise UsageError('that file was opened as text. Open it with "rb".')
    elif isinstance(query, str | os.PathLike) or hasattr(query, "read"):
        stream = audio.blocks(expanded(query), sample_rate=to_rate)
    else:
        raise UsageError(f"a query is a path, a binary file or a numpy array, not {type(query).__name__}.")

    def blocks() -> Iterator[FloatArray]:
        with reading():
            yield from audio.limit(stream, to_rate, max_seconds)

    return blocks()


def query_samples(query: Query, sample_rate: int | None, *, to_rate: int, max_seconds: float) -> FloatArray:
    """The query's whole sound at `to_rate`."""
    return np.concatenate(list(query_blocks(query, sample_rate, to_rate=to_rate, max_seconds=max_seconds)))


def checked_rate(sample_rate: int | None) -> int:
    if sample_rate is None:
        raise UsageError("an array needs its sample_rate.")
    if sample_rate not in _SAMPLE_RATES:
        raise UsageError(
            f"sample_rate must be a whole number of Hz from 4,000 to 768,000, not {sample_rate}."
        )
    return int(sample_rate)


def _array_blocks(samples: Array) -> Iterator[FloatArray]:
    from byear.media.audio import downmix

    channels = np.atleast_2d(samples)
    channels = channels.T if channels.shape[0] > channels.shape[-1] else channels
    if channels.ndim > 2 or len(channels) > _MAX_CHANNELS or channels.dtype.kind not in "fiu":
        raise UsageError(
            f"an array of {samples.dtype} with shape {samples.shape} isn't a recording's samples."
        )
    if not np.isfinite(channels).all():
        raise QueryError("it has samples that are NaN or infinite.")
    if channels.dtype == np.int64:  # numpy's default, which says nothing of full scale
        channels = channels / np.abs(channels).max(initial=1)
    for start in range(0, channels.shape[1] if channels.size else 0, _BLOCK_SAMPLES):
        yield downmix(channels[:, start : start + _BLOCK_SAMPLES])
