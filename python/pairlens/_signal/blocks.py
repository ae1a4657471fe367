"""Blocks of features, put on an equal footing whatever their units and widths."""

from collections.abc import Sequence

import numpy as np

from .._base.types import Indices, Matrix, Singles
from .._stats.components import Spectrum, leading_directions
from .._stats.copies import equal_in_all, equal_rows
from .._stats.scaling import Scaler

MAX_COMPONENTS, TREE_WIDTH = 1024, 48  # these bound the time
_LARGEST_EIGENPROBLEM = 2048


class Block:
    """The chosen rows of one matrix, in columns of one variance: information has no unit."""

    def __init__(self, matrix: Matrix, rows: Indices, metric: str, method: str) -> None:
        values, self.width = matrix[rows], matrix.shape[1]
        self.columns = Scaler(values, metric, standardize=True).apply(values)
        self.cells = equal_rows(self.columns if metric == "cosine" else values)
        if method == "auto":
            self.components = _principal_components(self.columns)
            self.columns = self.columns[:, :TREE_WIDTH].copy()  # only trees will read them

    def spans(self, other: "Block") -> bool:
        """Whether `other` is an affine function of this block: a copy, a part or a rotation."""
        basis, target = self.components, other.components
        lengths = np.einsum("ij,ij->j", basis, basis)
        if 2 * basis.shape[1] > len(basis) or not lengths.all():
            return np.array_equal(basis, target)  # Any fit would pass: only a copy is sure.
        residuals = basis @ (basis.T @ target / lengths[:, None]) - target
        return bool(np.einsum("ij,ij->i", residuals, residuals).mean() < 1e-5)


def joint_cells(blocks: Sequence[Block]) -> Indices:
    """For each row, the first that equals it in every block."""
    return equal_in_all(block.cells for block in blocks)


def side_by_side(blocks: Sequence[Block], width: int | None = None) -> Singles:
    """All the blocks' columns, or an equal share of `width` leading components from each."""
    if width is None:
        return np.hstack([block.columns for block in blocks])
    share = max(1, width // len(blocks))
    return np.hstack([block.components[:, :share] for block in blocks])


def _principal_components(columns: Singles) -> Singles:
    """The largest first."""
    if not columns.any():
        return columns[:, :1]
    if min(columns.shape) > _LARGEST_EIGENPROBLEM:
        directions, values = leading_directions(columns, MAX_COMPONENTS, seed=0)
        return (directions * np.sqrt(values).astype(np.float32))[:, ::-1].copy()
    return Spectrum(columns).components()[:, : -MAX_COMPONENTS - 1 : -1].copy()
