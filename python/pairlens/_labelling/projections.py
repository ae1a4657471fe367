"""Rows as short vectors: along one encoder's principal axes, or those that the encoders share."""

from collections.abc import Sequence

import numpy as np

from .._base.matrix import row_blocks
from .._base.types import Indices, Matrix, Singles
from .._stats.components import leading_directions
from .._stats.probe import Scaling

_ROWS_FOR_SCALE, _ROWS_FOR_AXES = 512, 2048  # more only cost time
_ROUNDING = 1e-6  # of the largest variance, in float32
_SHORT_ROW = 0.25  # of the typical length: a shorter row has less say in the axes


class Projection:
    """`points` are the sample's rows, and a call gives any others."""

    points: Singles

    def __call__(self, rows: Indices) -> Singles:
        raise NotImplementedError


class Principal(Projection):
    def __init__(self, matrix: Matrix, sample: Indices, width: int, metric: str) -> None:
        self._matrix, self._scaling = matrix, Scaling.of(matrix[sample[:_ROWS_FOR_SCALE]], metric)
        first = self._scaling.apply(matrix[sample[:_ROWS_FOR_AXES]])
        self._axes = _leading_axes(first / lengths(first, _SHORT_ROW), width)
        self.points = np.vstack([first @ self._axes, self(sample[_ROWS_FOR_AXES:])])

    def __call__(self, rows: Indices) -> Singles:
        points = np.empty((len(rows), self._axes.shape[1]), np.float32)
        as_wide = np.broadcast_to(rows[:, None], (len(rows), self._matrix.shape[1]))
        for start, block in row_blocks(as_wide):
            scaled = self._scaling.apply(self._matrix[block[:, 0]])
            points[start : start + len(block)] = scaled @ self._axes
        return points


class Shared(Projection):
    """Regularised canonical correlation of several encoders (Kettenring's MAXVAR).

    What many of them see is more likely meaning than what one sees. With the labels too few to
    tell the encoders apart, as for sentiment, this does about as well as the best of them.
    """

    def __init__(self, parts: Sequence[Projection], width: int) -> None:
        self._parts = parts
        joined = self._joined([part.points for part in parts])
        ends = np.cumsum([part.points.shape[1] for part in parts])[:-1]
        variances = np.split(np.square(joined).mean(axis=0), ends)
        gains = np.concatenate([1 / np.sqrt(each + each.mean() + 1e-30) for each in variances])
        axes = _leading_axes(whitened := joined[:_ROWS_FOR_AXES] * gains, width)
        axes *= (whitened @ axes).var(axis=0) / len(
            parts
        )  # a direction counts by how many share it
        loads = np.array([np.square(each).sum() for each in np.split(axes, ends)], np.float64)
        self.shares = (loads + 1e-30) / (loads + 1e-30).sum()
        self._axes = gains[:, None] * axes
        self.points = joined @ self._axes

    def __call__(self, rows: Indices) -> Singles:
        return self._joined([part(rows) for part in self._parts]) @ self._axes

    @staticmethod
    def _joined(parts: Sequence[Singles]) -> Singles:
        return np.hstack([points / lengths(points, _SHORT_ROW) for points in parts])


def lengths(points: Singles, softness: float) -> Singles:
    """A column of the rows' lengths, none under `softness`."""
    return np.sqrt(np.einsum("ij,ij->i", points, points) + np.float32(softness**2 + 1e-30))[:, None]


def _leading_axes(points: Singles, width: int) -> Singles:
    left, values = leading_directions(points, min(width, *points.shape), seed=0)
    if not (kept := values > _ROUNDING * values[-1]).any():
        return np.zeros((points.shape[1], 1), np.float32)
    return points.T @ (left[:, kept] / np.sqrt(values[kept])).astype(np.float32)
