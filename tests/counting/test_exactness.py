"""Every kernel and every plan returns the integers of the definition."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree

import oracle
import pairlens as pl
from checks import (
    assert_finds_nearest,
    assert_tallies_exactly,
    count_of,
    job_of,
    points_of,
    totals_of,
)
from hard_cases import SHAPES, Case, cases, hard_radii
from pairlens import _core
from pairlens._counting.definition import HistogramByDefinition
from pairlens._counting.native import call_core
from pairlens._counting.reductions.nearest import Nearest
from plans import FILTERS, PLANS, ROUTES, TALLIES, forced, plan_of


def plain_case(X, radii, metric="euclidean"):
    return Case(X, np.arange(len(X)) % 3, None, None, np.asarray(radii, float), metric)


def effort_of(X, radii):
    histogram, job = count_of(plain_case(X, radii), False)
    found, effort = histogram.run_once(job)
    return found["counts"], effort


@pytest.mark.parametrize("first", FILTERS)
@settings(max_examples=50)
@given(case=cases(), tally=st.sampled_from(TALLIES), data=st.data())
def test_counts_equal_the_definition(kernel, first, tally, case, data):
    plan = data.draw(st.sampled_from([plan for plan in PLANS if plan[0] == first]))

    def count(histogram, job):
        counted, effort = histogram.run_once(job, 2)
        assert plan_of(effort) == plan[:2]
        return counted

    with forced(*plan, tally=tally):
        assert_tallies_exactly(case, count)


@settings(max_examples=25)
@given(case=cases())
def test_the_numpy_backend_equals_the_definition(case):
    assert_tallies_exactly(case._replace(radii=case.radii[:9]), HistogramByDefinition.run)


@pytest.mark.parametrize("width", [1, 2, 3, 40])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_band_holds_where_it_is_tightest(kernel, width, dtype, metric):
    """In few dimensions some of 20,000 pairs come close to the worst case of each bound."""
    rng = np.random.default_rng(width)
    X = rng.normal(size=(200, width)).astype(dtype)
    table = oracle.distance_table(X, metric=metric)
    distances = table[np.triu_indices(len(X), 1)]
    for radii in np.array_split(rng.permutation(distances), 24)[:8]:
        radii = np.append(radii, np.nextafter(radii, 0))
        counted = pl.count_pairs(X, radii=radii, metric=metric).total
        assert_array_equal(counted, oracle.within(distances, radii))


@pytest.mark.parametrize("width", [1, 3, 70])
@pytest.mark.parametrize("first", ["leading", "float32"])
def test_the_other_first_stages_hold_where_they_are_tightest(kernel, first, width):
    """The later columns are zero, so the leading ones give the whole distance."""
    rng = np.random.default_rng(width)
    X = np.pad(rng.normal(size=(120, width)), ((0, 0), (0, width)))
    distances = oracle.distance_table(X)[np.triu_indices(len(X), 1)]
    for radii in np.array_split(np.sort(rng.choice(distances, 400)), 20):
        histogram, job = count_of(
            plain_case(X, np.append(radii, np.nextafter(radii[:-1], 0))), False
        )
        with forced(first, tally="binned"):
            found, _ = histogram.run_once(job)
        assert_array_equal(found["counts"][0], oracle.within(distances, histogram.radii))


@pytest.mark.parametrize("scale", [1e-150, 1e-30, 1e30, 1e150])
@pytest.mark.parametrize("shape", SHAPES)
def test_counts_are_exact_at_any_scale(kernel, shape, scale):
    rng = np.random.default_rng(1)
    X = SHAPES[shape](rng, 70, 5) * scale
    table = oracle.distance_table(X)
    radii = hard_radii(rng, table, 20)
    expected = oracle.within(table[np.triu_indices(70, 1)], radii)
    assert_array_equal(pl.count_pairs(X, radii=radii).total, expected)


@settings(max_examples=20)
@given(case=cases(two_sets=False), seed=st.integers(0, 99), threads=st.integers(1, 7))
def test_counts_ignore_row_order_label_names_and_threads(kernel, case, seed, threads):
    order = np.random.default_rng(seed).permutation(len(case.X))
    names = [None if label < 0 else f"class {99 - label}" for label in case.y[order]]
    options = {"metric": case.metric, "per_point": True}
    plain = pl.count_pairs(case.X, case.y, case.radii, unlabeled=-1, threads=1, **options)
    moved = pl.count_pairs(case.X[order], names, case.radii, threads=threads, **options)
    assert_array_equal(totals_of(moved), totals_of(plain))
    assert_array_equal(points_of(moved), points_of(plain)[:, order])


@settings(max_examples=20)
@given(case=cases(two_sets=False), share=st.floats(0, 1))
def test_counts_add_over_any_split_of_the_rows(kernel, case, share):
    def count(rows, against=None):
        second = None if against is None else (case.X[against], case.y[against])
        options = case.options | {"against": second}
        return totals_of(pl.count_pairs(case.X[rows], case.y[rows], case.radii, **options))

    cut = round(share * len(case.X))
    head, tail = slice(cut), slice(cut, None)
    assert_array_equal(count(head) + count(tail) + count(head, tail), count(slice(None)))


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize(("n_classes", "largest"), [(4, np.inf), (600, np.inf), (4, 0.3)])
def test_threads_share_a_large_job_exactly(threads, n_classes, largest):
    rng = np.random.default_rng(n_classes)
    X, y = rng.normal(size=(2300, 3)).astype("f4"), rng.integers(-1, n_classes, 2300)
    radii = np.minimum(np.linspace(0, 5, 6), largest)
    counts = pl.count_pairs(
        X, y, radii, per_point=True, by_class=True, unlabeled=-1, threads=threads
    )
    i, j = np.triu_indices(len(X), 1)
    bins = radii.searchsorted(oracle.distance_table(X)[i, j])
    size = len(counts.classes) + 1
    a, b = counts.codes[i] + 1, counts.codes[j] + 1
    by_class = np.bincount((a * size + b) * 7 + bins, minlength=size * size * 7)
    by_class = by_class.reshape(size, size, 7).cumsum(axis=2)[1:, 1:, :6]
    off_diagonal = ~np.eye(size - 1, dtype=bool)[..., None]
    assert_array_equal(counts.by_class, by_class + by_class.swapaxes(0, 1) * off_diagonal)
    around = np.bincount(np.append(i * 7 + bins, j * 7 + bins), minlength=len(X) * 7)
    assert_array_equal(counts.point_total, around.reshape(-1, 7).cumsum(axis=1)[:, :6])
    assert_array_equal(counts.same, np.trace(by_class))


@pytest.mark.parametrize("tally", ["automatic", "tabled"])
def test_cells_that_overflow_or_hold_outliers_are_tallied_exactly(kernel, tally):
    """Most pairs lie between two tight clusters, so a few cells fill many times over."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3)) * 1e-5 + rng.integers(2, size=(2000, 1))
    X[::97] = rng.normal(size=(21, 3)) * 40
    case = Case(X, np.arange(2000) // 900 - 1, None, None, np.geomspace(0.1, 99, 30), "euclidean")
    histogram, job = count_of(case, False)
    with forced(walk="automatic" if tally == "automatic" else "blocks", tally=tally):
        found, _ = histogram.run_once(job, 1)
    expected = oracle.point_counts(case.table, case.radii, case.y, None).sum(axis=1) // 2
    assert_array_equal(found["counts"], expected)


def test_more_radii_than_one_pass_holds():
    X = np.random.default_rng(0).normal(size=(140, 4))
    radii = np.random.default_rng(0).permutation(oracle.distance_table(X)[np.triu_indices(140, 1)])
    assert len(radii) > _core.MOST_RADII
    counts = pl.count_pairs(X, np.arange(140) % 2, radii, per_point=True, by_class=True)
    assert_array_equal(counts.total, radii.argsort().argsort() + 1)
    assert_array_equal(counts.point_total.sum(axis=0), 2 * counts.total)
    assert_array_equal(counts.by_class[0, 1], counts.different)


def test_neighbouring_floats_far_from_the_origin(kernel):
    X = np.array([[4096, 4096], [4097, 4096]], np.float32)
    assert pl.count_pairs(X, radii=[0.5, 1]).total.tolist() == [0, 1]


def test_a_radius_is_not_squared(kernel):
    radii = [np.nextafter(np.sqrt(3), 0), np.sqrt(3)]
    assert pl.count_pairs([[0, 0, 0], [1, 1, 1]], radii=radii).total.tolist() == [0, 1]


@pytest.mark.parametrize("walk", ["tree", "blocks"])
def test_counts_pass_two_to_the_32(walk):
    X = np.full((92_683, 2), 0.1, np.float32)
    case = Case(X, np.full(len(X), -1), None, None, np.zeros(1), "euclidean")
    histogram, job = count_of(case, False)
    with forced("int16", walk, tally="binned"):
        found, _ = histogram.run_once(job)
    assert found["counts"][0, 0] == 4_295_022_903


@settings(max_examples=30)
@given(case=cases(), k=st.sampled_from([1, 2, 5, 20, 300]), route=st.sampled_from(ROUTES))
def test_nearest_rows_equal_the_definition(kernel, case, k, route):
    with forced(route=route):
        assert_finds_nearest(case, k)


@pytest.mark.parametrize("route", ["screened", "rash"])
@pytest.mark.parametrize("shape", ["gaussian", "duplicates", "grid", "decimal grid", "clusters"])
def test_threads_share_a_search_exactly(shape, route):
    rng = np.random.default_rng(0)
    with forced(route=route):
        assert_finds_nearest(plain_case(SHAPES[shape](rng, 700, 6), [1]), 7, 5)


@pytest.mark.parametrize(("thickness", "route"), [(1e-6, "screened"), (3e-3, "rash")])
def test_nearest_rows_on_a_thin_shell(kernel, thickness, route):
    """Many rows lie just inside and just outside each reach."""
    rng = np.random.default_rng(0)
    shell = abs(rng.normal(size=(1500, 2)))  # a quarter, so that the queries are off centre
    shell *= (1 + thickness * rng.random((1500, 1))) / np.linalg.norm(shell, axis=1)[:, None]
    X = thickness / 4 * rng.normal(size=(600, 2))
    expected = oracle.nearest(oracle.distance_table(X, shell), np.ones((600, 1500), bool), 30)
    with forced(route=route):
        assert_array_equal(pl.nearest_neighbors(X, k=30, against=shell), expected)


def test_rows_too_wide_to_hold_are_searched_exactly():
    X = np.random.default_rng(0).normal(size=(40, 7000)).astype("f4")
    with forced(route="screened"):
        assert_finds_nearest(plain_case(X, [118]), 3)


# Exactness must not come from rechecking everything.


def test_the_filter_settles_almost_every_pair(kernel):
    X = np.random.default_rng(0).normal(size=(400, 300)).astype("f4") + 1000
    X[7] *= 1e6
    _, effort = effort_of(X, np.linspace(0, 30, 64))
    assert plan_of(effort) == ("int16", "blocks")
    assert effort.estimated < 0.02 * 79_800
    assert effort.exact < 0.001 * 79_800


@pytest.mark.parametrize("k", [1, 10, 100])
def test_a_guessed_reach_seldom_falls_short_even_in_sorted_rows(k):
    X = np.sort(np.random.default_rng(k).normal(size=(4000, 2)), axis=0)
    job = job_of(plain_case(X, []))

    def searched_again(route):
        request = [7], k, (_core.Filter.int16, *Nearest.plan[1:]), route
        return call_core(_core.nearest, job, 1, None, Nearest(k).fields(len(X)), request)

    assert searched_again(_core.Route.screened) <= 8
    assert k == 1 or searched_again(_core.Route.rash) > 200


def test_ties_on_a_grid_need_no_recheck(kernel):
    X = np.random.default_rng(0).integers(2, size=(300, 64))
    counts, effort = effort_of(X, np.sqrt(np.arange(65)))
    hamming = (X[:, None] != X).sum(axis=2)[np.triu_indices(300, 1)]
    assert_array_equal(counts[0], np.bincount(hamming, minlength=65).cumsum())
    assert effort.estimated == 0


@pytest.mark.parametrize(("low", "metric"), [(0, "euclidean"), (-0.1, "cosine")])
def test_ties_among_two_values_need_no_recheck(kernel, low, metric):
    X = np.where(np.random.default_rng(0).random((300, 50)) < 0.5, low, 0.1)
    case = plain_case(X, np.unique(oracle.distance_table(X, metric=metric)), metric)

    def tally(histogram, job):
        counted, effort = histogram.run_once(job)
        assert effort.estimated == effort.exact == 0
        return counted

    assert_tallies_exactly(case, tally)
    with forced(route="screened"):
        assert_finds_nearest(case, 9)


def test_copies_of_a_few_rows_are_counted_by_their_weights():
    X = np.random.default_rng(0).normal(size=(10, 5))
    distances = np.unique(oracle.distance_table(X))
    counts, effort = effort_of(np.tile(X, (100_000, 1)), distances)
    assert effort.tally.name == "weighted"
    assert_array_equal(counts[0], 10 * 100_000 * 99_999 // 2 + np.arange(46) * 100_000**2)


def test_small_radii_read_the_leading_columns_and_many_radii_float32():
    X = np.random.default_rng(0).normal(size=(2040, 512)).astype("f4")
    X[1000:1100] = X[:100] + np.float32(0.3)
    counts, effort = effort_of(X, [8])
    assert (plan_of(effort)[0], counts[0, 0]) == ("leading", 100)
    _, effort = effort_of(X, np.linspace(29, 35, 1024))
    assert plan_of(effort)[0] == "float32"
    assert effort.estimated < 0.05 * 2040**2 / 2


def test_small_radii_read_principal_components_if_those_hold_the_spread():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(4200, 12)) @ rng.normal(size=(12, 512))).astype("f4")
    X[:, :256] *= 0.01
    X[1000:1100] = X[:100] + np.float32(0.3)
    counts, effort = effort_of(X, [8])
    assert (plan_of(effort)[0], counts[0, 0]) == ("sketch", 100)
    assert effort.estimated < 1000


@pytest.mark.parametrize(("width", "radius"), [(3, 0.2), (100, 1e-3)])
def test_small_radii_are_pruned(width, radius):
    X = np.random.default_rng(0).normal(size=(2500, width))
    X[1250:] = X[:1250] + 1e-5
    counts, effort = effort_of(X, [radius])
    assert plan_of(effort)[1] == "tree"
    assert counts[0, 0] == len(KDTree(X).query_pairs(radius))
