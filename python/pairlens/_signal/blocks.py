"""Blocks of features, put on an equal footing whatever their units and widths."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._base.matrix import row_blocks
from .._base.points import as_points
from .._base.types import Indices, Matrix
from .._stats.components import Spectrum, leading_directions

Columns = NDArray[np.float32]

MAX_COMPONENTS = 1024
_LARGEST_EIGENPROBLEM = 2048
_ROWS_FOR_QUANTILES = 2048


@dataclass(eq=False)
class Block:
    """The chosen rows of one matrix. Each view is computed when first asked for."""

    matrix: Matrix
    rows: Indices
    metric: str

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def cells(self) -> Indices:
        """Numbers the distinct rows from 0."""
        values = np.ascontiguousarray(self._values() + self.matrix.dtype.type(0))  # -0.0 is 0.0
        if values.dtype == np.longdouble:  # its padding bytes are arbitrary
            values = values.astype(np.float64)
        as_bytes = values.view(np.dtype((np.void, values.itemsize * self.width)))
        return np.unique(as_bytes.ravel(), return_inverse=True)[1]

    @cached_property
    def columns(self) -> Columns:
        """Centred columns of equal variance, with a total variance of 1."""
        return _standardized(self._values())

    @cached_property
    def components(self) -> Columns:
        """The leading principal components of `columns`, largest first."""
        return _principal_components(_standardized(self._values()))

    def spans(self, other: "Block") -> bool:
        """Whether `other` is an affine function of this block: a copy, a part or a rotation."""
        basis, target = self.components, other.components
        lengths = np.einsum("ij,ij->j", basis, basis)
        if 2 * basis.shape[1] > len(basis) or not lengths.all():
            return np.array_equal(basis, target)  # Any fit would pass: only a copy is sure.
        residuals = basis @ (basis.T @ target / lengths[:, None]) - target
        return bool(np.einsum("ij,ij->i", residuals, residuals).mean() < 1e-5)

    def _values(self) -> Matrix:
        values = self.matrix[self.rows]
        if self.metric == "euclidean":
            return values
        unit = np.empty(values.shape, np.float32)
        for start, part in row_blocks(values):
            unit[start : start + len(part)] = as_points(part, "cosine")
        return unit


def joint_cells(blocks: Sequence[Block]) -> Indices:
    """Numbers the rows that are distinct in any of the blocks."""
    cells = blocks[0].cells
    for block in blocks[1:]:
        cells = refine(cells, block.cells)
    return cells


def refine(cells: Indices, by: Indices) -> Indices:
    """Numbers the distinct pairs (cell, value of `by`)."""
    return np.unique(cells * (by.max() + 1) + by, return_inverse=True)[1]


def side_by_side(blocks: Sequence[Block], width: int | None = None) -> Columns:
    """All the blocks' columns, or an equal share of `width` leading components from each."""
    if width is None:
        return np.hstack([block.columns for block in blocks])
    share = max(1, width // len(blocks))
    return np.hstack([block.components[:, :share] for block in blocks])


def _standardized(values: Matrix) -> Columns:
    result = np.empty(values.shape, np.float32)
    n_varying = 0
    for start, part in row_blocks(values.T, 2**21):
        part = part.astype(np.float64)
        part /= np.maximum(np.abs(part).max(axis=1, keepdims=True), np.finfo(float).tiny)
        _pull_in_outliers(part)
        part -= part[:, :1].copy()  # leaves a constant column at exactly 0
        part /= np.maximum(np.abs(part).max(axis=1, keepdims=True), np.finfo(float).tiny)
        part -= part.mean(axis=1, keepdims=True)
        spread = part.std(axis=1, keepdims=True)
        n_varying += int(np.count_nonzero(spread))
        result[:, start : start + len(part)] = (part / np.where(spread > 0, spread, 1)).T
    result /= np.sqrt(max(n_varying, 1))
    return result


def _pull_in_outliers(columns: NDArray[np.float64]) -> None:
    """One wild value would otherwise set its column's scale, and flatten the other values."""
    sample = np.sort(columns[:, :_ROWS_FOR_QUANTILES], axis=1)  # the rows come shuffled
    tail = max(1, sample.shape[1] // 50)
    low, high = sample[:, [tail]], sample[:, [-1 - tail]]
    reach = np.where(high > low, 3 * (high - low), np.inf)
    np.clip(columns, low - reach, high + reach, out=columns)


def _principal_components(columns: Columns) -> Columns:
    if not columns.any():
        return columns[:, :1]
    if min(columns.shape) > _LARGEST_EIGENPROBLEM:
        directions, values = leading_directions(columns, MAX_COMPONENTS, seed=0)
        return (directions * np.sqrt(values).astype(np.float32))[:, ::-1].copy()
    return Spectrum(columns).components()[:, : -MAX_COMPONENTS - 1 : -1].copy()
