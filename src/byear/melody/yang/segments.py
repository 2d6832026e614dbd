"""A pitch sequence cut into segments, which are Yang's melody feature vectors (section 3.1).

The paper gives neither their length nor a normalisation: docs/methods.md says why these were chosen.
"""

import numpy as np

from byear.arrays import FloatArray
from byear.melody.tune import FRAME_SECONDS

DEFAULT_SECONDS = 2.4
HOP_FRAMES = 2
VALUES = 32
"""A segment of any length is read at so many even steps, which are the BPNN's inputs."""
_WIDEST = 9
"""Semitones from a segment's median; further than this is taken for an error of octave."""
_SOFT_LIMIT = 5
_LEAST_VARIANCE = 0.3
"""Keeps the wobble of one held note from being scaled up into a tune."""


def smooth(pitch: FloatArray) -> FloatArray:
    """The median of every three frames, which removes a tracker's one-frame errors."""
    padded = np.pad(np.asarray(pitch, np.float32), 1, mode="edge")
    before, now, after = padded[:-2], padded[1:-1], padded[2:]
    return np.asarray(np.clip(now, np.minimum(before, after), np.maximum(before, after)))


def cut(pitch: FloatArray, *, seconds: float = DEFAULT_SECONDS, stretch: float = 1) -> FloatArray:
    """Overlapping segments of a pitch sequence with 10 frames a second and no silence. Shape (segments, 32).

    Segment `i` starts at frame `i * HOP_FRAMES * stretch`, and lasts `seconds * stretch`: a `stretch` over 1
    undoes slow singing. A sequence too short for one segment has its last pitch held.
    """
    frames = seconds / FRAME_SECONDS * stretch
    starts = np.arange(0, max(len(pitch) - frames, 0) + 1e-6, HOP_FRAMES * stretch)
    steps = (starts[:, None] + (np.arange(VALUES) + 0.5) / VALUES * frames).astype(np.intp)
    return np.take(pitch, steps, mode="clip")


def normalise(segments: FloatArray) -> FloatArray:
    """Segments without their key, stray octaves or size of intervals: mean 0, and a spread of up to 1."""
    away = segments - np.sort(segments, axis=1)[:, segments.shape[1] // 2, None]
    away -= 12 * np.rint(away / 12) * (np.abs(away) > _WIDEST)
    away = _SOFT_LIMIT * np.tanh(away / _SOFT_LIMIT)
    away -= away.mean(axis=1, keepdims=True)
    return np.asarray(away / np.sqrt((away * away).mean(axis=1, keepdims=True) + _LEAST_VARIANCE))


def feature_vectors(pitch: FloatArray, *, seconds: float = DEFAULT_SECONDS, stretch: float = 1) -> FloatArray:
    """`smooth`, `cut` and `normalise` in turn. Returns float32 of shape (segments, 32)."""
    return normalise(cut(smooth(pitch), seconds=seconds, stretch=stretch))
