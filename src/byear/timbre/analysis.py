"""From a recording to its sound vector."""

import numpy as np

from byear.arrays import FloatArray
from byear.features import Kind
from byear.timbre.excerpts import SAMPLE_RATE, Excerpts


class _Listener:
    def __init__(self) -> None:
        self._excerpts = Excerpts()

    def feed(self, samples: FloatArray, /) -> None:
        self._excerpts.feed(samples)

    def finish(self) -> bytes:
        from byear.timbre.vector import describe  # a search by stored vectors needs neither scipy nor ONNX

        excerpts = self._excerpts.finish()
        return describe(excerpts).astype("<f2").tobytes() if excerpts else b""


def read_vectors(features: bytes, count: int = 1) -> FloatArray:
    """The stored features of `count` tracks, joined, as float32 of shape (count, dimensions)."""
    return np.frombuffer(features, "<f2").reshape(count, -1).astype(np.float32)


KIND = Kind("sound", 1, SAMPLE_RATE, lambda seconds: _Listener())
