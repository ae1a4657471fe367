"""Every kernel, plan, thread count and split gives the answers of the full table of distances."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import pairlens as pl
from checks import assert_finds_nearest
from hard_cases import SHAPES, Case, cases
from pairlens._queries import brackets, thresholds
from plans import PLANS, forced
from query_checks import (
    assert_groups_rows,
    assert_lists_pairs,
    assert_retrieves,
    assert_verifies,
    in_blocks,
    labeled_case,
    options_of,
)

ROUNDINGS = st.sampled_from(["int16", "float32", "none"])
LABELED = st.integers(0, 2**32).map(labeled_case)


@settings(max_examples=30)
@given(cases(), st.sampled_from(PLANS))
def test_pairs_and_their_groups_equal_the_definition(kernel, case, plan):
    with forced(*plan):
        assert_lists_pairs(case)
        assert_groups_rows(case)


@settings(max_examples=20)
@given(LABELED, st.sampled_from(PLANS), st.sampled_from([0.01, 0.5, 0.9]))
def test_error_rates_equal_the_definition(kernel, labeled, plan, prior):
    with forced(*plan):
        assert_verifies(*labeled, prior)


@settings(max_examples=30)
@given(LABELED, ROUNDINGS)
def test_ranks_equal_the_definition(kernel, labeled, rounding):
    with forced(rounding):
        assert_retrieves(*labeled)


@pytest.mark.parametrize("rounding", ["int16", "float32", "none"])
@pytest.mark.parametrize("width", [1, 2, 3, 70])
def test_ranks_are_exact_where_the_band_is_tightest(kernel, rounding, width):
    """Two classes of the same points, one a few roundings off: each positive has a close rival."""
    rng = np.random.default_rng(width)
    X = rng.normal(size=(130, width))
    X = np.vstack([X, X * (1 + rng.normal(size=X.shape) * 10.0 ** rng.uniform(-9, -4, (130, 1)))])
    with forced(rounding):
        assert_retrieves(Case(X, np.arange(260) // 130, None, None, None, "euclidean"), None)


def test_ranks_are_exact_when_doubts_end_the_filter_midway():
    """Each positive has close rivals, and some queries still have screened negatives to count."""
    rng = np.random.default_rng(0)
    gallery = np.tile(rng.normal(size=(400, 5)), (20, 1)) + 1e-7 * rng.normal(size=(8000, 5))
    queries, y2 = rng.normal(size=(16, 5)), np.arange(8000) // 400
    assert_retrieves(Case(queries, np.arange(16), gallery, y2, None, "euclidean"), None, threads=1)


@settings(max_examples=15)
@given(LABELED, st.integers(40, 150), st.sampled_from([60, 2**23]))
def test_blocks_and_short_lists_change_no_field(labeled, block_rows, listed):
    (case, _), options = labeled, options_of(*labeled)
    whole = [ask(case.X, case.y, **options) for ask in (pl.verification, pl.retrieval)]
    with in_blocks(block_rows, listed):
        assert_lists_pairs(case)
        assert_groups_rows(case)
        assert [ask(case.X, case.y, **options) for ask in (pl.verification, pl.retrieval)] == whole


@pytest.mark.parametrize("shape", ["gaussian", "duplicates", "grid", "decimal grid", "clusters"])
def test_threads_share_a_large_job_exactly(shape):
    rng = np.random.default_rng(0)
    y = np.append(rng.integers(-1, 3, 1080), np.arange(3, 23))  # with classes of one row
    case = Case(SHAPES[shape](rng, len(y), 6), y, None, None, np.ones(1), "euclidean")
    assert_lists_pairs(case, threads=5)
    assert_groups_rows(case, threads=5)
    assert assert_verifies(case, None, threads=5) == assert_verifies(case, None, threads=1)
    assert assert_retrieves(case, None, threads=5).n_left_out == 20


def count_passes(monkeypatch):
    passes, run = [], thresholds.Sieve.run
    monkeypatch.setattr(thresholds.Sieve, "run", lambda *call: passes.append(1) or run(*call))
    return passes


def test_one_pass_finds_the_thresholds_and_a_bad_sample_only_costs_more(monkeypatch):
    rng, passes = np.random.default_rng(0), count_passes(monkeypatch)
    y = np.arange(900) % 9
    case = Case(rng.normal(size=(900, 9)) + 2 * np.eye(9)[y], y, None, None, None, "euclidean")
    pl.verification(case.X, y)
    assert len(passes) == 1
    monkeypatch.setattr(thresholds, "Sample", lambda a, b: brackets.Sample(a * 3, b / 3))
    assert_verifies(case, None)
    assert len(passes) > 2


def test_a_mass_of_ties_is_counted_and_never_listed(monkeypatch):
    rng, passes = np.random.default_rng(0), count_passes(monkeypatch)
    X = 0.1 * rng.integers(2, size=(600, 4))
    with in_blocks(None, 100):
        assert_verifies(Case(X, np.arange(600) % 3, None, None, None, "euclidean"), None)
    assert len(passes) <= 4


def test_opposite_rows_lie_at_cosine_distance_two(kernel):
    X = np.random.default_rng(0).normal(size=(300, 7))
    unit = X / np.sqrt(np.add.accumulate(X * X, axis=1)[:, -1:])
    assert (np.add.accumulate(4 * unit * unit, axis=1)[:, -1] > 4).any()
    options = {"against": -X, "metric": "cosine"}
    for backend in "native", "numpy":
        assert pl.count_pairs(X, radii=2, backend=backend, **options).total[0] == 90_000
    assert pl.pairs_within(X, 2, **options).distance.max() == 2
    assert pl.nearest_neighbors(X, k=300, **options).distances.max() == 2


def test_all_distances_that_are_clamped_tie():
    """Squares that underflow give a wrong norm, and so rows far longer than 1."""
    X = np.random.default_rng(0).uniform(-1.5e-162, 1.5e-162, (200, 64))
    X[:, 0] = 2.3e-162
    case = Case(X, np.arange(200) % 4, None, None, np.array([2.0]), "cosine")
    assert (case.table == 2).mean() > 0.9
    assert_retrieves(case, None)
    assert_finds_nearest(case, 3)
    assert_lists_pairs(case)


def test_a_rate_counts_as_it_is_written():
    """In floats, 0.29 × 100 is below 29."""
    X, y = np.append(np.arange(1, 101), 29.5), np.append(np.ones(100), 0)
    assert_array_equal(pl.verification([0], [0], far=0.29, against=(X, y)).tar[0.29], 1)
