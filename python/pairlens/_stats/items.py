"""Which rows are one item that was stored twice?

A held-out row that is predicted from its own copy makes noise look like skill, so a statistic
counts an item once. No row's label has a say in what is a copy.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr, pdtr

from .._base.matrix import row_blocks
from .._base.points import as_points
from .._base.types import Codes, Floats, Indices, Matrix
from .copies import equal_rows, find_copies, joined
from .parallel import in_parallel

_SKETCH_COLUMNS = 32  # keeps a copy near, and lets few other rows seem so
# Rules of thumb, checked on the generated tables of tests/signal and tests/stats.
_FEW_VALUES = 32  # so many groups, each larger than their number, are a code for something
_FINENESS = 1.5  # n rows seldom repeat by chance among n ** 1.5 possible values
_LARGEST_UNSHARED = 4  # a larger group that another encoder tells apart is a category


def first_copies(
    matrices: Sequence[Matrix], rows: Indices, n_classes: int, metric: str, threads: int | None
) -> Indices:
    """For each of `rows`, the place of the first one of its item.

    Copies are near under all the matrices together, or equal under any one.
    """
    sketches = in_parallel(
        lambda m: _sketch(matrices[m], rows, metric, m), range(len(matrices)), threads
    )
    whole, places = np.asarray(sum(sketches)), np.arange(len(rows))
    first = find_copies(whole, "euclidean", threads).first
    if not are_items(first, n_classes, matrices, rows):  # tight classes can still hold copies
        first = equal_rows(whole.astype(np.float32))
        first = first if are_items(first, n_classes, matrices, rows) else places
    for matrix, sketch in zip(matrices, sketches, strict=True) if len(matrices) > 1 else ():
        equal = equal_rows(sketch.astype(np.float32))
        if are_items(equal, n_classes, [matrix], rows):
            is_small = np.bincount(equal)[equal] <= _LARGEST_UNSHARED
            first = joined(len(rows), first[is_small], first[equal[is_small]])[first]
    return first


def are_items(first: Indices, n_classes: int, matrices: Sequence[Matrix], rows: Indices) -> bool:
    """Whether these groups of `rows` are copies, and not discrete values or whole classes."""
    kinds, sizes = np.unique(first, return_counts=True)
    n, count = len(first), len(kinds)
    if count == n or count <= max(min(n**0.5, _FEW_VALUES), min(1.5 * n_classes, n / 3)):
        return False
    # Repeats by chance leave at least Poisson's share of the rows alone.
    if pdtr(np.count_nonzero(sizes == 1), n * np.exp(-n / count) / 2) < 1e-4:
        return True
    return any(_too_fine_to_repeat(matrix[rows[kinds[:2048]]]) for matrix in matrices)


def stand_ins(first: Indices, codes: Codes) -> Indices:
    """For each row, the one that stands for its group: the first with its commonest label."""
    _, pair, votes = np.unique(
        first * (codes.max() + 2) + codes + 1, return_inverse=True, return_counts=True
    )
    order = np.lexsort((-votes[pair] * (codes >= 0), first))
    return order[first[order].searchsorted(first)]


def _sketch(matrix: Matrix, rows: Indices, metric: str, seed: int) -> Floats:
    """A random projection in which a typical row lies 1 from the centre, and no column rules."""
    sample = np.sort(as_points(matrix[rows[:: len(rows) // 32 + 1]], metric) / 4, axis=0)
    origin, ranges = sample[len(sample) // 2], sample[-1] - sample[0]
    usual = np.quantile(ranges[ranges > 0], 0.75, method="lower") if ranges.any() else 1
    projection = np.random.default_rng(seed).standard_normal((matrix.shape[1], _SKETCH_COLUMNS))
    projection *= (usual / np.maximum(ranges, usual))[:, None] / (16 * len(projection))
    sketch = np.empty((len(rows), _SKETCH_COLUMNS))
    for start, block in row_blocks(sketch, 2**21 // len(projection)):
        points = as_points(matrix[rows[start : start + len(block)]], metric)
        points /= 4  # so that nothing overflows
        np.matmul(np.subtract(points, origin, out=points), projection, out=block)
    reaches = np.abs(sketch).max(axis=1)
    with np.errstate(over="ignore"):
        return (sketch / np.median(reaches[reaches > 0] if reaches.any() else 1)).clip(-1e30, 1e30)


def _too_fine_to_repeat(rows: Matrix) -> bool:
    """Whether the columns could spell many more values than there are rows."""
    nats = 0.0
    for column in rows.T:
        values, counts = np.unique(column.astype(np.float64), return_counts=True)
        nats += entr(counts / len(rows)).sum()
        if len(values) > 2 and (values % 1).any():
            gaps = np.diff(values)  # even on a lattice; very uneven for measurements
            nats += np.log(gaps.mean()) - np.log(gaps.min())
        if nats > _FINENESS * np.log(len(rows)):
            return True
    return False
