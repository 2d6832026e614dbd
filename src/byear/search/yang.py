"""Humming by Yang's three systems, whose networks are trained on the library once, and then kept."""

import io
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from zipfile import BadZipFile, ZipFile

import numpy as np
import xxhash

from byear.arrays import BoolArray, IntArray
from byear.collection import Collection, Hit, Index
from byear.errors import UsageError
from byear.features import IndexSpec
from byear.filters import Where
from byear.index.view import Segment
from byear.melody.contour import Contour
from byear.melody.yang import bpnn, systems
from byear.melody.yang.analysis import FRAME, PITCH, Melody
from byear.melody.yang.kmeans import CLASSES, kmeans, nearest_centre
from byear.melody.yang.pitch import SAMPLE_RATE, pitch_sequence
from byear.melody.yang.query import clean_query
from byear.melody.yang.segments import DEFAULT_SECONDS
from byear.melody.yang.systems import System, Table
from byear.results import Match, Track
from byear.search.hum import MAX_SECONDS, query_contour
from byear.search.queries import Query, query_samples
from byear.search.record import Search
from byear.threads import thread_pool

_VERSION = 1
"""Of the segments, the training and the codes: raising it trains and indexes afresh."""
_TRAINING_TRACKS = 1000
_SECONDS_A_SEGMENT = 6e-4
"""Of training, for the first estimate."""
_BATCH_BYTES = 4 << 20
"""Of stored pitch in an index segment, which takes 22 times as much with a BPNN's codes."""
_training = threading.Lock()


def search(method: str, *, classes: float | None = None, segment_seconds: float | None = None) -> Search:
    """One of the paper's three systems. Preparing it tracks pitch, trains and encodes."""
    classes = CLASSES if classes is None else classes
    segment_seconds = DEFAULT_SECONDS if segment_seconds is None else segment_seconds
    if classes not in range(2, 65):
        raise UsageError(f"classes must be a whole number from 2 to 64, not {classes}.")
    if not 0.5 <= segment_seconds <= 15:
        raise UsageError(f"a segment must be from 0.5 to 15 seconds long, not {segment_seconds}.")
    ready = partial(_ready, method, int(classes), round(float(segment_seconds), 2))
    return Search(partial(_hum, ready), ready)


def _hum(
    ready: Callable[[Collection], tuple[System, Index]],
    collection: Collection,
    query: Query | Contour,
    *,
    sample_rate: int | None,
    top: int,
    where: Where,
) -> list[Match]:
    contour = _contour(query, sample_rate)
    pitch = clean_query(contour.pitch, hop_seconds=contour.hop_seconds)
    system, index = ready(collection)

    def rank(allowed: BoolArray, count: int) -> list[Hit]:
        def scan(segment: Segment) -> list[Hit]:
            found = systems.nearest(system, pitch, segment.arrays, top=count, allowed=allowed[segment.rows])
            return [
                Hit(segment.rows.start + f.row, float(np.exp(-f.distance)), f.start_seconds) for f in found
            ]

        with thread_pool() as pool:
            hits = [hit for some in pool.map(scan, index.segments) for hit in some]
        return sorted(hits, key=lambda hit: -hit.score)[:count]

    return collection.search(index, rank, top=top, where=where)


def _contour(query: Query | Contour, sample_rate: int | None) -> Contour:
    """A pitch file's own pitch, and for a recording that of equation 1."""
    if isinstance(query, Contour) or str(query).lower().endswith(".pv"):
        return query_contour(query, sample_rate)
    return pitch_sequence(query_samples(query, sample_rate, to_rate=SAMPLE_RATE, max_seconds=MAX_SECONDS))


def _ready(method: str, classes: int, segment_seconds: float, collection: Collection) -> tuple[System, Index]:
    collection.require(PITCH)
    model, name = None, f"yang {_VERSION} {PITCH.version} {method} {classes} {segment_seconds}"
    if method != "dtw" and (model := _kept(collection, name)) is None:
        with _training:
            if (model := _kept(collection, name)) is None:
                model = _train(collection, method, classes, segment_seconds)
                if model:
                    collection.save_model(name, model)
    system, spec = _load(method, segment_seconds, model)
    return system, collection.index(spec)


def _kept(collection: Collection, name: str) -> bytes | None:
    """A network that was trained on this library; None if there is none yet, or it is damaged."""
    model = collection.model(name)
    with suppress(BadZipFile, ValueError), ZipFile(io.BytesIO(model or b"")) as archive:
        return None if archive.testzip() else model
    return None


@lru_cache(maxsize=16)
def _load(method: str, segment_seconds: float, model: bytes | None) -> tuple[System, IndexSpec]:
    """The index is named after the weights, so it can't hold another network's codes."""
    system, name = System(segment_seconds), f"yang-dtw-{segment_seconds:g}s"
    if model:
        network = bpnn.Network(**np.load(io.BytesIO(model), allow_pickle=False))
        system = System(segment_seconds, network, narrows=method == "kmeans-bpnn-dtw")
        name = f"yang-{method}-{segment_seconds:g}s-{xxhash.xxh32_hexdigest(model)}"
    return system, IndexSpec(name, _VERSION, (PITCH,), partial(_build, system), max_bytes=_BATCH_BYTES)


def _build(system: System, batch: Sequence[bytes]) -> Table:
    return systems.tabulate(system, [np.frombuffer(features, FRAME) for features in batch])


def _train(collection: Collection, method: str, classes: int, segment_seconds: float) -> bytes | None:
    """A network trained on a sample of the library; None while the library has no melody."""
    # Keys are hashes, so the first are a fair sample.
    keys = collection.sounds.inventory([PITCH]).keys[:_TRAINING_TRACKS]
    files = sorted(collection.tracks.with_keys(keys.tolist()), key=lambda track: (track.key, track.path))
    tracks = {track.key: track for track in files}.values()
    stored = {track: features for track in tracks if (features := collection.features(PITCH, track.key))}
    if not stored:
        return None
    melodies = [np.frombuffer(features, FRAME) for features in stored.values()]
    if method == "kmeans-bpnn-dtw":
        vectors = systems.sample(melodies, segment_seconds=segment_seconds).vectors
        source, labels = "k-means clusters", nearest_centre(vectors, kmeans(vectors, classes=classes))
    else:
        source, labels = _track_labels(list(stored), melodies, classes)
        labelled = np.flatnonzero(labels >= 0)
        sample = systems.sample([melodies[i] for i in labelled], segment_seconds=segment_seconds)
        vectors, labels = sample.vectors, labels[labelled][sample.sources]
    estimate = 1 + len(vectors) * _SECONDS_A_SEGMENT
    meter = collection.meter(f"Training the BPNN on {source}, once", bpnn.ROUNDS, estimate_seconds=estimate)
    network = bpnn.train(vectors, labels, classes=classes, on_round=meter.advance)
    np.savez(file := io.BytesIO(), **vars(network))
    return file.getvalue()


def _track_labels(tracks: Sequence[Track], melodies: Sequence[Melody], classes: int) -> tuple[str, IntArray]:
    """What `bpnn-dtw` learns, and a label for each track: -1 for those outside the commonest `classes`."""
    for source, names in (
        ("genre tags", [track.genre.casefold() for track in tracks]),
        ("folders", [str(track.path.parent) for track in tracks]),
    ):
        commonest = [name for name, _ in Counter(filter(None, names)).most_common(classes)]
        if len(commonest) > 1:
            return source, np.array([commonest.index(name) if name in commonest else -1 for name in names])
    places = np.argsort(np.argsort([melody["pitch"].std(dtype=np.float64) for melody in melodies]))
    return "each tune's range of pitch, for want of genres or folders", places * classes // len(places)
