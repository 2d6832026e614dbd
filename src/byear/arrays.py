"""The array types that every layer shares, and the cutting of a stream into frames.

`samples` are mono float32 in [-1, 1]. `pitch` is in MIDI semitones: 69 is 440 Hz, and 0 is silence.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

NOTE = np.dtype(
    [
        ("start_seconds", "<f4"),
        ("end_seconds", "<f4"),
        ("part", "<u2"),
        ("pitch", "u1"),
        ("velocity", "u1"),
        ("program", "u1"),
    ]
)
"""A pitched MIDI note. A `part` is one instrument of one track; `program` is its General MIDI number."""

Notes = NDArray[np.void]
"""Records of `NOTE`, in order of their start."""


def hz_to_pitch(hz: FloatArray) -> FloatArray:
    """Positive frequencies as MIDI semitones."""
    return np.asarray(69 + 12 * np.log2(hz / 440))


def pitch_to_hz(pitch: FloatArray) -> FloatArray:
    """MIDI semitones as frequencies."""
    return np.asarray(440 * 2 ** ((pitch - 69) / 12))


class Framer:
    """Cuts a stream into overlapping frames along its first axis, however the stream is split into blocks.

    Frame `i` covers items `i * hop` to `i * hop + length`; `hop` is at most `length`.
    """

    def __init__(self, *, length: int, hop: int) -> None:
        self._length, self._hop = length, hop
        self._rest: Array | None = None

    def push(self, block: Array) -> Array:
        """The frames that `block` completes: a read-only view of shape (frames, *block.shape[1:], length)."""
        stream = block if self._rest is None else np.concatenate([self._rest, block])
        count = max(0, (len(stream) - self._length) // self._hop + 1)
        self._rest = stream[count * self._hop :].copy()
        if count == 0:
            return np.empty((0, *stream.shape[1:], self._length), stream.dtype)
        return sliding_window_view(stream, self._length, axis=0)[:: self._hop]
