"""Linear discriminant analysis in which no row sees its own label.

Leaving a row out changes the pooled scatter by rank one, so all n refits have a closed form.
"""

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Integers, Matrix

_MOST_COLUMNS = 1024  # wider rows are projected at random, since the cost is cubic in the width
_RIDGE = 2.0  # as much scatter in every direction as this many rows have in all
_SKETCH_COLUMNS = 64
_BLOCK = 128
_SAMPLE_ROWS = 256


class LeaveOneOutDiscriminant:
    """Fitted to `matrix[rows]`, whose `codes` increase from 0, with two or more rows a class."""

    def __init__(
        self, matrix: Matrix, rows: Integers, codes: Integers, metric: str, rng: np.random.Generator
    ) -> None:
        residuals = _standardized(matrix, rows, metric, rng)
        self._codes, self._sizes = codes, np.bincount(codes)
        means = np.empty((len(self._sizes), residuals.shape[1]))
        for code, members in enumerate(np.split(residuals, self._sizes.cumsum()[:-1])):
            means[code] = members.mean(axis=0, dtype=np.float64)
            members -= means[code].astype(np.float32)
        scatter = (residuals.T @ residuals).astype(np.float64)
        # The floors cover float32's rounding of the scatter, and classes that are single points.
        ridge = max(_RIDGE / len(rows), 1e-5) * scatter.trace() + 1e-12
        scatter.flat[:: len(scatter) + 1] += ridge
        whiten = np.linalg.inv(np.linalg.cholesky(scatter)).T
        self._means = means @ whiten
        self._mean_squares = np.square(self._means).sum(axis=1)
        self._directions = (whiten @ self._means.T).astype(np.float32)
        # With many rows a column, leverage is a small correction, and a sketch of it will do.
        if len(whiten) > _SKETCH_COLUMNS and len(rows) >= 16 * len(whiten):
            whiten = whiten @ _sketch(len(whiten), _SKETCH_COLUMNS, rng)
        self._residuals, self._whiten = residuals, whiten.astype(np.float32)

    def log_likelihoods(self, places: Integers) -> Floats:
        """For the rows at these places of `rows`, one column a class; each row's best is 0."""
        codes, means, norms = self._codes[places], self._means, self._mean_squares
        own = np.arange(len(places)), codes
        residuals = self._residuals[places]
        leverage = np.square(residuals @ self._whiten).sum(axis=1, dtype=np.float64)[:, None]
        toward = (residuals @ self._directions).astype(np.float64)
        # The residual's product with the step from each class's mean to the row's own.
        along = toward[own][:, None] - toward
        present, index = np.unique(codes, return_inverse=True)
        apart = (norms[present, None] + norms - 2 * means[present] @ means.T)[index]
        stretch = (self._sizes / (self._sizes - 1))[codes, None]
        gain = stretch / np.maximum(1 - stretch * leverage, 1e-6)
        squares = leverage + 2 * along + apart + gain * np.square(leverage + along)
        squares[own] = (stretch * gain * leverage)[:, 0]
        return (squares.min(axis=1, keepdims=True) - squares) * (len(self._codes) / 2)


def _standardized(
    matrix: Matrix, rows: Integers, metric: str, rng: np.random.Generator
) -> NDArray[np.float32]:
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
        projection = _sketch(width, _MOST_COLUMNS, rng)
    result = np.empty((len(rows), min(width, _MOST_COLUMNS)), np.float32)
    with np.errstate(over="ignore"):  # what overflows is clipped
        usual = np.quantile(np.abs(sample - center).max(axis=1), 0.95, method="lower")
        reach = np.clip(4 * usual, np.finfo(working).tiny, np.finfo(working).max)
        for start in range(0, len(rows), _BLOCK):
            block = points(rows[start : start + _BLOCK])
            block -= center
            block /= reach
            narrow = block.clip(-1, 1, out=block).astype(np.float32, copy=False)
            result[start : start + _BLOCK] = narrow if projection is None else narrow @ projection
    return result


def _sketch(width: int, columns: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """A random projection that keeps squared norms on average."""
    return rng.standard_normal((width, columns), np.float32) / columns**0.5
