"""The discriminant that judges labels, and the rows as it sees them."""

from collections.abc import Callable

import numpy as np

from .._base.types import Floats, Integers, Matrix, Singles
from .._stats.discriminant import LeaveOneOutDiscriminant, sketch

# As much scatter in every direction as this many rows have in all. More trusts the covariance
# less. Set by the flipped labels found on the zoos of docs/profile.md.
_RIDGE = 2.0
_LEAST_RIDGE = 1e-5  # of the scatter: above its rounding in float32
# The others bound the cost, or guard against wild values, and were not tuned.
_MOST_COLUMNS = 1024  # wider rows are projected at random, since the cost is cubic in the width
_BLOCK = 128  # rows converted at a time, to stay in the cache
_SAMPLE_ROWS = 256  # that place the centre and the clipping
_USUAL_SHARE, _FARTHEST = 0.95, 4  # values are clipped at 4 times the reach of 95% of the rows


def linear_judge(
    matrix: Matrix, rows: Integers, codes: Integers, metric: str, rng: np.random.Generator
) -> Callable[[Integers], Floats]:
    """From places in `rows` to log-likelihoods, one column a class; each row's best is 0."""
    fitted = LeaveOneOutDiscriminant(_standardized(matrix, rows, metric, rng), codes)
    # The last term is for classes that are single points.
    distances = fitted.distances(
        max(_RIDGE / len(rows), _LEAST_RIDGE) * fitted.scatter + 1e-12, rng
    )

    def log_likelihoods(places: Integers) -> Floats:
        squares = distances(places)
        return (squares.min(axis=1, keepdims=True) - squares) * (len(rows) / 2)

    return log_likelihoods


def _standardized(matrix: Matrix, rows: Integers, metric: str, rng: np.random.Generator) -> Singles:
    """The rows, centred and scaled into the unit cube. Far outliers are clipped to it."""
    working = np.result_type(matrix.dtype, np.float32)

    def points(chosen: Integers) -> Matrix:
        block = matrix[chosen].astype(working, copy=False)
        if metric == "cosine":
            block /= np.abs(block).max(axis=1, keepdims=True)
            block /= np.linalg.norm(block, axis=1, keepdims=True)
        return block

    sample = points(rows[:: 1 + len(rows) // _SAMPLE_ROWS])
    center = np.sort(sample, axis=0)[len(sample) // 2]
    width, projection = matrix.shape[1], None
    if width > _MOST_COLUMNS:
        projection = sketch(width, _MOST_COLUMNS, rng)
    result = np.empty((len(rows), min(width, _MOST_COLUMNS)), np.float32)
    with np.errstate(over="ignore"):  # what overflows is clipped
        usual = np.quantile(np.abs(sample - center).max(axis=1), _USUAL_SHARE, method="lower")
        reach = np.clip(_FARTHEST * usual, np.finfo(working).tiny, np.finfo(working).max)
        for start in range(0, len(rows), _BLOCK):
            block = points(rows[start : start + _BLOCK])
            block -= center
            block /= reach
            narrow = block.clip(-1, 1, out=block).astype(np.float32, copy=False)
            result[start : start + _BLOCK] = narrow if projection is None else narrow @ projection
    return result
