"""The array types that every layer shares.

`samples` are mono float32 in [-1, 1]. `pitch` is in MIDI semitones: 69 is 440 Hz, and 0 is silence.
"""

from typing import Any

import numpy as np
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


def read_only(array: Array) -> Array:
    """A view like a mapped index's, since numba compiles a kernel anew for an array that can be written."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
