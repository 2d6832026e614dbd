"""A vector for each fifth of a second of a hum or an excerpt, from the reranker's two networks.

DTW charges a pitch error alike wherever it is. These networks (training/reranker.py) have learnt from real
singers which errors people make and which betray another tune, where a singer may hurry or change key, and
which of a recording's candidate pitches to trust. `viterbi` says what a vector's columns mean.
"""

import numpy as np

from byear.arrays import Array, FloatArray
from byear.kernels import network
from byear.melody.hum import Hum
from byear.melody.intervals import hum_features, tune_features
from byear.melody.reranking.viterbi import ENTER
from byear.melody.retrieval.excerpts import Excerpts
from byear.melody.tune import BACKING_SHIFT, OCTAVE_STEPS, OPENING_SHIFT, TUNE_OPENING, Tune

STRIDE_FRAMES = 2
"""Frames of a hum or an excerpt to each vector. An odd last frame is left out."""
_BATCH_FRAMES = 2000
_MARKS = np.arange(256)
_ENTRY = 1.5 * (_MARKS >> OPENING_SHIFT & 3 == TUNE_OPENING) - 0.2 * (_MARKS >> BACKING_SHIFT)
"""Nats for starting at a frame, by its mark, beyond what the network knows: people like a tune's first note,
and its lead part. Set by hand."""


def hum_vectors(hum: Hum) -> FloatArray:
    """(frames // 2, 50)."""
    vectors: FloatArray = network("reranker_hum").run(None, hum_inputs(hum))[0][0]
    return vectors


def excerpt_vectors(excerpts: Excerpts) -> FloatArray:
    """(excerpts, width // 2, 50)."""
    together = max(1, _BATCH_FRAMES // excerpts.marks.shape[1])
    batches = (excerpts[first : first + together] for first in range(0, len(excerpts), together))
    vectors = np.concatenate([network("reranker_tune").run(None, excerpt_inputs(few))[0] for few in batches])
    marks = excerpts.marks[:, : vectors.shape[1] * STRIDE_FRAMES].reshape(len(vectors), -1, STRIDE_FRAMES)
    vectors[:, :, ENTER] += _ENTRY[marks].max(axis=2)
    return vectors


def hum_inputs(hum: Hum) -> dict[str, Array]:
    """The hum network's input, as a batch of one."""
    classes = hum.steps[None, :, None] % OCTAVE_STEPS
    intervals = hum_features(hum, tempo=1)
    intervals[:, -1] = np.log1p(np.diff(hum.seconds, prepend=hum.seconds[0]).clip(max=5))  # a pause closed up
    return {
        "intervals": intervals[None],
        "classes": classes,
        "weights": np.ones(classes.shape, np.float32),
    }


def excerpt_inputs(excerpts: Excerpts) -> dict[str, Array]:
    """The tune network's input: each is (excerpts, width, ...)."""
    steps, weights, marks = excerpts.steps, excerpts.weights, excerpts.marks
    intervals = tune_features(Tune(steps, weights, marks, np.empty(0)))
    intervals[:, :, -1] = np.minimum(marks >> OPENING_SHIFT & 3, 2)
    return {
        "intervals": intervals,
        "classes": (steps.transpose(1, 2, 0) % OCTAVE_STEPS).astype(np.int64),
        "weights": weights.transpose(1, 2, 0) / np.float32(255),
    }
