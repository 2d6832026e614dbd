"""K-means, whose clusters are the labels that the BPNN learns: Yang (2024), step 3 and table 2."""

import numpy as np

from byear.arrays import FloatArray, IntArray

CLASSES = 5
ITERATIONS = 200


def nearest_centre(vectors: FloatArray, centres: FloatArray) -> IntArray:
    """For each vector, the centre at the least Euclidean distance."""
    return np.asarray(((centres * centres).sum(axis=1) - 2 * vectors @ centres.T).argmin(axis=1))


def kmeans(
    vectors: FloatArray, *, classes: int = CLASSES, iterations: int = ITERATIONS, seed: int = 0
) -> FloatArray:
    """The centres: distinct vectors drawn at random, then moved to their clusters' means until they rest.

    There are fewer than `classes` only where there are fewer distinct vectors.
    """
    centres = np.random.default_rng(seed).permutation(np.unique(vectors, axis=0))[:classes]
    for _ in range(iterations):
        members = nearest_centre(vectors, centres) == np.arange(len(centres))[:, None]
        counts = members.sum(axis=1, keepdims=True, dtype=vectors.dtype)
        moved = np.where(counts > 0, members @ vectors / np.maximum(counts, 1), centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres
