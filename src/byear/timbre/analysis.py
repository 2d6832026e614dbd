"""From a recording to its stored sound vector and style words, and from stored vectors to an index."""

from collections.abc import Mapping, Sequence

import numpy as np

from byear.arrays import Array, FloatArray
from byear.features import Analysis, FromAnalyses, FromAudio, IndexSpec
from byear.results import Attributes
from byear.timbre.excerpts import SAMPLE_RATE, Excerpts
from byear.timbre.neighbours import segment
from byear.timbre.style import styles

DIMENSIONS = 128


class _Extractor:
    def __init__(self, seconds: float) -> None:
        self._excerpts = Excerpts()

    def feed(self, samples: FloatArray, /) -> None:
        self._excerpts.feed(samples)

    def finish(self) -> bytes:
        from byear.timbre.vector import describe  # a search by stored vectors needs none of this

        excerpts = self._excerpts.finish()
        return write_vector(describe(excerpts)) if excerpts else b""


def write_vector(vector: FloatArray) -> bytes:
    """A sound vector as the catalog stores it."""
    return vector.astype("<f2").tobytes()


def read_vectors(features: Sequence[bytes]) -> FloatArray:
    """Stored vectors as float32, of shape (tracks, 128)."""
    return np.frombuffer(b"".join(features), "<f2").reshape(len(features), DIMENSIONS).astype(np.float32)


def _build(features: Sequence[bytes]) -> Mapping[str, Array]:
    return segment(read_vectors(features))


def _style(sound: bytes) -> bytes:
    return ",".join(styles(read_vectors([sound])[0])).encode()


def _style_attributes(features: bytes) -> Attributes:
    return {"style": features.decode().split(",")}


SOUND = Analysis(
    "sound", 3, audio=FromAudio(SAMPLE_RATE, _Extractor), embeds_with=("timbre.onnx", "timbre.npz")
)
STYLE = Analysis(
    "style", 1, derived=FromAnalyses((SOUND,), _style), models=("style.npz",), attributes=_style_attributes
)
INDEX = IndexSpec("sound", 1, (SOUND,), _build)
