"""The tracks nearest to a query, by EMD or by KL divergence: Luo et al. (2014), section 2.1."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray
from byear.errors import UsageError
from byear.features import Layout
from byear.timbre.luo.analysis import from_bytes, kind
from byear.timbre.luo.clusters import Signature
from byear.timbre.luo.kl import kl_terms, matched_kl, paired_terms

METHODS = ("emd", "kl")
Table = Mapping[str, Array]
"""Signatures laid out for search: `weights` (tracks, clusters), and `terms` (tracks, clusters, 462)."""
_BATCH = 2048


@dataclass(frozen=True)
class Nearest:
    """Tracks in ascending order of distance, and of row where distances are equal."""

    rows: IntArray
    distances: FloatArray


def tabulate(signatures: Sequence[Signature]) -> Table:
    """One or more signatures, with as many clusters each, as `nearest` takes them."""
    return {
        "weights": np.array([each.weights for each in signatures], np.float64),
        "terms": np.array([kl_terms(each).astype(np.float32) for each in signatures]),
    }


@cache
def layout(clusters: int) -> Layout:
    """The index of the signatures with so many clusters."""
    stored = kind(clusters)
    return Layout(stored.name, 1, stored, lambda batch: tabulate([from_bytes(each) for each in batch]))


def ground_distances(terms: FloatArray, query: Signature) -> FloatArray:
    """Equation 3 from each cluster of each track of a table to each of the query's, as one matrix product.

    Returns float32 of shape (tracks, clusters, the query's clusters).
    """
    product = terms.reshape(-1, terms.shape[2]) @ paired_terms(kl_terms(query)).astype(np.float32)
    return np.asarray(np.maximum(product, 0, out=product)).reshape(*terms.shape[:2], -1)


def nearest(
    query: Signature,
    tables: Iterable[Table],
    *,
    method: str = "emd",
    top: int = 100,
    allowed: BoolArray | None = None,
) -> Nearest:
    """The `top` nearest tracks: exactly those, in exactly the order, that measuring every track gives.

    Rows are counted through all the tables, and `allowed` has a value for each.
    """
    if method not in METHODS:
        raise UsageError(f"Luo et al. have no method {method!r}. Give emd or kl.")
    if top < 1:
        raise UsageError(f"Ask for at least 1 track, not {top}.")
    tables = list(tables)
    distances = np.full(sum(len(table["weights"]) for table in tables), np.inf)
    allowed = np.ones(len(distances), bool) if allowed is None else allowed
    best, done = np.full(min(top, len(distances)), np.inf), 0
    for table in tables:
        for first in range(0, len(table["weights"]), _BATCH):
            weights = np.array(table["weights"][first : first + _BATCH])
            rows = slice(done, done := done + len(weights))
            if not allowed[rows].any():
                continue
            ground = ground_distances(table["terms"][first : first + _BATCH], query)
            if method == "kl":
                distances[rows] = np.where(allowed[rows], matched_kl(weights, query.weights, ground), np.inf)
            else:
                from byear.timbre.luo.emd import pruned_emd

                distances[rows] = pruned_emd(weights, query.weights, ground, allowed=allowed[rows], best=best)
    measured = np.flatnonzero(np.isfinite(distances))
    order = measured[np.argsort(distances[measured], kind="stable")[:top]]
    return Nearest(order, distances[order])
