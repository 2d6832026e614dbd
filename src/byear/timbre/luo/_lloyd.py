"""The compiled loop of `clusters.kmeans`."""

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.kernels import kernel


@kernel
def _assign(columns: FloatArray, centres: FloatArray, labels: IntArray, errors: FloatArray) -> None:
    distances = np.empty_like(errors)
    for cluster in range(len(centres)):
        distances[:] = 0
        for dimension in range(len(columns)):
            column, centre = columns[dimension], centres[cluster, dimension]
            for frame in range(len(column)):
                gap = column[frame] - centre
                distances[frame] += gap * gap
        for frame in range(len(errors)):
            nearer = (cluster == 0) | (distances[frame] < errors[frame])
            labels[frame] = cluster if nearer else labels[frame]
            errors[frame] = distances[frame] if nearer else errors[frame]


@kernel
def lloyd(columns: FloatArray, centres: FloatArray, settled: float, iterations: int) -> IntArray:
    """Move `centres` in place, and return the labels. Frames are columns, so that loops run along them."""
    frames = np.ascontiguousarray(columns.T)
    labels, errors = np.zeros(len(frames), np.int32), np.zeros(len(frames), np.float32)
    before = 0.0
    for iteration in range(iterations):
        _assign(columns, centres, labels, errors)
        error = float(errors.sum())
        counts, sums = np.zeros(len(centres)), np.zeros_like(centres)
        for frame in range(len(frames)):
            total = sums[labels[frame]]
            counts[labels[frame]] += 1
            for dimension in range(len(total)):
                total[dimension] += frames[frame, dimension]
        for cluster in range(len(centres)):
            source, count = sums[cluster], counts[cluster]
            if count == 0:
                farthest = errors.argmax()
                source, count, errors[farthest] = frames[farthest], 1.0, 0
            for dimension in range(len(source)):
                centres[cluster, dimension] = source[dimension] / count
        if iteration > 0 and before - error <= settled * error:
            break
        before = error
    return labels
