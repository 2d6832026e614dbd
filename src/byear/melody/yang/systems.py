"""The three systems that Yang (2024) compares in section 3.2, put together from the steps.

| System            | The BPNN learns      | A segment's code | Candidates       |
|-------------------|----------------------|------------------|------------------|
| `dtw`             | there is none        | its pitch        | everything       |
| `bpnn-dtw`        | the tracks' labels   | the hidden layer | everything       |
| `kmeans-bpnn-dtw` | the k-means clusters | the hidden layer | the same class   |
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray
from byear.melody.yang import bpnn
from byear.melody.yang.analysis import Melody
from byear.melody.yang.segments import DEFAULT_SECONDS, HOP_FRAMES, VALUES, feature_vectors

METHODS = ("dtw", "bpnn-dtw", "kmeans-bpnn-dtw")
TRAINING_SEGMENTS = 8500
"""The paper's training set: 70% of 12,140."""
STRETCHES = (0.75, 1.0, 1.33)
"""DTW warps from segment to segment but not within one, so a query is cut at three tempos."""
Table = Mapping[str, Array]
"""Step 5's database: `codes`, `classes` and `seconds` for each segment, and `spans` for each track."""
_LEVELS = 32
"""Of a byte, for each unit of a feature vector."""
_CHUNK = 1024


@dataclass(frozen=True)
class System:
    segment_seconds: float = DEFAULT_SECONDS
    network: bpnn.Network | None = None
    narrows: bool = False


@dataclass(frozen=True)
class Encoded:
    """A sequence of segments."""

    codes: Array
    """uint8, a row a segment."""
    classes: Array
    """uint8; all 0 without a BPNN."""


@dataclass(frozen=True)
class Found:
    """A track of a table, its distance D for each segment of the query, and where the query starts in it."""

    row: int
    distance: float
    start_seconds: float


@dataclass(frozen=True)
class Sample:
    """Feature vectors to train on, and the melody that each came from."""

    vectors: FloatArray
    sources: IntArray


def sample(melodies: Sequence[Melody], *, segment_seconds: float, count: int = TRAINING_SEGMENTS) -> Sample:
    """Up to `count` segments at random, and as many of each melody, so that a long one doesn't rule."""
    rng, share = np.random.default_rng(0), -(-count // len(melodies))
    each = [
        rng.permutation(feature_vectors(m["pitch"], seconds=segment_seconds))[:share].copy() for m in melodies
    ]
    sources = np.repeat(np.arange(len(each)), [len(vectors) for vectors in each])
    chosen = rng.permutation(len(sources))[:count]
    return Sample(np.concatenate(each)[chosen], sources[chosen])


def encode(system: System, vectors: FloatArray) -> Encoded:
    """Step 5, and step 3 of the testing phase: the codes and classes of feature vectors."""
    classes = np.zeros(len(vectors), np.uint8)
    if system.network is None:
        return Encoded(np.rint(128 + _LEVELS * vectors).clip(0, 255).astype(np.uint8), classes)
    codes = np.empty((len(vectors), bpnn.HIDDEN), np.uint8)
    for first in range(0, len(vectors), _CHUNK):
        hidden = bpnn.hidden_layer(system.network, vectors[first : first + _CHUNK])
        classes[first : first + _CHUNK] = bpnn.output_layer(system.network, hidden).argmax(axis=1)
        codes[first : first + _CHUNK] = hidden * 255 + 0.5
    return Encoded(codes, classes)


def tabulate(system: System, melodies: Sequence[Melody]) -> Table:
    """One or more melodies, as `nearest` takes them."""
    vectors = [feature_vectors(melody["pitch"], seconds=system.segment_seconds) for melody in melodies]
    seconds = [m["seconds"][::HOP_FRAMES][: len(v)] for m, v in zip(melodies, vectors, strict=True)]
    stops = np.cumsum([0, *map(len, vectors)])
    return {
        **vars(encode(system, np.concatenate(vectors))),
        "seconds": np.concatenate(seconds),
        "spans": np.column_stack([stops[:-1], stops[1:]]),
    }


def nearest(
    system: System, pitch: FloatArray, table: Table, *, top: int, allowed: BoolArray | None = None
) -> list[Found]:
    """The testing phase, for a query's pitch at 10 frames a second: the `top` tracks, nearest first.

    Distances are in units of the query's distance from one held note, so 0 is the same tune and 1 is no
    likeness. A track with no candidate passage isn't listed.
    """
    from byear.melody.yang.dtw import dtw, passage_start, same_class

    rows = np.arange(len(table["spans"])) if allowed is None else np.flatnonzero(allowed)
    queries = [
        encode(system, feature_vectors(pitch, seconds=system.segment_seconds, stretch=stretch))
        for stretch in STRETCHES
    ]
    passages = []
    for number, query in enumerate(queries):
        spans, owners = table["spans"][rows], rows
        if system.narrows:
            candidates = same_class(query.classes, table["classes"], spans)
            spans, owners = candidates.spans, rows[candidates.sources]
        warps = dtw(query.codes, table["codes"], spans)
        passages.append((warps.distances, owners, spans[:, 0], warps.ends, np.full(len(owners), number)))
    distances, owners, firsts, ends, numbers = map(np.concatenate, zip(*passages, strict=True))

    held_note = encode(system, np.zeros((1, VALUES), np.float32)).codes.astype(np.int32)
    unit = 1 + float(np.abs(queries[len(queries) // 2].codes - held_note).sum(axis=1).mean())
    found: dict[int, Found] = {}
    for best in np.argsort(distances, kind="stable"):
        if len(found) == top or np.isinf(distances[best]):
            break
        if (row := int(owners[best])) not in found:
            start = passage_start(
                queries[numbers[best]].codes, table["codes"], first=firsts[best], end=ends[best]
            )
            found[row] = Found(row, float(distances[best]) / unit, round(float(table["seconds"][start]), 2))
    return list(found.values())
