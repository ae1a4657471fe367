"""Two views of an encoder's principal components: as they are, and drawn towards their neighbours.

Where classes are clusters, the second shrinks each to nearly a point, so that one label speaks for
all of it. Where they are not, the first keeps what tells neighbours apart.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._base.types import Indices, Integers, Matrix, Singles
from .._counting import nearest_neighbors
from .._stats.components import leading_directions
from .._stats.scaling import Scaler

# Set by the error in bench/labelling on cifar10, banking77, sentiment and offensive.
_NEIGHBORS, _PULL, _STEPS = 10, 0.8, 3
_ROWS_A_NEIGHBOR = 8  # in a small pool, more neighbours would reach into other classes
# A row's length is mostly noise in many dimensions, and tells classes apart in about this few.
_FEW_DIMENSIONS = 3.0
_KEPT_OF_NOISE = 0.15  # about the least share of the variance that smoothing leaves
_USUAL_UNEVENNESS = 0.3  # noise fills all its columns alike; the zoos' encoders fall this far short
_ROWS_FOR_AXES = 2048  # more only cost time
_SHORT_ROW = 0.25  # of the typical length: a shorter row has less say in the axes


class Sphere(NamedTuple):
    """Centres points, evens out their lengths, and makes the mean squared length 1."""

    center: Singles
    softness: float
    scale: float

    @classmethod
    def of(cls, points: Singles, dimension: float) -> "Sphere":
        center = points.mean(axis=0)
        softness = _FEW_DIMENSIONS / dimension * _typical_length(points - center)
        return cls(center, softness, _typical_length(cls(center, softness, 1).apply(points)))

    def apply(self, points: Singles) -> Singles:
        centered = points - self.center
        return centered / (_lengths(centered, self.softness) * np.float32(self.scale))


class Space:
    """Learned from the sample's rows, and applied to any others."""

    def __init__(self, matrix: Matrix, scaler: Scaler, sample: Indices, width: int) -> None:
        self.matrix, self.scaler, self._place = matrix, scaler, np.full(len(matrix), -1, np.int32)
        self._place[sample] = np.arange(len(sample))
        first = scaler.apply(matrix, sample[:_ROWS_FOR_AXES])
        self._axes = _leading_axes(first / _lengths(first, _SHORT_ROW), width)
        points = np.vstack([first @ self._axes, self._projected(sample[_ROWS_FOR_AXES:])])
        variances = (points / _lengths(points, 0)).var(axis=0, dtype=float)
        self.dimension = max(variances.sum() ** 2 / (variances @ variances + 1e-30), 1)
        self._to_plain = Sphere.of(points, self.dimension)
        self._plain = self._to_plain.apply(points)

        self._k = int(np.clip(len(sample) // _ROWS_A_NEIGHBOR, 1, _NEIGHBORS))
        near = np.arange(len(sample))[:, None]  # a row is the first of its own neighbours
        if self._k > 1:
            near = np.hstack([near, nearest_neighbors(self._plain, k=self._k - 1, threads=1).rows])
        self._pulled = self._plain
        for _ in range(_STEPS - 1):
            self._pulled = self._pull(self._plain, near)
        smooth = self._pull(self._plain, near)
        self._to_smooth = Sphere.of(smooth, self.dimension)
        self._smooth = self._to_smooth.apply(smooth)
        # Near 0 for noise or a constant, and near 1 where rows form clusters.
        unevenness = np.clip((1 - self.dimension / len(variances)) / _USUAL_UNEVENNESS, 0.1, 1)
        kept = float(smooth.var(axis=0).sum())
        self.structure = float(max(kept - _KEPT_OF_NOISE, 1e-3) * unevenness)

    def views(self, rows: Indices, threads: int | None) -> tuple[Singles, Singles]:
        """The plain and the smooth vectors of `rows`."""
        places = self._place[rows]
        plain, smooth = self._plain[places], self._smooth[places]
        if len(new := np.flatnonzero(places < 0)):
            plain[new] = points = self._to_plain.apply(self._projected(rows[new]))
            near = nearest_neighbors(points, k=self._k, against=self._plain, threads=threads).rows
            smooth[new] = self._to_smooth.apply(self._pull(points, near))
        return plain, smooth

    def _projected(self, rows: Indices) -> Singles:
        blocks = np.array_split(rows, 1 + len(rows) * len(self._axes) // 2**18)
        return np.vstack([self.scaler.apply(self.matrix, block) @ self._axes for block in blocks])

    def _pull(self, points: Singles, near: Integers) -> Singles:
        shares = np.full(near.size, _PULL / self._k, np.float32)
        starts = np.arange(0, near.size + 1, self._k)
        averaging = csr_array((shares, near.ravel(), starts), (len(points), len(self._plain)))
        return (1 - _PULL) * points + averaging @ self._pulled


def _leading_axes(points: Singles, width: int) -> Singles:
    left, values = leading_directions(points, min(width, *points.shape), seed=0)
    if not (kept := values > 1e-6 * values[-1]).any():  # the rest is float32's rounding
        return np.zeros((points.shape[1], 1), np.float32)
    return points.T @ (left[:, kept] / np.sqrt(values[kept])).astype(np.float32)


def _lengths(points: Singles, softness: float) -> Singles:
    """A column of the rows' lengths, none under `softness`."""
    return np.sqrt(np.einsum("ij,ij->i", points, points) + np.float32(softness**2 + 1e-30))[:, None]


def _typical_length(points: Singles) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", points, points).mean())) or 1.0
