"""The rows of the whole pool that lie far from every label, and from the pool at large.

A sample misses a kind of row that is rare, and principal axes miss the way in which it differs. So
every row is measured here, in all its columns.
"""

import numpy as np

from .._base.types import Indices, Matrix
from .._counting import nearest_neighbors
from .._stats.distances import squared_distances
from .._stats.out_of_distribution import standard_scores
from .._stats.scaling import Scaler

_REFERENCES, _CANDIDATES, _VALUES_AT_ONCE = 256, 512, 2**20
# In standard scores. Not fitted, but checked by the loop study of bench/labelling.
_FAR = 4.0
_AKIN = 0.8  # of a far row's gap: a row within this is of its kind


def far_rows(
    matrix: Matrix, scaler: Scaler, sample: Indices, asked: Indices, most: int, threads: int | None
) -> Indices:
    """Up to `most`, one for each group, the largest first. `sample` is in random order."""
    if len(sample) < _REFERENCES:
        return sample[:0]
    references, rows = scaler.apply(matrix, sample[:_REFERENCES]), np.arange(len(matrix))
    # The second nearest, since a reference may be the row itself, or the one other of its kind.
    gaps = np.empty(len(matrix))
    for block in np.array_split(rows, 1 + len(rows) * max(references.shape) // _VALUES_AT_ONCE):
        squares = squared_distances(scaler.apply(matrix, block), references)
        gaps[block] = np.sqrt(np.partition(squares, 1, axis=1)[:, 1])
    is_far = standard_scores(gaps, gaps) > _FAR
    least, rows = gaps[~is_far].max(), np.setdiff1d(rows[is_far], asked)
    rows = rows[np.argsort(-gaps[rows], kind="stable")[:_CANDIDATES]]
    points, picks = scaler.apply(matrix, rows), list[int]()
    reaches, is_open = np.maximum(least, _AKIN * gaps[rows]), np.ones(len(rows), bool)
    if len(rows) and len(asked):
        near = nearest_neighbors(points, k=1, against=scaler.apply(matrix, asked), threads=threads)
        is_open = near.distances[:, 0] > reaches
    # A label teaches as much as it has far rows near it, so lone rows come last.
    is_near = squared_distances(points, points) <= reaches**2
    while is_open.any() and len(picks) < most:
        best = int(((is_near @ is_open.astype(int)) * is_open).argmax())
        picks.append(int(rows[best]))
        is_open &= ~is_near[best]
    return np.array(picks, np.intp)
