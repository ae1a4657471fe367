"""Rows centred and scaled to a mean squared length of 1, whatever their units and outliers.

In an embedding a column's variance carries meaning, and is kept. In a table of measurements it
comes from the unit, and a loud column drowns the others. So columns are standardised just where
those that matter are drowned: the ones that tell the labels apart, or else any tenth of them.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import betainc

from .._base.matrix import row_blocks
from .._base.points import as_points, row_lengths
from .._base.types import Codes, Floats, Indices, Matrix, Singles
from .transferability import one_hot

# A column is drowned if its range is this far below the root mean square, or below most others.
# Lower limits help more tables, and standardise more embeddings. Set with bench/scaling.py.
_BELOW_ALL, _BELOW_MOST = 8.0, 3.5
_WIDEST_TABLE = 256  # wider embeddings have a few dead columns, such as 1% of GPT-2's
_ROUNDING = 1e-6  # of the loudest column, in float32
_SAMPLE_ROWS = 256  # place the centre, and decide
_TAIL = 0.02  # of a column's values may be wild, on each side
_FARTHEST_ROW = 4.0  # times the distance within which nine rows in ten lie
_FARTHEST_VALUE = 10.0  # standard deviations, in a standardised column


class Scaler:
    """Fitted to `matrix`. Unless told to `standardize`, it decides by the rows and `codes`."""

    def __init__(
        self, matrix: Matrix, metric: str, codes: Codes | None = None, standardize: bool = False
    ) -> None:
        self._metric, self._dtype = metric, np.result_type(matrix.dtype, np.float32)
        sample = self._halved(matrix[_some_of(np.arange(len(matrix)))])
        ordered, columns = np.sort(np.ascontiguousarray(sample.T)), np.arange(sample.shape[1])
        self._median = ordered[:, len(sample) // 2].copy()
        # Of the values off the median, or a sparse column would seem quiet.
        tail = np.ceil(_TAIL * ((sample != self._median).sum(axis=0) - 2)).astype(int)
        ranges = (ordered[columns, -1 - tail] - ordered[columns, tail]).astype(np.float64)
        codes = np.full(len(matrix), -1) if codes is None or standardize else codes
        labeled = _some_of(np.flatnonzero(codes >= 0))
        offsets = self._halved(matrix[labeled]) - self._median
        self.is_standardizing = standardize or _is_drowned(ranges, offsets, codes[labeled])

        blocks = [block for _, block in row_blocks(matrix, 2**16)]
        if self.is_standardizing:
            self._unit = _deviations((self._halved(b) - self._median for b in blocks), ranges)
        else:
            self._unit = _upper_decile(np.abs(sample - self._median).max(axis=1))
        lengths = np.concatenate([row_lengths(self._offsets(block)) for block in blocks])
        self._limit = _FARTHEST_ROW * _upper_decile(lengths)
        sums = [self._pulled_in(block).sum(axis=0, dtype=float) for block in blocks]
        mean = np.sum(sums, axis=0) / len(matrix)
        variance = np.square(np.minimum(lengths / self._limit, 1)).mean() - np.vdot(mean, mean)
        self._mean, self._length = np.float32(mean), np.float32(max(variance, 0) ** 0.5 or 1)

    def apply(self, matrix: Matrix, rows: Indices | None = None) -> Singles:
        rows = np.arange(len(matrix)) if rows is None else rows
        scaled = np.empty((len(rows), matrix.shape[1]), np.float32)
        for start, block in row_blocks(scaled, 2**16):
            points = self._pulled_in(matrix[rows[start : start + len(block)]])
            np.divide(points - self._mean, self._length, out=block)
        return scaled

    def _halved(self, block: Matrix) -> Matrix:
        """So that no difference of two values overflows."""
        points = as_points(block, "cosine") if self._metric == "cosine" else block
        return np.multiply(points, 0.5, dtype=np.result_type(block.dtype, self._dtype))

    def _offsets(self, block: Matrix) -> Singles:
        points = self._halved(block)
        points -= self._median
        with np.errstate(over="ignore"):
            points /= self._unit
        reach = _FARTHEST_VALUE if self.is_standardizing else 1e15  # whose squares fit in float32
        return points.clip(-reach, reach, out=points).astype(np.float32, copy=False)

    def _pulled_in(self, block: Matrix) -> Singles:
        points = self._offsets(block)
        points /= np.maximum(row_lengths(points), self._limit)[:, None]
        return points


def _some_of(rows: Indices) -> Indices:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_SAMPLE_ROWS])


def _upper_decile(lengths: Matrix) -> Any:
    return np.quantile(lengths[lengths > 0], 0.9, method="lower") if lengths.any() else 1.0


def _deviations(blocks: Iterable[Matrix], ranges: Floats) -> Floats:
    """Each column's standard deviation, with wild values clipped; inf if it is constant."""
    reach, n = np.where(ranges > 0, ranges, np.inf), 0
    sums, norms = np.zeros((2, len(ranges)))
    for block in blocks:
        thirds = (block / 3).clip(-reach, reach)
        sums, n = sums + thirds.sum(axis=0), n + len(block)
        norms = np.hypot(norms, row_lengths(thirds.T))
    norms[norms == 0] = np.inf
    return 3 * np.sqrt(n - np.square(sums / norms)) / n * norms


def _is_drowned(ranges: Floats, offsets: Matrix, codes: Codes) -> bool:
    """`offsets` are those of some labelled rows from the median."""
    order = np.argsort(ranges, kind="stable")[np.count_nonzero(ranges == 0) :]
    if len(order) < 2:
        return False
    # Principal components come loudest first, and their tail is meant to be quiet.
    is_spectrum = len(order) > 8 and np.corrcoef(order, np.arange(len(order)))[0, 1] < -0.9
    if is_spectrum:  # Past the rank they are rounding errors, which can follow the labels.
        order = order[ranges[order] > _ROUNDING * ranges.max()]
    sizes = ranges[order] / ranges.max()
    weights = sizes**2 / (sizes @ sizes) if is_spectrum else 1 / len(sizes)
    reach = ranges[order]
    weights = np.cumsum(weights + _evidence(offsets[:, order].clip(-reach, reach) / reach, codes))
    first, quiet, typical = weights.searchsorted(np.array([0.01, 0.1, 0.75]) * weights[-1])
    lower = sizes[first : len(sizes) // 2 * (len(sizes) <= _WIDEST_TABLE)]
    return bool(
        np.sqrt(np.mean(sizes**2)) > _BELOW_ALL * sizes[quiet]
        or sizes[3 * len(sizes) // 4] > _BELOW_MOST * sizes[typical]
        or (lower[1:] > _BELOW_MOST * lower[:-1]).any()  # a gap, where embeddings have a slope
    )


def _evidence(columns: Floats, codes: Codes) -> Floats:
    """Nats by which each column's F test passes Bonferroni's limit for all of them, at 5%."""
    _, classes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(codes):
        return np.zeros(columns.shape[1])
    columns = columns - columns.mean(axis=0)
    between = (1 / sizes) @ np.square(one_hot(classes) @ columns)
    within = (1 - between / (np.square(columns).sum(axis=0) + 1e-12)).clip(0, 1)
    chances = betainc((len(codes) - len(sizes)) / 2, (len(sizes) - 1) / 2, within)
    return -np.log((chances * len(chances) / 0.05).clip(1e-300, 1))
