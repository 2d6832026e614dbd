import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from byear.evaluate import measures


def test_only_ranks_up_to_k_count():
    ranks = (3, 4, 9)
    assert [measures.hit(ranks, k=k) for k in (2, 3)] == [0, 1]
    assert [measures.reciprocal_rank(ranks, k=k) for k in (2, 5)] == [0, 1 / 3]
    assert (measures.precision(ranks, k=5), measures.recall(ranks, k=5, relevant=8)) == (0.4, 0.25)


def test_a_query_with_no_right_answer_scores_0():
    assert measures.hit((), k=5) == measures.reciprocal_rank((), k=5) == measures.precision((), k=5) == 0
    assert measures.f_measure(precision=0, recall=0) == 0


def test_f_is_the_papers_for_its_precision_and_recall():
    assert measures.f_measure(precision=0.987, recall=0.976) == pytest.approx(0.9815, abs=5e-5)


def test_precision_and_recall_of_classes_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(3, 200, p=[0.6, 0.3, 0.1]), rng.integers(3, size=200)
    scores = measures.classification(truth=truth, predicted=predicted)
    expected = precision_recall_fscore_support(truth, predicted, average="macro")[:2]
    assert (scores.precision, scores.recall) == pytest.approx(expected)


def test_two_clusters_cant_both_take_the_commonest_class():
    truth, clusters = np.array([0, 0, 0, 0, 0, 1]), np.array([1, 1, 1, 0, 0, 0])
    assert measures.match_clusters(truth=truth, clusters=clusters).tolist() == [1, 0]


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_a_hit_rates_interval_is_wilsons(hits):
    found = measures.estimate([1] * hits + [0] * (20 - hits))
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, 20).proportion_ci(method="wilson"))


def test_the_bootstrap_agrees_with_the_normal_interval_for_many_queries():
    values = np.random.default_rng(0).random(400)
    found, half = measures.estimate(list(values)), 1.96 * stats.sem(values)
    assert (found.low, found.high) == pytest.approx((values.mean() - half, values.mean() + half), abs=0.003)
