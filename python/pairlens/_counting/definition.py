"""What "exact" means, in plain NumPy. Every backend returns the same integers as this."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.points import as_points, require_countable, sum_of_squares
from .._base.types import Floats, Matrix, Progress
from .job import Job, Rows, Tally, empty_tally


def distances(a: Floats, b: Floats, metric: str) -> Floats:
    """Between broadcast rows of `as_points`."""
    with np.errstate(over="ignore", under="ignore"):
        total = sum_of_squares(a - b)
        return 0.5 * total if metric == "cosine" else np.sqrt(total)


def pair_distances(matrix: Matrix, rows_i: ArrayLike, rows_j: ArrayLike, metric: str) -> Floats:
    """The distance from row `rows_i[k]` to row `rows_j[k]`, for every k."""
    i, j = np.broadcast_arrays(np.asarray(rows_i, np.intp), np.asarray(rows_j, np.intp))
    result = np.empty(i.size)
    step = max(1, 2**16 // matrix.shape[1])
    for start in range(0, i.size, step):
        a, b = (as_points(matrix[rows.flat[start : start + step]], metric) for rows in (i, j))
        result[start : start + step] = distances(a, b, metric)
    return result.reshape(i.shape)


def _pairs_by_row(job: Job) -> Iterator[tuple[int, NDArray[Any], Floats]]:
    """Yield each row, the rows that it is paired with, and its distances to them."""
    second: Rows = job.second or job.first
    a, b = as_points(job.first.matrix, job.metric), as_points(second.matrix, job.metric)
    for i in range(len(a)):
        start = 0 if job.second else i + 1
        yield i, np.arange(start, len(b)), distances(a[i], b[start:], job.metric)


def tally_by_definition(
    job: Job, threads: int | None = None, progress: Progress | None = None
) -> Tally:
    """Takes what every backend takes, but runs on one thread."""
    for rows in job.sets:
        require_countable(rows.matrix, job.metric, rows.name, rows.first_row)
    counts, points, by_class = empty_tally(job)
    done = 0
    for i, others, distance in _pairs_by_row(job):
        within = distance[:, None] <= job.radii
        mine, theirs = job.first.codes[i], (job.second or job.first).codes[others]
        labeled = (mine >= 0) & (theirs >= 0)
        kinds = np.ones_like(labeled), labeled & (mine == theirs), labeled & (mine != theirs)
        for kind, chosen in enumerate(kinds):
            found = within[chosen].sum(axis=0)
            counts[kind] += found
            if points is not None:
                points[kind, i] += found
                if not job.second:
                    points[kind, others[chosen]] += within[chosen]
        if by_class is not None and mine >= 0:
            np.add.at(by_class[mine], theirs[labeled], within[labeled])
            if not job.second:
                np.add.at(by_class[:, mine], theirs[kinds[2]], within[kinds[2]])
        done += len(others)
        if progress and done < job.n_pairs:
            progress(done, job.n_pairs)
    return Tally(counts, points, by_class)
