"""Similar tracks by Luo et al.'s method."""

from byear.arrays import BoolArray
from byear.collection import Collection, Hit, Index
from byear.results import Match, Where
from byear.search.queries import Seed, seed_features
from byear.timbre.luo.analysis import DEFAULT_CLUSTERS, from_bytes, kind
from byear.timbre.luo.ranking import layout, nearest

_HALF_SCORE = 50
"""The distance, in nats, that scores 0.5: about that between two tracks taken at random."""


def similar(
    collection: Collection,
    query: Seed,
    *,
    sample_rate: int | None,
    top: int,
    where: Where,
    method: str,
    clusters: int | None = None,
) -> list[Match]:
    """The `top` recordings nearest to `query` by `method`, "emd" or "kl". It is never among them."""
    clusters = checked(method, clusters)
    features, track = seed_features(collection, query, sample_rate, kind(clusters))
    signature, index = from_bytes(features), _index(collection, clusters)

    def rank(allowed: BoolArray, count: int) -> list[Hit]:
        tables = [segment.arrays for segment in index.segments]
        found = nearest(signature, tables, method=method, top=count, allowed=allowed)
        scores = _HALF_SCORE / (_HALF_SCORE + found.distances)
        return [Hit(row, score) for row, score in zip(found.rows.tolist(), scores.tolist(), strict=True)]

    return collection.search(index, rank, top=top, where=where, skip=track)


def prepare(collection: Collection, *, method: str, clusters: int | None = None) -> None:
    """Do now what the first `similar` with so many clusters would. Both methods need the same."""
    _index(collection, checked(method, clusters))


def checked(method: str, clusters: int | None) -> int:
    """The number of clusters, which is one of the paper's."""
    clusters = DEFAULT_CLUSTERS if clusters is None else clusters
    kind(clusters)  # refuses any other
    return clusters


def _index(collection: Collection, clusters: int) -> Index:
    collection.require(kind(clusters))
    return collection.index(layout(clusters))
