"""What "exact" means, in plain NumPy. Every backend returns the same integers as this."""

import numpy as np
from numpy.typing import ArrayLike

from .._base.points import as_points, require_countable, sum_of_squares
from .._base.types import Floats, Matrix
from .job import Arrays, Job, Report
from .reductions.histogram import Histogram


def distances(a: Floats, b: Floats, metric: str) -> Floats:
    """Between broadcast rows of `as_points`."""
    with np.errstate(over="ignore", under="ignore"):
        total = sum_of_squares(a - b)
        return np.minimum(0.5 * total, 2) if metric == "cosine" else np.sqrt(total)


def pair_distances(matrix: Matrix, rows_i: ArrayLike, rows_j: ArrayLike, metric: str) -> Floats:
    """The distance from row `rows_i[k]` to row `rows_j[k]`, for every k."""
    i, j = np.broadcast_arrays(np.asarray(rows_i, np.intp), np.asarray(rows_j, np.intp))
    result = np.empty(i.size)
    step = max(1, 2**16 // matrix.shape[1])
    for start in range(0, i.size, step):
        a, b = (as_points(matrix[rows.flat[start : start + step]], metric) for rows in (i, j))
        result[start : start + step] = distances(a, b, metric)
    return result.reshape(i.shape)


class HistogramByDefinition(Histogram):
    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        for rows in job.sets:
            require_countable(rows.matrix, job.metric, rows.name, rows.first_row)
        first, last, one_set = job.sets[0], job.sets[-1], len(job.sets) == 1
        a, b = as_points(first.matrix, job.metric), as_points(last.matrix, job.metric)
        found, done = self.empty(job.n_rows), 0
        for i, mine in enumerate(first.codes):
            others = np.arange(i + 1 if one_set else 0, len(b))
            within = distances(a[i], b[others], job.metric)[:, None] <= self.radii
            theirs = last.codes[others]
            labeled = (mine >= 0) & (theirs >= 0)
            kinds = np.ones_like(labeled), labeled & (mine == theirs), labeled & (mine != theirs)
            for kind, chosen in enumerate(kinds):
                counts = within[chosen].sum(axis=0)
                found["counts"][kind] += counts
                if self.per_point:
                    found["points"][kind, i] += counts
                    if one_set:
                        found["points"][kind, others[chosen]] += within[chosen]
            if self.by_class and mine >= 0:
                np.add.at(found["by_class"][mine], theirs[labeled], within[labeled])
                if one_set:
                    np.add.at(found["by_class"][:, mine], theirs[kinds[2]], within[kinds[2]])
            done += len(others)
            if report:
                report(done)
        return found
