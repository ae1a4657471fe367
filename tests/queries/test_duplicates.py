"""Which rows are kept, and how the radius is chosen."""

import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pairlens as pl
from pairlens._stats import copies
from query_checks import in_blocks
from splits import labeled_rows

X, Y = labeled_rows(300, 16)
Y = Y + 1


@pytest.mark.parametrize("listed", [60, 2**20])
def test_a_chain_keeps_a_stand_in_for_every_row_and_leaks_only_where_it_crosses(listed):
    with in_blocks(20, listed):
        found = pl.duplicates(np.arange(50), radius=2, split=np.arange(50) // 25)
    assert_array_equal(found.distinct, np.arange(0, 50, 3))
    assert_array_equal(found.leaks, [[23, 24, 25, 26]])
    assert len(found.groups) == 1


def test_a_stored_result_keeps_what_it_said_of_whole_chains():
    found = pl.Duplicates.from_json(Path(__file__).parents[1] / "results/format-1/Duplicates.json")
    assert_array_equal(found.copy_of, found.first)
    assert found.leaked.tolist() == [5, 7]


def test_copies_are_found_with_their_conflicts_and_leaks():
    rows = np.vstack([X, X[:30] + np.float32(1e-6), X[:1]])
    y, split = np.r_[Y, Y[:30], Y[:1]].astype(object), np.array(["train"] * 331)
    y[305], y[306], split[[307, 330]] = "wrong", None, "test"
    found = pl.duplicates(rows, y, split=split)
    assert 4e-6 < found.radius < 1
    assert [group.tolist() for group in found.groups] == [[0, 300, 330]] + [
        [i, 300 + i] for i in range(1, 30)
    ]
    assert_array_equal(found.conflicts, [[5, 305]])
    assert [group[0] for group in found.leaks] == [0, 7]
    assert_array_equal(found.distinct, np.arange(300))
    assert_array_equal(found.first, pl.duplicates(rows, radius=found.radius).first)


def test_without_a_gap_it_says_so():
    found = pl.duplicates(X)
    assert (found.radius, found.groups) == (0, [])
    assert "There is no gap" in found.to_html()


@pytest.mark.parametrize("radius", [None, 0.5])
def test_a_million_equal_rows_are_one_group(radius):
    (group,) = pl.duplicates(np.full((1_000_000, 4), 0.1, "f4"), radius=radius).groups
    assert len(group) == 1_000_000


def test_rows_with_one_hash_are_told_apart(monkeypatch):
    monkeypatch.setattr(copies, "_hashes", lambda block, _: np.zeros(len(block), np.uint64))
    assert copies.equal_rows(np.array([[1], [0.0], [2], [-0.0], [2]])).tolist() == [0, 1, 2, 1, 2]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("noise", [1e-6, 3e-4])
def test_one_item_may_fill_most_of_the_rows(metric, noise):
    rng = np.random.default_rng(0)
    rows = np.r_[X[:40], X[40] * (1 + noise * rng.normal(size=(360, 16)))]
    assert_array_equal(pl.duplicates(rows, metric=metric).distinct, np.arange(41))
    assert_array_equal(pl.profile(rows, metric=metric).duplicates.rows, np.arange(40, 400))


@pytest.mark.parametrize("n_copies", [1, 100, 2000])
def test_many_rows_are_sifted_before_the_gap_is_sought(monkeypatch, n_copies):
    monkeypatch.setattr(sys.modules[pl.duplicates.__module__], "_ROWS_WORTH_SIFTING", 256)
    rows = np.r_[X, X[0] * (1 + 1e-4 * np.random.default_rng(0).normal(size=(n_copies, 16)))]
    found = pl.duplicates(rows)
    assert_array_equal(found.distinct, np.arange(300))
    assert found.levels[0].n_dropped == n_copies


def test_ordinary_rows_beside_far_ones_are_not_one_item():
    rng = np.random.default_rng(0)
    with_sentinels, with_year = X.copy(), np.c_[X, np.full(300, 2020)]
    with_sentinels[:20, 0], with_year[:20, -1] = 999_999, 0
    city = np.r_[[48.8, 2.3] + 1e-3 * rng.normal(size=(280, 2)), rng.uniform(-90, 90, (20, 2))]
    for rows in with_sentinels, with_year, city:
        assert len(pl.duplicates(rows).distinct) >= 280


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("lost_bits", [13, 16])  # float16 and bfloat16
def test_one_pair_that_differs_by_rounding_is_found(metric, lost_bits):
    bits = X[:1].astype(np.float32).view(np.uint32) + (1 << lost_bits - 1)
    rounded = (bits >> lost_bits << lost_bits).view(np.float32)
    assert_array_equal(pl.duplicates(np.r_[X, rounded], metric=metric).groups, [[0, 300]])
    with_closer_copies = np.r_[X, rounded, X[1:] + np.float64(1e-9)]
    assert len(pl.duplicates(with_closer_copies, metric=metric).distinct) == 300
    assert pl.duplicates(X, against=rounded, metric=metric).leaked.tolist() == [0]
    assert pl.profile(np.r_[X, rounded], metric=metric).duplicates.rows.tolist() == [0, 300]


@pytest.mark.parametrize("width", [1, 2, 3, 5])
def test_evenly_strewn_rows_have_no_gap(width):
    draws = np.random.default_rng(0).random((40, 200, width))
    assert not any(copies.find_copies(rows, "euclidean", 1).radius for rows in draws)


@pytest.mark.parametrize("has_unit_rows", [False, True])
@pytest.mark.parametrize("n_known", [0, 50])
def test_each_level_says_what_its_own_search_would_drop(has_unit_rows, n_known):
    rng = np.random.default_rng(0)
    rows = np.r_[X, X + np.linspace(0.1, 1, 300)[:, None] * rng.normal(size=X.shape), X[-9:]]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) ** has_unit_rows
    rows, against = rows[n_known:], rows[:n_known] if n_known else None
    levels = pl.duplicates(rows, against=against).levels
    assert len({level.n_dropped for level in levels}) == 6
    for level in levels:
        asked = {"similarity": level.similarity} if has_unit_rows else {"radius": level.radius}
        found = pl.duplicates(rows, against=against, **asked)
        assert level.n_dropped == len(rows) - len(found.distinct)
        assert_array_equal(found.copy_of[level.examples[:, 0]], level.examples[:, 1])
