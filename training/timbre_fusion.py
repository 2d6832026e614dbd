"""Fits the reduction of each view of the sound vector, on produced music and without labels."""

from pathlib import Path

import numpy as np
from timbre_music import Studio

from byear.arrays import FloatArray
from byear.timbre.excerpts import LENGTH
from byear.timbre.vector import views

PRODUCTIONS = 1200
DIMENSIONS = {"learned": 64, "timbre": 24, "rhythm": 28, "harmony": 12}
SHRINKAGE = 0.3


def _steady(halves: FloatArray) -> FloatArray:
    """The matrix that standardises statistics, and then shrinks whatever differs within one piece of music.

    `halves` has shape (productions, 2, statistics). This is within-class covariance normalisation.
    """
    scale = halves.mean(1).std(0)
    within = np.cov(((halves[:, 0] - halves[:, 1]) / scale).T)
    variances, axes = np.linalg.eigh(within)
    return axes / np.sqrt(variances + SHRINKAGE * variances.mean()) / scale[:, None]


def fit(sources: Path, path: Path, *, seed: int) -> None:
    """Write each view's centre and principal axes to `path`. The network must be in place."""
    studio = Studio(sources, seed=seed)
    productions = (studio.produce(2 * LENGTH, plain=True).reshape(2, 1, -1) for _ in range(PRODUCTIONS))
    seen = [[views(half) for half in production] for production in productions]
    arrays = {}
    for name, dimensions in DIMENSIONS.items():
        halves = np.array([[half[name] for half in pair] for pair in seen], float)
        if name == "learned":
            whole, steady = np.sqrt(np.square(halves).mean(1)), np.eye(halves.shape[2])
        else:
            whole, steady = halves.mean(1), _steady(halves)
        axes = np.linalg.eigh(np.cov((whole @ steady).T)).eigenvectors[:, ::-1][:, :dimensions]
        arrays[f"{name}_centre"], arrays[f"{name}_axes"] = whole.mean(0), steady @ axes
    np.savez(path, **{name: array.astype(np.float32) for name, array in arrays.items()})
