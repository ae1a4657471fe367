"""Assertions that the suite and the long randomised run share."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.testing import assert_array_equal

import oracle
import pairlens as pl
from pairlens._counting import labeled_job
from pairlens._counting.neighbors import as_neighbors
from pairlens._counting.reductions.histogram import Histogram
from pairlens._counting.reductions.nearest import Nearest


def totals_of(counts):
    return np.array([counts.total, counts.same, counts.different])


def points_of(counts):
    return np.array([counts.point_total, counts.point_same, counts.point_different])


def job_of(case):
    return labeled_job(case.X, case.y, case.options["against"], case.metric, -1)[0]


def count_of(case, everything=True):
    """The case as a reduction and its job, with every output on or only the totals."""
    job = job_of(case)
    n_classes = 1 + max(rows.codes.max(initial=-1) for rows in job.sets)
    return Histogram(np.sort(case.radii), int(n_classes), everything, everything), job


def assert_tallies_exactly(case, run):
    """`run(histogram, job)` equals the definition, with the optional outputs and without."""
    radii, table = np.sort(case.radii), case.table
    points = oracle.point_counts(table, radii, case.y, case.y2)
    totals = points.sum(axis=1) // (2 if case.X2 is None else 1)
    classes = np.setdiff1d(np.append(case.y, [] if case.y2 is None else case.y2), [-1])
    full = run(*count_of(case))
    assert_array_equal(full["counts"], totals)
    assert_array_equal(full["points"], points)
    assert_array_equal(
        full["by_class"], oracle.class_counts(table, radii, classes, case.y, case.y2)
    )
    assert_array_equal(run(*count_of(case, False))["counts"], totals)
    histogram, job = count_of(case)
    assert_array_equal(run(replace(histogram, by_class=False), job)["points"], points)


def assert_finds_nearest(case, k, threads=None):
    """All three lists at once, the plain list alone, and all three in the pass of a count."""
    among, table = ("any", "same", "different"), case.table
    expected = [oracle.nearest(table, mask, k) for mask in oracle.kind_masks(case.y, case.y2)]
    search = partial(pl.nearest_neighbors, case.X, case.y, k, threads=threads, **case.options)
    assert_array_equal(search(among=among), expected)
    assert_array_equal(search(), expected[0])
    if table.size and len(case.radii) and Nearest.route.name in ("screened", "rash", "automatic"):
        histogram, job = count_of(case)
        found, _ = histogram.run_once(job, threads, nearest=Nearest(k, among))
        assert_array_equal(as_neighbors(found), expected)
        points = oracle.point_counts(table, histogram.radii, case.y, case.y2)
        assert_array_equal(found["points"], points)
