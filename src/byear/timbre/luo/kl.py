"""Kullback-Leibler divergence between Gaussians, and between signatures: Luo et al. (2014), section 2.3.1."""

import numpy as np

from byear.arrays import FloatArray
from byear.timbre.luo.clusters import Signature

_EMPTY = 1e-30


def kl_divergence(a: Signature, b: Signature) -> FloatArray:
    """Equation 2: KL(a_i || b_j) for every cluster of `a` and every one of `b`. Shape (len(a), len(b))."""
    precisions = np.linalg.inv(b.covariances)
    gaps = b.means - a.means[:, None]
    traces = np.einsum("jxy,iyx->ij", precisions, a.covariances)
    distances = np.einsum("ijx,jxy,ijy->ij", gaps, precisions, gaps)
    log_ratios = np.linalg.slogdet(a.covariances)[1][:, None] - np.linalg.slogdet(b.covariances)[1]
    return np.asarray((traces + distances - log_ratios - a.means.shape[1]) / 2)


def kl_terms(gaussians: Signature) -> FloatArray:
    """Each cluster as one row of numbers, such that equation 3 is a dot product: see `paired_terms`.

    The log-determinants cancel in equation 3. With P the inverse covariance, m the mean and
    M = covariance + m m', what is left is a quarter of

        <P_b, M_a> - 2 (P_b m_b) . m_a + (m_b' P_b m_b - k)

    plus the same with a and b swapped. A row's first half is (M, m, 1), and its second what multiplies
    those in the other cluster. Symmetric matrices give their upper triangle. Shape (clusters, 462) for
    20 coefficients.
    """
    means, dimensions = gaussians.means, gaussians.means.shape[1]
    rows, columns = np.triu_indices(dimensions)
    precisions = np.linalg.inv(gaussians.covariances)
    pulls = np.einsum("ixy,iy->ix", precisions, means)
    return np.column_stack(
        [
            gaussians.covariances[:, rows, columns] + means[:, rows] * means[:, columns],
            means,
            np.ones(len(means)),
            precisions[:, rows, columns] * np.where(rows == columns, 1, 2) / 4,
            -pulls / 2,
            ((pulls * means).sum(axis=1) - dimensions) / 4,
        ]
    )


def paired_terms(terms: FloatArray) -> FloatArray:
    """Rows of `kl_terms` as the columns that other such rows are multiplied by: their halves swapped."""
    return np.ascontiguousarray(np.roll(terms, terms.shape[1] // 2, axis=1).T)


def symmetric_kl(a: Signature, b: Signature) -> FloatArray:
    """Equation 3: (KL(a_i || b_j) + KL(b_j || a_i)) / 2 for all pairs. Shape (len(a), len(b))."""
    return np.maximum(kl_terms(a) @ paired_terms(kl_terms(b)), 0)


def matched_kl(weights_a: FloatArray, weights_b: FloatArray, ground: FloatArray) -> FloatArray:
    """The KL divergence between two mixtures, in its matching approximation, made symmetric.

    Mixtures have no closed form, and the paper names no approximation. In this one each cluster is matched
    with the one that explains it best:

        KL(a || b) = sum_i w_i min_j (ground_ij + ln(w_i / w_j))

    The result is the mean of both directions, and at least 0. `weights_a` (..., m) and `ground`
    (..., m, n) may have leading axes, for many signatures against one; the result has those axes.
    """
    log_a, log_b = (np.log(np.maximum(w, _EMPTY)).astype(ground.dtype) for w in (weights_a, weights_b))
    there = (weights_a * (log_a + (ground - log_b).min(axis=-1))).sum(axis=-1)
    back = (weights_b * (log_b + (ground - log_a[..., None]).min(axis=-2))).sum(axis=-1)
    return np.asarray(np.maximum((there + back) / 2, 0))


def centroid_terms(mixture: Signature) -> FloatArray:
    """One row like those of `kl_terms`, whose product with another's is a lower bound on their EMD.

    Write each covariance as L L'. Equation 3 is a sum of terms x' inverse(covariance) x, where x is the gap
    between the means or a column of the other cluster's L. Each term is convex in x and the covariance
    together. So by Jensen's inequality, its mean under any flow is at least its value at the weighted means
    of m, L and the covariance, and those don't depend on the flow.
    """
    mean = mixture.weights @ mixture.means
    factor = np.tensordot(mixture.weights, np.linalg.cholesky(mixture.covariances), 1)
    covariance = np.tensordot(mixture.weights, mixture.covariances, 1)
    moments, precisions = kl_terms(
        Signature(np.full(2, 0.5), np.array([mean, mean]), np.array([factor @ factor.T, covariance]))
    )
    return np.concatenate([moments[: len(moments) // 2], precisions[len(moments) // 2 :]])
