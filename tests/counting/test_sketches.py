"""Sketches, cells, seeds and the path for a few queries lose no pair, where each is tightest."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal

import oracle
import pairlens as pl
from checks import assert_finds_nearest, count_of
from hard_cases import Case, cases
from plans import PLANS, forced, plan_of

SMALL = 20, 48, 16


def assert_keeps_pairs_at_the_radius(X, others, metric="euclidean"):
    """Each row's radius is its distance from some other row, so one pair of each row is on it."""
    table = oracle.distance_table(X, others, metric)
    ranks = np.random.default_rng(0).integers(len(others), size=len(X))
    radii = np.sort(table)[np.arange(len(X)), ranks // (1 + 7 * (ranks % 2))]
    i, j = np.nonzero(table <= radii[:, None])
    found = pl.pairs_within(X, radii, against=others, metric=metric)
    assert_equal(tuple(found), (i, j, table[i, j]))


def clustered(n, width, rank=12):
    """Rows like embeddings: in families, with a few loud directions, and some near-copies."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n // 40, rank))[rng.integers(n // 40, size=n)]
    X = (X + 0.25 * rng.normal(size=X.shape)) @ rng.normal(size=(rank, width)) / width**0.5
    X += 0.1 / width**0.5 * rng.normal(size=X.shape)
    X[: n // 50] = X[-(n // 50) :] + 0.01 / width**0.5
    return X.astype("f4")


@settings(max_examples=25)
@given(cases(), st.sampled_from([1, 2, 5, 20, 300]), st.sampled_from(PLANS))
def test_nearest_rows_equal_the_definition_under_any_plan(kernel, case, k, plan):
    with forced(*plan, route="screened"):
        assert_finds_nearest(case, k)


@pytest.mark.parametrize("walk", ["blocks", "cells"])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_the_rounding_of_a_sketch_is_allowed_for(kernel, walk, width):
    """In few dimensions a sketch hides nothing, and some pairs are rounded apart by the most."""
    X = np.random.default_rng(width).uniform(-1, 1, (3200, width))
    with forced("sketch", walk, SMALL):
        assert_keeps_pairs_at_the_radius(X[:3000], X[3000:])


def test_outliers_are_drawn_in_without_a_jump(kernel):
    """Far along this line, products would overflow."""
    X = np.random.default_rng(0).standard_cauchy((500, 1)) * np.ones(400)
    with forced("sketch", "cells", SMALL):
        assert_keeps_pairs_at_the_radius(X[:350], X[350:])


@pytest.mark.parametrize("scale", [1e-170, 1e-162, 1e-40, 1e153, 1e307])
def test_a_sketch_holds_where_squares_underflow_or_overflow(kernel, scale):
    X = np.random.default_rng(0).uniform(-9, 9, (260, 5)) * scale
    with forced("sketch", "cells", SMALL):
        assert_keeps_pairs_at_the_radius(X[:200], X[200:])


@pytest.mark.parametrize("sizes", [(48, 48, 16), (368, 368, 16)])
def test_squares_that_wrap_and_bytes_at_their_ends_lose_no_pair(kernel, sizes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, sizes[1] - 1)) * np.where(rng.random((500, 1)) < 0.3, 3, 1)
    with forced("sketch", "cells", sizes):
        assert_keeps_pairs_at_the_radius(X[:380], np.vstack([X[380:], -X[:30]]))


@pytest.mark.parametrize("n_cells", [16, 64])
def test_rows_on_the_plane_between_two_cells_meet(kernel, n_cells):
    """On a lattice many rows are as near to one centre as to the next, and many pairs tie."""
    X = np.indices((36, 36)).reshape(2, -1).T * 0.1
    table = oracle.distance_table(X)
    with forced("sketch", "cells", (20, 48, n_cells)):
        for radius in np.unique(table)[[1, 7, 40, 300]]:
            i, j = np.nonzero(np.triu(table <= radius, 1))
            assert_equal(tuple(pl.pairs_within(X, radius)), (i, j, table[i, j]))


@pytest.mark.parametrize("width", [1, 2])
def test_a_pair_is_kept_for_either_of_its_rows(kernel, width):
    """Lone rows among dense ones: their reaches differ by orders of magnitude."""
    rng = np.random.default_rng(width)
    X = rng.uniform(-1, 1, (1200, width)) ** 3
    expected = oracle.nearest(oracle.distance_table(X), ~np.eye(len(X), dtype=bool), 40)
    with forced("sketch", "cells", (20, 48, 64), route="screened"):
        assert_array_equal(pl.nearest_neighbors(X, k=40), expected)


def test_seeds_and_estimates_that_nearly_tie_shut_no_row_out(kernel):
    """Float32 sums cannot tell the rows of this shell apart."""
    rng = np.random.default_rng(0)
    shell = rng.normal(size=(300, 70))
    shell = (shell / np.linalg.norm(shell, axis=1)[:, None]).astype("f4")
    X = (1e-8 * rng.normal(size=(60, 70))).astype("f4")
    table = oracle.distance_table(X, shell)
    for plan in ("sketch", "cells", SMALL), ("none",):
        for k in 1, 80:
            expected = oracle.nearest(table, np.ones(table.shape, bool), k)
            with forced(*plan, route="screened"):
                assert_array_equal(pl.nearest_neighbors(X, k=k, against=shell), expected)


@pytest.mark.parametrize("two_sets", [False, True])
def test_threads_share_cells_that_are_too_large_for_one_piece(two_sets):
    X = clustered(2200, 8, 4)
    X[::2] = X[0] + np.float32(1e-3) * X[::2]
    first, second = (X[:2100], X[2100:]) if two_sets else (X, None)
    table, calls = oracle.distance_table(first, second), []
    i, j = np.nonzero(table <= 0.002 if two_sets else np.triu(table <= 0.002, 1))
    options = {"against": second, "threads": 5}
    with forced("sketch", "cells", (20, 48, 48), route="screened"):
        found = pl.pairs_within(first, 0.002, progress=lambda *call: calls.append(call), **options)
        nearest = pl.nearest_neighbors(first, k=3, **options)
    assert_equal(tuple(found), (i, j, table[i, j]))
    assert_array_equal(
        nearest, oracle.nearest(table, two_sets | ~np.eye(*table.shape, dtype=bool), 3)
    )
    assert calls == sorted(calls)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("few", ["X", "against"])
def test_a_streamed_set_names_its_first_bad_row(metric, few):
    many = np.ones((9000, 40), "f4")
    many[[5000, 5001, 8990], [39, 0, 7]] = np.nan
    X, against = (many[:2], many) if few == "X" else (many, many[:2])
    options = {"against": against, "metric": metric, "threads": 3}
    for ask in (
        lambda: pl.nearest_neighbors(X, k=1, **options),
        lambda: pl.pairs_within(X, 0.5, **options),
        lambda: pl.count_pairs(X, radii=[0.5], **options),
    ):
        with pytest.raises(ValueError, match=r"5,?000"):
            ask()


@pytest.mark.parametrize("ask", [partial(pl.pairs_within, radius=0.5), pl.nearest_neighbors])
def test_a_walk_through_cells_reports_its_progress_and_stops(ask):
    X = np.random.default_rng(0).standard_normal((120_000, 16), "f4")

    def stop(done, total):
        if done:
            raise InterruptedError(done / total)

    with forced("sketch", "cells", (48, 48, 256)), pytest.raises(InterruptedError) as stopped:
        ask(X, threads=1, progress=stop)
    assert stopped.value.args[0] < 0.5


# Exactness must not come from rechecking everything.


def effort_of(X, radius, others=None, metric="euclidean"):
    labels = None if others is None else np.full(len(others), -1)
    case = Case(X, np.full(len(X), -1), others, labels, np.array([radius]), metric)
    histogram, job = count_of(case, False)
    found, effort = histogram.run_once(job)
    return found["counts"][0, 0], effort


@pytest.mark.parametrize("two_sets", [False, True])
@pytest.mark.parametrize(("metric", "radius"), [("euclidean", 0.5), ("cosine", 0.01)])
def test_a_sample_takes_cells_where_they_pay(kernel, two_sets, metric, radius):
    X = clustered(16_000, 128)
    sets = (X[:8000], radius, X[8000:]) if two_sets else (X, radius, None)
    count, effort = effort_of(*sets, metric)
    assert plan_of(effort) == ("sketch", "cells")
    assert 0 < count <= effort.estimated + effort.exact < 4 * count


def test_a_sample_takes_no_sketch_where_none_pays(kernel):
    X = np.random.default_rng(0).normal(size=(2500, 400)).astype("f4")
    assert plan_of(effort_of(X, 25)[1]) == ("int16", "blocks")


def test_a_few_rows_against_many_pack_nothing():
    X = clustered(4000, 128)
    assert plan_of(effort_of(X[:8], 0.5, X)[1]) == ("none", "blocks")
