"""Linear discriminant analysis in which no row sees its own label.

Leaving a row out moves its class's mean and takes a rank-one term from the pooled scatter, so by
Sherman and Morrison's formula all n refits have a closed form.
"""

from collections.abc import Callable

import numpy as np

from .._base.labels import rows_by_class
from .._base.types import Floats, Indices, Singles
from .parallel import in_parallel, raise_if_cancelled

# A row that alone spans a direction has leverage 1, and would otherwise divide by 0.
_LEAST_SLACK = 1e-6
_SCATTER_ROWS, _BLOCK_VALUES = 2**12, 2**19  # at a time, so that Ctrl-C is heard


class Discriminant:
    """`codes` count from 0, with two or more rows a class. `points` become the `residuals`."""

    def __init__(self, points: Singles, codes: Indices, threads: int | None) -> None:
        self.codes, self.sizes, self.threads = codes, np.bincount(codes), threads
        self.means = np.empty((len(self.sizes), points.shape[1]))
        for code, rows in enumerate(rows_by_class(codes)):
            self.means[code] = points[rows].mean(axis=0, dtype=np.float64)
            points[rows] -= self.means[code].astype(np.float32)

        def scatter_of(rows: Singles) -> Floats:
            scatter = np.zeros((rows.shape[1],) * 2)
            for block in np.array_split(rows, 1 + len(rows) // _SCATTER_ROWS):
                raise_if_cancelled()
                scatter += block.T @ block
            return scatter

        parts = np.array_split(points, min(1 + len(points) // _SCATTER_ROWS, 8))
        spread, self._axes = np.linalg.eigh(sum(in_parallel(scatter_of, parts, threads)))
        self.residuals, self._spread = points, spread.clip(0)
        self.scatter = float(self._spread.sum())  # the trace of the scatter within classes

    def blocks(self, rows: Indices) -> list[Indices]:
        return np.array_split(rows, 1 + len(rows) * max(self.means.shape) // _BLOCK_VALUES)

    def leave_one_out(self, ridge: float) -> Callable[[Indices], Floats]:
        """From some rows to their squared Mahalanobis distances to each class, (rows, classes).

        The metric is the scatter plus `ridge` in every direction. A mean of few rows is noisy, and
        so looks far from everything; that is taken out. Minus a half of one is a log-likelihood.
        """
        whiten = self._axes / np.sqrt(self._spread + ridge)
        means = self.means @ whiten
        norms, directions = np.square(means).sum(axis=1), (whiten @ means.T).astype(np.float32)
        whiten, sizes = whiten.astype(np.float32), self.sizes

        def of(rows: Indices) -> Floats:
            raise_if_cancelled()
            codes, residuals = self.codes[rows], self.residuals[rows]
            own = np.arange(len(rows)), codes
            leverage = np.square(residuals @ whiten).sum(axis=1, dtype=np.float64)[:, None]
            toward = (residuals @ directions).astype(np.float64)
            # The residual's product with the step from each class's mean to the row's own.
            along = toward[own][:, None] - toward
            present, index = np.unique(codes, return_inverse=True)
            apart = (norms[present, None] + norms - 2 * means[present] @ means.T)[index]
            stretch = (sizes / (sizes - 1))[codes, None]
            gain = stretch / np.maximum(1 - stretch * leverage, _LEAST_SLACK)
            squares = leverage + 2 * along + apart + gain * np.square(leverage + along)
            squares *= sizes / (sizes + 1)
            squares[own] = (gain * leverage)[:, 0]
            return squares * len(self.codes)

        return of


def log_likelihoods(squares: Floats) -> Singles:
    """Less the highest. Where all classes tie, only rounding is left, and it knows the label."""
    nearest = squares.min(axis=1, keepdims=True)
    differ = squares.max(axis=1, keepdims=True) > 1.0001 * nearest
    return ((nearest - squares) / 2 * differ).astype(np.float32)
