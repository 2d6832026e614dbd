"""What `add` stores for `hum`: a track's tune, and the vectors of its windows."""

from collections.abc import Sequence

import numpy as np

from byear.arrays import Array, FloatArray, Notes
from byear.features import Kind, Layout
from byear.melody import parts
from byear.melody.encoder import CODE_BYTES, TuneWindows, embed_tune, window_count
from byear.melody.salience import SAMPLE_RATE, SalienceAnalyser
from byear.melody.shelf import shelve
from byear.melody.tune import CANDIDATES, Tune, from_salience

_FEWEST_FRAMES = 15


def pack(tune: Tune | None) -> bytes:
    """Two counts, then the jumps, the windows' lists and codes, and the frames. Empty for too little tune."""
    if tune is None or len(tune) < _FEWEST_FRAMES:
        return b""
    windows = embed_tune(tune)
    whole_numbers = np.append([len(tune), len(tune.jumps)], tune.jumps).astype("<i4")
    arrays = (whole_numbers, windows.lists.astype("<u2"), windows.codes, tune.steps, tune.weights, tune.marks)
    return b"".join(array.tobytes() for array in arrays)


def unpack(features: bytes) -> tuple[Tune, TuneWindows]:
    """The inverse of `pack`, as views of `features`."""
    frames, jumps = np.frombuffer(features, "<i4", 2).tolist()
    windows, at = window_count(frames), 8

    def take(dtype: str, rows: int, columns: int) -> Array:
        nonlocal at
        array = np.frombuffer(features, dtype, rows * columns, at).reshape(rows, columns)
        at += array.nbytes
        return array

    times, lists, codes = take("<i4", jumps, 2), take("<u2", 1, windows)[0], take("u1", windows, CODE_BYTES)
    steps, weights = take("u1", CANDIDATES, frames), take("u1", CANDIDATES, frames)
    return Tune(steps, weights, take("u1", 1, frames)[0], times), TuneWindows(codes, lists)


class _Listener:
    def __init__(self, seconds: float) -> None:
        self._analyser = SalienceAnalyser()

    def feed(self, samples: FloatArray, /) -> None:
        self._analyser.feed(samples)

    def finish(self) -> bytes:
        salience = self._analyser.finish()
        return pack(from_salience(salience.pitch, salience.weight))


def _from_notes(notes: Notes) -> bytes:
    return pack(parts.from_notes(notes))


def _build(features: Sequence[bytes]) -> dict[str, Array]:
    return shelve([unpack(stored) for stored in features])


KIND = Kind("melody", 3, SAMPLE_RATE, _Listener, _from_notes)
LAYOUT = Layout("melody", 1, KIND, _build, max_bytes=128 << 20)
