"""A thin singular value decomposition that costs one Gram matrix of the shorter side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats


def _gram(points: Floats) -> Floats:
    return points @ points.T if len(points) < points.shape[1] else points.T @ points


def _above_rounding(values: Floats) -> NDArray[np.bool_]:
    return values > values[-1] * max(len(values), 16) * np.finfo(float).eps


def squared_singular_values(points: Floats) -> Floats:
    """Those that are not zero, in increasing order."""
    values: Any = np.linalg.eigvalsh(_gram(points))
    return values[_above_rounding(values)]


class Spectrum:
    """points = U diag(sqrt(values)) Vᵀ, without the directions whose value is zero."""

    def __init__(self, points: Floats) -> None:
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

    def right(self) -> Floats:
        """V, with one row for each column of the points."""
        if self._wide:
            return self.points.T @ (self._vectors / np.sqrt(self.values))
        return self._vectors
