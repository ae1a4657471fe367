"""Ties, distractors, judgments, and the comparison of encoders."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import ndcg_score

import pairlens as pl
import query_oracle
from hard_cases import cases
from query_checks import assert_has_figures, labeled_case, options_of

FIGURES = "recall", "mrr", "found", "ndcg", "r_precision", "map_at_r", "mean_average_precision"


def of_one_order(grades, k, depth):
    ranks, r = 1 + np.flatnonzero(grades[:depth]), np.count_nonzero(grades)
    precisions, first = np.arange(1, len(ranks) + 1) / ranks, min(ranks, default=np.inf)
    gains = [each[:k] @ (1 / np.log2(np.arange(k) + 2)) for each in (grades, -np.sort(-grades))]
    at_k = first <= k, (first <= k) / first, (ranks <= k).sum() / r, gains[0] / gains[1]
    return *at_k, (ranks <= r).sum() / r, precisions[ranks <= r].sum() / r, precisions.sum() / r


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=3, max_size=5))
def test_a_figure_is_its_mean_over_every_order_of_the_ties(rows):
    gallery, grades = np.array([*rows, (1, 1)]).T
    orders = [
        p for p in map(list, permutations(range(len(grades)))) if min(np.diff(gallery[p])) >= 0
    ]
    judged = pl.retrieval(
        [0], against=gallery, relevant=(0 * grades, range(len(grades)), grades), k=(2, 3)
    )
    labels = [*np.where(grades, "a", None), "b"]
    labeled = pl.retrieval([0], ["a"], against=([*gallery, 9], labels), k=2)
    for found, gains, depth in (judged, grades, 3), (labeled, np.sign(grades), None):
        mine = [getattr(found, name) for name in FIGURES]
        expected = np.mean([of_one_order(gains[order], 2, depth) for order in orders], axis=0)
        assert_allclose([*(each[2] for each in mine[:4]), *mine[4:]], expected, atol=1e-14)


@settings(max_examples=25)
@given(st.integers(0, 2**32).map(labeled_case))
def test_no_figure_follows_the_order_of_the_rows(labeled):
    (case, groups), rng = labeled, np.random.default_rng(0)
    mine = rng.permutation(len(case.y))
    theirs = mine if case.X2 is None else rng.permutation(len(case.y2))
    shuffled = case._replace(X=case.X[mine], y=case.y[mine])
    if case.X2 is not None:
        shuffled = shuffled._replace(X2=case.X2[theirs], y2=case.y2[theirs])
    both = (case, groups), (shuffled, groups and (groups[0][mine], groups[1][theirs]))
    for ask, names in (pl.retrieval, FIGURES), (pl.verification, ("tar", "eer", "min_dcf")):
        a, b = (ask(c.X, c.y, **options_of(c, g)) for c, g in both)
        assert [getattr(a, name) for name in names] == [getattr(b, name) for name in names]


def test_equal_rows_are_at_chance():
    X, y = np.ones((41, 3)), np.arange(41) % 2
    assert pl.verification(X, y).eer == 0.5
    assert pl.retrieval(X[:40], y[:40]).recall[1] == pytest.approx(19 / 39)


@settings(max_examples=40)
@given(cases(), st.integers(1, 40))
def test_judgments_give_the_figures_of_the_whole_table(case, k):
    case = case if case.X2 is not None else case._replace(X2=case.X[::-1])
    rng = np.random.default_rng(k)
    grades = rng.integers(-1, 4, case.table.shape) * (rng.random(case.table.shape) < 0.1)
    queries = np.flatnonzero((grades > 0).any(axis=1))
    if len(queries):
        i, j = np.nonzero(grades * (grades > 0).any(axis=1, keepdims=True))
        relevant = i[::-1], j[::-1], grades[i, j][::-1]
        found = pl.retrieval(case.X, against=case.X2, relevant=relevant, k=k, metric=case.metric)
        table = case.table
        expected = [query_oracle.of_one_query(table[q], grades[q], k, k) for q in queries]
        assert_has_figures(found, k, expected)
        assert found.n_left_out == len(case.X) - len(queries)


def test_ndcg_is_that_of_scikit_learn_which_averages_ties_too():
    rng = np.random.default_rng(0)
    X, corpus, grades = (
        rng.integers(2, size=(20, 6)),
        rng.integers(2, size=(90, 6)),
        rng.poisson(0.1, (20, 90)),
    )
    grades[0] = 0  # judged, and so counted, as trec_eval counts it
    found = pl.retrieval(
        X, against=corpus, relevant=(*np.indices(grades.shape).reshape(2, -1), grades.ravel())
    )
    assert found.ndcg[10] == pytest.approx(
        ndcg_score(grades, -abs(X[:, None] - corpus).sum(2), k=10)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"relevant": ([0], [3], [1])}, "row 3 of against, which has 3 rows"),
        ({"relevant": ([-1], [0])}, "row -1 of X"),
        ({"relevant": ([0.5], [0])}, "whole numbers"),
        ({"relevant": ([0, 1], [0])}, "one length"),
        ({"relevant": ([], [])}, "no judgment"),
        ({"relevant": ([0], [0], [np.nan])}, "finite"),
        ({"relevant": ([0], [0], [0])}, "no grade above 0"),
        ({"relevant": ([1, 1], [2, 2], [1, 2])}, "query 1 and row 2 two different grades"),
        ({"relevant": {0: {1: 1}}}, "must be a tuple"),
        ({"against": None}, "needs against"),
        ({"y": [0, 1]}, "give it alone"),
        ({"X": [1, 0], "relevant": ([1], [0]), "metric": "cosine"}, "row 1 of X is all zero"),
    ],
)
def test_bad_judgments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        pl.retrieval(**{"X": [1, 2], "against": [1, 2, 3], "relevant": ([0], [0])} | change)


@pytest.mark.parametrize(("n", "share"), [(10, 1), (50, 0.1), (300, 0.5)])
def test_the_paired_interval_holds_its_level(n, share):
    """The first encoder gains on a share of the queries. One relevant row makes nDCG lumpy."""
    rng, template = np.random.default_rng(0), pl.retrieval([0], against=[1], relevant=([0], [0]))
    scores = np.r_[1 / np.log2(np.arange(10) + 2), np.zeros(5)]
    truth, misses = share * (scores[:5].mean() - scores.mean()), 0
    for _ in range(1000):
        weak = rng.choice(scores, n)
        strong = np.where(rng.random(n) < share, rng.choice(scores[:5], n), weak)
        both = {
            name: replace(template, queries=np.arange(n), query_ndcg={10: values})
            for name, values in (("strong", strong), ("weak", weak))
        }
        _, low, high = pl.Evaluation({}, both).leads["weak"]
        misses += not low <= truth <= high
    assert misses <= 64  # 5%, and two standard errors
    assert n < 300 or low > 0
