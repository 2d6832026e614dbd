"""Turns what a user brings (a file, an array, a track, some words) into samples or features."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, TypeVar

import numpy as np

from byear.arrays import Array, FloatArray
from byear.catalog.files import is_there
from byear.catalog.names import fold
from byear.collection import Collection
from byear.errors import QueryError, UnreadableError, UsageError
from byear.features import Kind
from byear.results import AnyPath, Track

Query = AnyPath | BinaryIO | Array
"""A path, an open binary file, or samples: mono, or 2-D with the channels along the shorter axis."""

Seed = Query | Track
"""A query, a track of the library, or words of one's title, artist, album or file name."""

Given = TypeVar("Given")

_SAMPLE_RATES = range(4_000, 768_001)
_MAX_CHANNELS = 16
_BLOCK_SAMPLES = 1 << 18
_MIDI_HAS_NO_SOUND = "it is a MIDI file, which has notes but no sound to compare. Choose a recording."
_LOOKS_LIKE_A_FILE = re.compile(
    r"^(\.{0,2}[/\\]|~/|\w:\\)|\.(mp[234]|m4a|flac|ogg|opus|wav|aiff?|wma|mid)$", re.I
)


@contextmanager
def reading() -> Iterator[None]:
    """Within this, a file that can't be read is a query that can't be used."""
    try:
        yield
    except UnreadableError as error:
        raise QueryError(str(error)) from error
    except FileNotFoundError as error:
        raise QueryError("there is no such file.") from error
    except OSError as error:
        raise QueryError(f"it can't be read: {str(error.strerror or error).rstrip('.')}.") from error


def expanded(query: Given) -> Given | str:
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
        stream = audio.resample(_array_blocks(query), from_rate=_checked(sample_rate), to_rate=to_rate)
    elif isinstance(query, str | os.PathLike) or hasattr(query, "read"):
        stream = audio.blocks(expanded(query), sample_rate=to_rate)
    else:
        raise UsageError(f"a query is a path, a binary file or a numpy array, not {type(query).__name__}.")
    with reading():
        yield from audio.limit(stream, to_rate, max_seconds)


def query_samples(query: Query, sample_rate: int | None, *, to_rate: int, max_seconds: float) -> FloatArray:
    """The query's whole sound at `to_rate`."""
    return np.concatenate(list(query_blocks(query, sample_rate, to_rate=to_rate, max_seconds=max_seconds)))


def seed_features(
    collection: Collection, query: Seed, sample_rate: int | None, kind: Kind
) -> tuple[bytes, Track | None]:
    """The seed's features, from the catalog if it has them, and its track if it is in the library."""
    query = expanded(query)
    if isinstance(query, Track | str | os.PathLike):
        track = find_track(collection, query)
        features = collection.features(kind, track.key) if track and _unchanged(collection, track) else None
        if features is None:
            features = _analyse_file(collection, os.fspath(track.path if track else query), kind)  # type: ignore[arg-type]
    else:
        opened = getattr(query, "name", None)
        track = collection.files.at(opened) if isinstance(opened, str) and is_there(opened) else None
        features = _analyse_stream(query, sample_rate, kind)
    if not features:
        raise QueryError(
            _MIDI_HAS_NO_SOUND if track and track.is_midi else "it has too little sound to compare."
        )
    return features, track


def find_track(collection: Collection, seed: AnyPath | Track) -> Track | None:
    """The track that a path or some words name; None for a file outside the library."""
    if isinstance(seed, Track):
        return seed
    if is_there(seed := expanded(seed)):
        return collection.files.at(seed)
    if os.path.isdir(seed) and (not isinstance(seed, str) or os.sep in seed):
        raise QueryError("it is a folder. Name one file, or give words of a title or artist.")
    if not isinstance(seed, str) or not seed.strip():
        raise QueryError("there is no such file.")
    found = (track for track in collection.files.tracks(words=seed) if is_there(track.path))
    if candidates := list(islice(found, 5000)):
        return min(candidates, key=lambda track: _misfit(track, fold(seed)))
    if _LOOKS_LIKE_A_FILE.search(seed):
        raise QueryError("there is no such file.")
    raise QueryError("no file has this name, and no track these words. See what there is with: byear list")


def _misfit(track: Track, words: str) -> tuple[bool, ...]:
    """Orders tracks that all have the words: a recording of that very title first."""
    title, both = fold(track.title), fold(f"{track.artist} {track.title}")
    whole = set(words.split())
    return (
        track.is_midi,
        title != words,
        whole != set(both.split()),
        words not in title,
        not whole <= set(both.split()),
    )


def _unchanged(collection: Collection, track: Track) -> bool:
    return not is_there(track.path) or collection.files.is_as_read(track)


def _analyse_file(collection: Collection, path: str, kind: Kind) -> bytes:
    from byear.ingest.analyse import analyse, describe

    with reading():
        description = describe(path)
        stored = collection.features(kind, description.key)
        features = analyse(path, description, [kind]).features[0] if stored is None else stored
    if not features and description.codec == "midi":
        raise QueryError(_MIDI_HAS_NO_SOUND)
    return features


def _analyse_stream(query: BinaryIO | Array, sample_rate: int | None, kind: Kind) -> bytes:
    from byear.ingest.analyse import MAX_SECONDS, SAMPLE_RATE, listen
    from byear.media.container import describe

    with reading():
        if isinstance(query, np.ndarray):
            seconds = max(query.shape, default=0) / _checked(sample_rate)
        else:
            seconds = describe(query, max_seconds=MAX_SECONDS).seconds if hasattr(query, "read") else 0
        stream = query_blocks(query, sample_rate, to_rate=SAMPLE_RATE, max_seconds=MAX_SECONDS)
        return listen(stream, seconds, [kind]).features[0]


def _checked(sample_rate: int | None) -> int:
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
