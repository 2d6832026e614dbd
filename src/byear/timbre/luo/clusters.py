"""A track's frames as a few weighted Gaussians: Luo et al. (2014), section 3.1."""

from dataclasses import dataclass

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.errors import UsageError

SHRINK_FRAMES = 100
"""A covariance is pulled toward the track's pooled one with the weight of so many frames."""
LEAST_VARIANCE = 0.03
"""Added to every variance: about that of steady noise, so that silence or a held tone is no spike."""
_SPLIT = 0.1
_SETTLED = 1e-3
_MAX_ITERATIONS = 100


@dataclass(frozen=True)
class Signature:
    """Equation 10: a weight, a mean and a full covariance for each cluster."""

    weights: FloatArray
    """Shape (clusters,). The share of the frames in each; they sum to 1."""
    means: FloatArray
    """Shape (clusters, dimensions)."""
    covariances: FloatArray
    """Shape (clusters, dimensions, dimensions), positive definite."""


def kmeans(frames: FloatArray, centres: FloatArray) -> tuple[FloatArray, IntArray]:
    """Refine `centres` until a round lowers the squared error by under 0.1%.

    Returns the centres, and each frame's cluster. A cluster with no frame moves to the farthest frame.
    """
    from byear.timbre.luo._lloyd import lloyd

    columns = np.ascontiguousarray(frames.T, np.float32)
    centres = np.array(centres, np.float32, order="C")
    return centres, lloyd(columns, centres, _SETTLED, _MAX_ITERATIONS)


def lbg(frames: FloatArray, *, clusters: int) -> IntArray:
    """Each frame's cluster, by Linde, Buzo and Gray's design: split every centre, run k-means, repeat.

    `clusters` is a power of two. Nothing is random, so the same frames give the same clusters.
    """
    if clusters < 1 or clusters & (clusters - 1):
        raise UsageError(f"LBG doubles its clusters, so it can't make {clusters}. Give a power of two.")
    centres: FloatArray = frames.mean(axis=0, keepdims=True)
    labels: IntArray = np.zeros(len(frames), np.int32)
    nudge = _SPLIT * frames.std(axis=0)
    while len(centres) < clusters:
        centres, labels = kmeans(frames, np.concatenate([centres - nudge, centres + nudge]))
    return labels


def gaussians(frames: FloatArray, labels: IntArray, *, clusters: int) -> Signature:
    """Equations 10 and 11: each cluster's weight, mean and covariance.

    A cluster may have fewer frames than dimensions, so covariances are shrunk: see `SHRINK_FRAMES`.
    """
    dimensions = frames.shape[1]
    counts = np.bincount(labels, minlength=clusters)
    means, scatter = np.zeros((clusters, dimensions)), np.zeros((clusters, dimensions, dimensions))
    for cluster in np.flatnonzero(counts):
        members = frames[labels == cluster].astype(np.float64)
        means[cluster] = members.mean(axis=0)
        members -= means[cluster]
        scatter[cluster] = members.T @ members
    pooled = scatter.sum(axis=0) / len(frames)
    covariances = (scatter + SHRINK_FRAMES * pooled) / (counts + SHRINK_FRAMES)[:, None, None]
    return Signature(counts / len(frames), means, covariances + LEAST_VARIANCE * np.eye(dimensions))


def signature(frames: FloatArray, *, clusters: int = 32) -> Signature:
    """The signature of one or more frames: `lbg`, then `gaussians`."""
    return gaussians(frames, lbg(frames, clusters=clusters), clusters=clusters)
