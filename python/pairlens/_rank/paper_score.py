"""Hariharan and Phoo's score, and the pair counts behind it."""

from collections.abc import Iterable

import numpy as np

from .._base.labels import rows_by_class
from .._base.points import as_points
from .._base.types import Codes, Matrix
from .._counting import count_pairs, pair_distances
from .._stats.transferability import centered
from .parts import Evidence

_BLOCK = 128


def paper_score(evidence: Evidence) -> float:
    """The negative of the paper's score, so that higher is better."""
    return -(100 * evidence.loss_lower_bound + evidence.excess_loss_probability)


def count_evidence(
    matrix: Matrix, labelings: Iterable[Codes], metric: str, threads: int | None, device: str
) -> list[Evidence]:
    """The evidence under each labelling of the rows, from one pass over the pool's pairs."""
    each = [(codes, smallest_class_diameter(matrix, codes, metric)) for codes in labelings]
    radii = [radius for _, radius in each]
    everything = count_pairs(matrix, radii=radii, metric=metric, threads=threads, device=device)
    found = []
    for (codes, radius), congregation in zip(each, everything.congregation, strict=True):
        known = codes >= 0
        labeled = count_pairs(
            matrix[known], codes[known], radius, metric=metric, threads=threads, device=device
        )
        # With no labelled pair in reach, none has one label.
        alignment, congregation = float(np.nan_to_num(labeled.alignment[0])), float(congregation)
        floor, excess = (
            (1 - alignment) * congregation / 2,
            (1 - alignment * congregation) ** labeled.n,
        )
        found.append(Evidence(matrix.shape[1], radius, alignment, congregation, floor, excess))
    return found


def smallest_class_diameter(matrix: Matrix, codes: Codes, metric: str) -> float:
    """Over the classes of two rows or more; 0 if there is none."""
    classes = (matrix[rows] for rows in rows_by_class(codes) if len(rows) > 1)
    return min((_diameter(rows, metric) for rows in classes), default=0.0)


def _diameter(matrix: Matrix, metric: str) -> float:
    """In the counter's own arithmetic, so that the pair which defines the radius is counted."""
    points = centered(as_points(matrix, metric))
    if not points.any():
        return 0.0
    points /= np.abs(points).max()
    squares = np.einsum("ij,ij->i", points, points)
    diameter = 0.0
    for start in range(0, len(points), _BLOCK):
        block = slice(start, start + _BLOCK)
        rough = -2 * points[block] @ points[start:].T
        rough += squares[block, None]
        rough += squares[start:]
        # No row is farther from the mean than the diameter, so the margin dwarfs the rounding.
        i, j = np.nonzero(rough >= max(rough.max(), squares.max()) * (1 - 1e-8))
        if len(i) > len(points):
            return _diameter_among_ties(matrix, metric)
        exact = pair_distances(matrix, start + i, start + j, metric)
        diameter = float(exact.max(initial=diameter))
    return diameter


def _diameter_among_ties(matrix: Matrix, metric: str) -> float:
    """For rows such as one-hot ones, where too many pairs tie for NumPy to recheck them all."""
    rows, row = np.arange(len(matrix)), 0
    while True:
        reach = float(pair_distances(matrix, row, rows, metric).max())
        counts = count_pairs(matrix, radii=reach, metric=metric, per_point=True, threads=1)
        if counts.total[0] == counts.n_pairs:
            return reach
        assert counts.point_total is not None
        row = int(counts.point_total.argmin())  # it has the most rows beyond the reach
