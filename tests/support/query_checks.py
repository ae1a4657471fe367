"""Assertions on the pair questions, which the suite and the long randomised run share."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import pairlens as pl
import query_oracle
from hard_cases import make_case
from pairlens._counting.scale import Scale
from pairlens._queries import near, thresholds

RATES = 0, 1e-4, 0.003, 0.01, 0.29, 0.9, 1


@contextmanager
def in_blocks(block_rows, listed=thresholds.MOST_LISTED):
    """With blocks of this size, or as the package chooses, and lists of this length."""
    size = Scale.block_rows if block_rows is None else lambda *_: block_rows
    with (
        mock.patch.object(thresholds, "MOST_LISTED", listed),
        mock.patch.object(near, "most_pairs", lambda _: listed),
        mock.patch.object(Scale, "block_rows", size),
    ):
        yield


def labeled_case(seed):
    """A hard case with positives and negatives, and for some seeds groups, as a tuple of two."""
    for attempt in range(seed, seed + 99):
        case, rng = make_case(attempt), np.random.default_rng(attempt)
        groups = None
        if rng.random() < 0.4:
            mine = rng.integers(-1, 3, len(case.y))
            groups = mine, mine if case.y2 is None else rng.integers(-1, 3, len(case.y2))
        if all(mask.any() for mask in query_oracle.masks(case.y, case.y2, groups)):
            return case, groups
    raise AssertionError("no such case")


def options_of(case, groups):
    if groups is not None:
        groups = tuple(np.where(side < 0, np.nan, side) for side in groups)
        groups = groups[0] if case.X2 is None else groups
    return case.options | {"groups": groups}


def assert_lists_pairs(case, **options):
    table, radius = case.table, case.radii[0]
    if case.X2 is not None and len(case.radii) > 3:
        radius = np.resize(case.radii, len(case.X))
    found = pl.pairs_within(case.X, radius, against=case.X2, metric=case.metric, **options)
    within = table <= np.reshape(radius, (-1, 1))
    i, j = np.nonzero(np.triu(within, 1) if case.X2 is None else within)
    assert_equal(tuple(found), (i, j, table[i, j]))


def assert_groups_rows(case, **options):
    table, n = case._replace(X2=None, y2=None).table, len(case.X)
    radius = np.sort(table, axis=None)[min(2 * n, table.size - 1)] if n else 0
    split = np.arange(n) % 3
    options |= {"metric": case.metric, "split": split, "keep": 1 if n > 1 else None}
    for r in radius, np.nextafter(radius, 0), case.radii[0]:
        found = pl.duplicates(case.X, case.y, radius=r, against=case.X2, unlabeled=-1, **options)
        assert_array_equal(found.first, query_oracle.first_of_group(table, r) if n else [])
        is_near, order = table <= r, np.argsort(split != 1, kind="stable")
        is_known = (case.table <= r).any(axis=1) & (case.X2 is not None)
        assert_array_equal(found.copy_of, query_oracle.copy_of(is_near, table, order, is_known))
        among_kept = is_near[:, found.distinct]
        assert (among_kept.any(axis=1) | is_known).all()
        assert among_kept[found.distinct].sum() == len(found.distinct)
        assert_array_equal(found.across_labels, query_oracle.crossing(is_near, case.y))
        leaked = np.union1d(query_oracle.crossing(is_near, split), np.flatnonzero(is_known))
        assert_array_equal(found.leaked, leaked)


def assert_verifies(case, groups, prior=0.01, **options):
    found = pl.verification(
        case.X, case.y, far=RATES, prior=prior, **options_of(case, groups), **options
    )
    masks = query_oracle.masks(case.y, case.y2, groups)
    expected = query_oracle.verification(case.table, *masks, case.X2 is None, RATES, prior)
    assert_allclose(found.eer, expected.pop("eer"), atol=1e-14)
    assert_equal({name: getattr(found, name) for name in expected}, expected)
    for counts, mask in zip((found.same, found.different), masks, strict=True):
        within = np.sort(case.table[mask]).searchsorted(found.radii, "right")
        assert_array_equal(counts * (1 + (case.X2 is None)), within)
    return found


def assert_has_figures(found, k, of_queries):
    expected = {name: [each[name] for each in of_queries] for name in of_queries[0]}
    assert_allclose(found.first_rank, expected.pop("first_rank"), rtol=1e-12)
    assert_allclose(found.query_average_precision, expected["mean_average_precision"], rtol=1e-12)
    assert_allclose(found.query_ndcg[k], expected["ndcg"], rtol=1e-12)
    for name, values in expected.items():
        mine = getattr(found, name)
        assert_allclose(mine[k] if isinstance(mine, dict) else mine, np.mean(values), rtol=1e-12)


def assert_retrieves(case, groups, **options):
    found = pl.retrieval(case.X, case.y, k=(7, 3, 1), **options_of(case, groups), **options)
    same, different = query_oracle.masks(case.y, case.y2, groups)
    is_ranked = same | different | (case.X2 is not None and case.y2 < 0)
    assert_array_equal(found.queries, np.flatnonzero(same.any(axis=1)))
    lists = zip(*(each[found.queries] for each in (case.table, same, is_ranked)), strict=True)
    of_queries = [query_oracle.of_one_query(d[own], 1 * s[own], 3) for d, s, own in lists]
    assert_has_figures(found, 3, of_queries)
    return found
