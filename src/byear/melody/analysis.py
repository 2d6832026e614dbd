"""What `add` stores for `hum`: a track's melody, and the embeddings of its windows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from byear.arrays import Array, FloatArray, Notes
from byear.features import Analysis, FromAnalyses, FromAudio, IndexSpec
from byear.melody import parts
from byear.melody.salience import SAMPLE_RATE, SalienceAnalyser
from byear.melody.tune import CANDIDATES, Tune, from_salience

if TYPE_CHECKING:
    from byear.melody.encoder import TuneWindows

_FEWEST_FRAMES = 15


def pack(tune: Tune | None) -> bytes:
    """Two counts, then the jumps, and the frames. Empty for too little tune."""
    if tune is None or len(tune) < _FEWEST_FRAMES:
        return b""
    whole_numbers = np.append([len(tune), len(tune.jumps)], tune.jumps).astype("<i4")
    return b"".join(array.tobytes() for array in (whole_numbers, tune.steps, tune.weights, tune.marks))


def unpack(melody: bytes) -> Tune:
    """The inverse of `pack`, as views of `melody`."""
    frames, jumps = np.frombuffer(melody, "<i4", 2).tolist()
    times = np.frombuffer(melody, "<i4", 2 * jumps, 8).reshape(jumps, 2)
    rows = np.frombuffer(melody, "u1", offset=8 + times.nbytes).reshape(2 * CANDIDATES + 1, frames)
    return Tune(rows[:CANDIDATES], rows[CANDIDATES:-1], rows[-1], times)


def embed(melody: bytes) -> bytes:
    """The list of each window of a stored melody, and then their codes."""
    from byear.melody.encoder import embed_tune

    windows = embed_tune(unpack(melody))
    return windows.lists.astype("<u2").tobytes() + windows.codes.tobytes()


def unpack_embeddings(embeddings: bytes) -> TuneWindows:
    """The inverse of `embed`'s packing, as views of `embeddings`."""
    from byear.melody.encoder import CODE_BYTES, TuneWindows

    lists = np.frombuffer(embeddings, "<u2", len(embeddings) // (2 + CODE_BYTES))
    return TuneWindows(np.frombuffer(embeddings, "u1", offset=lists.nbytes).reshape(-1, CODE_BYTES), lists)


class _Extractor:
    def __init__(self, seconds: float) -> None:
        self._analyser = SalienceAnalyser()

    def feed(self, samples: FloatArray, /) -> None:
        self._analyser.feed(samples)

    def finish(self) -> bytes:
        salience = self._analyser.finish()
        return pack(from_salience(salience.pitch, salience.weight))


def _from_notes(notes: Notes) -> bytes:
    return pack(parts.from_notes(notes))


def _build(melodies: Sequence[bytes], embeddings: Sequence[bytes]) -> dict[str, Array]:
    from byear.melody.retrieval.window_index import index_arrays

    return index_arrays(list(zip(map(unpack, melodies), map(unpack_embeddings, embeddings), strict=True)))


MELODY = Analysis(
    "melody", 4, audio=FromAudio(SAMPLE_RATE, _Extractor), notes=_from_notes, models=("salience.onnx",)
)
EMBEDDINGS = Analysis("embeddings", 1, derived=FromAnalyses((MELODY,), embed), embeds_with=("encoder.onnx",))
INDEX = IndexSpec("melody", 2, (MELODY, EMBEDDINGS), _build, max_bytes=128 << 20)
