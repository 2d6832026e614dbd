from itertools import pairwise

import numpy as np
import pytest

from byear.timbre.arrangement import plane, smooth_order
from byear.timbre.neighbours import Space, segment, unit


def cloud(count, *, offset=0.0):
    """Vectors whose variance falls off over their dimensions, as music's does."""
    spread = np.arange(1, 129) ** -0.5
    return unit(np.random.default_rng(0).normal(size=(count, 128)) * spread + offset).astype(np.float32)


def nearest_others(vectors, row, count):
    return Space([segment(vectors)]).nearest(vectors[row], vectors, np.arange(len(vectors)) != row, count)


def test_the_correction_leaves_fewer_hubs_and_orphans_than_plain_cosines():
    vectors = cloud(300, offset=0.3)
    space, rows = Space([segment(vectors)]), np.arange(300)
    corrected = np.concatenate([space.nearest(vectors[row], vectors, rows != row, 10)[0] for row in rows])
    plain = np.argsort(-vectors @ vectors.T)[:, 1:11].ravel()
    corrected, plain = (np.bincount(found, minlength=300) for found in (corrected, plain))
    assert corrected.max() < 0.8 * plain.max()
    assert (corrected == 0).sum() <= 3 < (plain == 0).sum()


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_tiny_library_is_ranked_by_plain_distance(count):
    angles = np.array([0, 0.9, 0.4])[:count]
    vectors = np.pad(np.stack([np.cos(angles), np.sin(angles)], 1), ((0, 0), (0, 126))).astype(np.float32)
    rows, scores = nearest_others(vectors, 0, 10)
    assert rows.tolist() == [[], [1], [2, 1]][count - 1]
    assert ((scores > 0) & (scores < 1)).all()


def test_identical_tracks_score_one():
    _, scores = nearest_others(np.tile(cloud(1), (30, 1)), 0, 29)
    np.testing.assert_allclose(scores, np.ones(29), atol=1e-3)


def test_narrowing_a_large_library_finds_what_scoring_all_of_it_does():
    vectors = cloud(12_000)
    space = Space([segment(vectors[:11_000]), segment(vectors[11_000:11_999]), segment(vectors[11_999:])])
    allowed = np.arange(12_000) % 3 > 0
    for query in vectors[[0, 11_001, 11_999]]:
        everything = space.nearest(query, vectors[:100], allowed, 12_000)[0]
        assert sorted(everything) == np.flatnonzero(allowed).tolist()
        assert space.nearest(query, vectors[:100], allowed, 10)[0].tolist() == everything[:10].tolist()


@pytest.mark.parametrize("keep_last", [False, True])
def test_points_on_a_line_are_put_in_its_order(keep_last):
    places = np.array([0, 5, 2, 8, 1, 7, 3, 4, 6, 9.0] if keep_last else [0, 5, 9, 2, 8, 1, 7, 3, 4, 6.0])
    order = smooth_order(np.abs(places[:, None] - places) ** 1.1, keep_last=keep_last)
    assert all(a < b for a, b in pairwise(places[order]))


def test_the_map_keeps_clusters_apart():
    groups = np.arange(300) % 6
    points = plane(unit(cloud(300) + 1.5 * np.eye(128)[20 + groups]))
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(300)
    assert (groups[distances.argmin(1)] == groups).mean() > 0.97


@pytest.mark.parametrize(
    "vectors", [cloud(0), cloud(1), cloud(2), cloud(3), np.tile(cloud(1), (5, 1))], ids=len
)
def test_the_map_of_a_few_or_identical_tracks_lies_in_the_unit_square(vectors):
    points = plane(vectors)
    assert points.shape == (len(vectors), 2)
    assert ((points >= 0) & (points <= 1)).all()
