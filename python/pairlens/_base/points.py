"""The rows as a metric sees them, and those from which it gives no distance."""

import numpy as np

from .caller import warn_caller
from .matrix import require_finite, row_blocks
from .types import Floats, Matrix

_ROWS_SAMPLED = 64


def sum_of_squares(values: Floats) -> Floats:
    """Along the last axis, in index order: np.sum would add pairwise."""
    with np.errstate(over="ignore", under="ignore"):
        return np.add.accumulate(values * values, axis=-1)[..., -1]


def row_lengths(points: Matrix) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    # Where the squares overflow or vanish, hypot does without them.
    unsure = np.isinf(lengths) | (lengths < np.finfo(points.dtype).tiny ** 0.45)
    lengths[unsure] = np.hypot.reduce(points[unsure], axis=1, initial=0)
    return lengths


def require_countable(matrix: Matrix, metric: str, name: str = "X", first_row: int = 0) -> None:
    """Raise a ValueError that names the first row from which no distance is defined."""
    require_finite(matrix, name, first_row)
    if metric != "cosine":
        return
    for start, block in row_blocks(matrix):
        squares = sum_of_squares(block.astype(np.float64))
        for row in np.flatnonzero((squares == 0) | np.isinf(squares))[:1]:
            fault = "too large or small to square in float64" if block[row].any() else "all zero"
            raise ValueError(
                f"row {first_row + start + row} of {name} is {fault}, so its cosine distance is "
                "undefined; drop it, or use the euclidean metric"
            )


def warn_of_lost_distances(matrix: Matrix, metric: str, name: str = "X") -> None:
    """Distances that overflow all tie, as do those that vanish, so a verdict on them is void."""
    if metric == "cosine" or not isinstance(matrix, np.ndarray) or matrix.dtype.itemsize < 8:
        return
    sample = matrix[:: len(matrix) // _ROWS_SAMPLED + 1].astype(np.float64)
    if not np.isfinite(sample).all():
        return  # refused later, by its row
    with np.errstate(over="ignore"):
        steps = np.diff(sample, axis=0)
    squares = sum_of_squares(steps[steps.any(axis=1)])
    for lost, size, cure in (np.isinf(squares), "large", "down"), (squares == 0, "small", "up"):
        if 2 * lost.sum() > len(lost):
            warn_caller(
                f"{name} has values too {size} to square in float64, so most of its distances "
                f"tie; scale it {cure}"
            )


def as_points(matrix: Matrix, metric: str) -> Floats:
    """The float64 rows whose differences the metric sums: unit rows for cosine."""
    points = matrix.astype(np.float64)
    if metric == "cosine" and points.size:
        with np.errstate(under="ignore"):
            points /= np.sqrt(sum_of_squares(points))[..., None]
    return points
