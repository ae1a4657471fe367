"""Figures from graded judgments: a search for the first k rows, and the judged pairs' distances."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.matrix import from_tensor
from .._base.types import Floats, Indices, Integers
from .._counting import (
    TIE,
    Arrays,
    Job,
    Passes,
    Sieve,
    count_pairs,
    figures_of_ties,
    labeled_job,
    search,
)
from .._counting.scale import selected
from .selves import RowPairs

_RADII_AT_ONCE = 256


class Judgments(NamedTuple):
    queries: Indices  # the rows of X that have any
    # For each pair with a grade above 0, by query and then by falling grade:
    places: Indices  # in `queries`
    rows: Indices  # of against
    grades: Floats

    @classmethod
    def checked(cls, relevant: Any, job: Job, left_out: RowPairs) -> "Judgments":
        if not isinstance(relevant, tuple | list) or len(relevant) not in (2, 3):
            raise ValueError("relevant must be a tuple: (rows of X, rows of against, grades)")
        columns = [np.asarray(from_tensor(column)) for column in relevant]
        if len(shapes := {column.shape for column in columns}) > 1 or columns[0].ndim != 1:
            raise ValueError(f"relevant must hold vectors of one length, not of shapes {shapes}")
        if not len(columns[0]):
            raise ValueError("relevant holds no judgment")
        i, j = (_rows_of(c, len(s.codes), s.name) for c, s in zip(columns, job.sets, strict=False))
        grades = columns[2] if columns[2:] else np.ones(len(i))
        if grades.dtype.kind not in "biuf" or not np.isfinite(grades).all():
            raise ValueError("relevant: each grade must be a finite number")
        order = np.lexsort((j, i))
        i, j, grades = i[order], j[order], grades[order].astype(np.float64)
        is_new = np.diff(i << 32 | j, prepend=-1) > 0
        for k in np.flatnonzero(~is_new[1:] & (grades[1:] != grades[:-1]))[:1]:
            raise ValueError(f"relevant gives query {i[k]} and row {j[k]} two different grades")
        queries, places = np.unique(i, return_inverse=True)
        is_left_out = np.isin(i << 32 | j, left_out[0] << 32 | left_out[1])
        if not len(kept := np.flatnonzero(is_new & (grades > 0) & ~is_left_out)):
            raise ValueError("relevant has no grade above 0, so there is nothing to find")
        kept = kept[np.lexsort((-grades[kept], i[kept]))]
        return cls(queries, places[kept], j[kept], grades[kept])

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.places, minlength=len(self.queries))

    def best_gain(self, k: int) -> Floats:
        """Each query's discounted gain if its best rows came first."""
        ranks = 1 + np.arange(len(self.places)) - self.places.searchsorted(self.places)
        gains = self.grades / np.log2(ranks + 1) * (ranks <= k)
        return np.bincount(self.places, gains, len(self.queries)).astype(np.float64)


def judged_figures(
    job: Job, judged: Judgments, left_out: RowPairs, cuts: list[int], passes: Passes
) -> Arrays:
    """For each of the judged queries. `left_out` are pairs that have no rank."""
    matrix, gallery = selected(job.sets[0].matrix, judged.queries), job.sets[1].matrix
    passes.check(Job(job.sets[:1], job.metric))  # so that a bad row has its own number
    job = labeled_job(matrix, None, gallery, job.metric, None)[0]
    is_judged = np.isin(left_out[0], judged.queries)
    i, j = judged.queries.searchsorted(left_out[0][is_judged]), left_out[1][is_judged]
    # One row more shows whether a tie goes on past the last cut.
    k = min(cuts[-1] + 1 + np.bincount(i).max(initial=0), len(gallery))
    listed = search(job, int(k), ("any",), passes)[0].distances
    i, j = np.append(judged.places, i), np.append(judged.rows, j)
    keys = _keys(i, _distances(job, i, j, passes))
    keys, unranked = keys[: len(judged.rows)], np.sort(keys[len(judged.rows) :])
    keys, tie, positives = np.unique(keys, return_inverse=True, return_counts=True)
    query, distance = keys.real.astype(np.intp), keys.imag
    ranked = _keys(np.arange(len(listed)).repeat(k), listed.ravel())
    before, through = (
        ranked.searchsorted(keys, side)
        - query * k
        - (unranked.searchsorted(keys, side) - unranked.real.searchsorted(query))
        for side in ("left", "right")
    )
    is_ranked = (before < cuts[-1]) & (distance <= listed[query, -1])
    if k < len(gallery):
        cut_short = np.flatnonzero(is_ranked & (distance == listed[query, -1]))
        through[cut_short] += _rows_within(job, query[cut_short], distance[cut_short], passes) - k
    ties = np.empty(len(keys), TIE)
    ties["before"], ties["size"], ties["positives"] = before, through - before, positives
    ties["gain"] = np.bincount(tie, judged.grades)
    starts = query[is_ranked].searchsorted(np.arange(len(listed) + 1))
    return figures_of_ties(ties[is_ranked], starts, judged.sizes, cuts)


def _rows_of(column: NDArray[Any], n: int, name: str) -> Indices:
    if column.dtype.kind not in "iu":
        raise ValueError(f"relevant must give rows of {name} as whole numbers, not {column.dtype}")
    for row in column[(column < 0) | (column >= n)][:1]:
        raise ValueError(f"relevant names row {row} of {name}, which has {n:,} rows")
    return column.astype(np.int64)


def _distances(job: Job, i: Indices, j: Indices, passes: Passes) -> Floats:
    """Without reading the gallery's other rows."""
    rows, places = np.unique(j, return_inverse=True)
    gallery = selected(job.sets[1].matrix, rows, passes.is_frugal)
    job = labeled_job(job.sets[0].matrix, None, gallery, job.metric, None)[0]
    return passes.measure(Sieve(np.zeros(1), 0), job, i, places)


def _keys(queries: Indices, distances: Floats) -> NDArray[np.complex128]:
    """They sort by query, and then by distance."""
    return np.column_stack([queries, distances]).view(np.complex128)[:, 0]


def _rows_within(job: Job, queries: Indices, radii: Floats, passes: Passes) -> Integers:
    """For each of some increasing queries, those of the gallery within its own radius."""
    counts, (distinct, columns) = np.zeros(len(queries), int), np.unique(radii, return_inverse=True)
    for start in range(0, len(distinct), _RADII_AT_ONCE):
        own = np.flatnonzero((start <= columns) & (columns < start + _RADII_AT_ONCE))
        around = count_pairs(
            selected(job.sets[0].matrix, queries[own]),
            radii=distinct[start : start + _RADII_AT_ONCE],
            against=job.sets[1].matrix,
            per_point=True,
            metric=job.metric,
            threads=passes.threads,
            memory_limit=passes.memory_limit,
        ).point_total
        assert around is not None
        counts[own] = around[np.arange(len(own)), columns[own] - start]
    return counts
