"""Principal components: all from the Gram matrix of the shorter side, or the leading few."""

from typing import Any

import numpy as np
from scipy.linalg import qr

from .._base.types import Floats, Mask, Matrix, Singles

_SINGLE_ROUNDING = 1e-6  # of the largest value of a Gram matrix in float32


def _gram(points: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        gram = points @ points.T if len(points) < points.shape[1] else points.T @ points
        if not np.isfinite(gram.trace()):
            raise ValueError(
                "some values are so large that their squares overflow; scale them down"
            )
    return gram


def _above_rounding(values: Floats) -> Mask:
    rounding = max(len(values), 16) * np.finfo(float).eps
    return values > values[-1] * (_SINGLE_ROUNDING if values.dtype == np.float32 else rounding)


def squared_singular_values(points: Floats) -> Floats:
    """Those that are not zero, in increasing order."""
    values: Any = np.linalg.eigvalsh(_gram(points))
    return values[_above_rounding(values)]


class Spectrum:
    """points = U diag(sqrt(values)) Vᵀ, without the directions whose value is zero."""

    def __init__(self, points: Matrix) -> None:
        values, vectors = np.linalg.eigh(_gram(points))
        kept = _above_rounding(values)
        self.values: Floats = values[kept]
        self.points, self._vectors = points, vectors[:, kept]
        self._wide = len(points) < points.shape[1]

    def left(self, weights: Any) -> Floats:
        """weights @ U, for a dense or sparse matrix with one column for each point."""
        if self._wide:
            return weights @ self._vectors
        return weights @ self.points @ self._vectors / np.sqrt(self.values)

    def components(self) -> Matrix:
        """points @ V: the rows along the principal axes, the largest last."""
        return self._vectors * np.sqrt(self.values) if self._wide else self.points @ self._vectors

    def right(self) -> Floats:
        """V, with one row for each column of the points."""
        if self._wide:
            return self.points.T @ (self._vectors / np.sqrt(self.values))
        return self._vectors


def leading_directions(points: Singles, count: int, seed: int) -> tuple[Singles, Floats]:
    """About the last `count` columns of a spectrum's U, and their values, by subspace iteration.

    It starts on the rows' side, so that the result depends only on the distances between rows,
    and not on the width or the axes.
    """
    span = np.random.default_rng(seed).standard_normal((len(points), count), np.float32)
    for _ in range(2):
        span = qr(points @ (points.T @ span), mode="economic", check_finite=False)[0]
    loadings = (span.T @ points).astype(np.float64)
    values, rotation = np.linalg.eigh(loadings @ loadings.T)
    return span @ rotation.astype(np.float32), values.clip(0)
