"""Copies: rows that are equal, or so near that a gap parts them from ordinary neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._base.matrix import row_blocks
from .._base.types import Floats, Indices, Matrix
from .._counting import Neighbors, count_pairs, nearest_neighbors, pair_distances

_NEIGHBORS = 8  # a larger group of copies takes a further search
_TYPICAL_PAIRS, _PROBES = 512, 128  # samples that need only be roughly right
# What counts as a gap. These are definitions, checked on the zoos and not fitted to them.
_FARTHEST_COPY = 0.1  # of the median distance: further out, rows are a tight class and not copies
_LEAST_GAP = 2.5  # the ratio of the distances on its two sides; a lattice has steps of 2
_STRAGGLERS = 0.05  # the pairs that may lie in a gap, as a share of those below it
_SURPRISE = np.log(1e4)  # evenly strewn rows leave such a gap once in 10,000 times, even on a line


class Copies(NamedTuple):
    first: Indices  # for each row, the first row of its group: itself, if it has no earlier copy
    radius: float  # in the gap; 0 if there is none, and then only equal rows are copies


def find_copies(
    matrix: Matrix, metric: str, threads: int | None, neighbors: Neighbors | None = None
) -> Copies:
    """Group the rows. `neighbors` spares a search, if those of every row are known already."""
    rows, radius = np.arange(len(matrix)), 0.0
    first = equal_rows(matrix) if neighbors is None else rows
    while len(kept := np.flatnonzero(first == rows)) > 1:
        distinct = matrix if len(kept) == len(rows) else matrix[kept]
        k = min(_NEIGHBORS, len(kept) - 1)
        near, distances = neighbors or nearest_neighbors(
            distinct, k=k, metric=metric, threads=threads
        )
        radius = max(radius, _radius_in_gap(distinct, Neighbors(near, distances), metric, threads))
        i, place = np.nonzero(distances <= radius)
        first = joined(len(rows), kept[i], kept[near[i, place]])[first]
        if not (distances[:, -1] <= radius).any():  # else some rows' copies filled their lists
            break
        neighbors = None
    return Copies(first, radius)


def equal_rows(matrix: Matrix) -> Indices:
    """For each row, the first row that equals it in float64, in linear time."""
    first, seen = np.arange(len(matrix)), dict[int, int]()
    for start, block in row_blocks(matrix):
        for row, values in enumerate(block.astype(np.float64) + 0.0, start):  # -0.0 becomes 0.0
            key = hash(values.tobytes())
            while (other := seen.setdefault(key, row)) != row and (matrix[other] != values).any():
                key += 1
            first[row] = other
    return first


def joined(n: int, i: Indices, j: Indices) -> Indices:
    """For each of n rows, the first row that the pairs (i, j) connect it to."""
    graph = coo_array((np.ones(len(i), bool), (i.astype(np.int32), j.astype(np.int32))), (n, n))
    component = connected_components(graph, directed=False)[1]
    return np.unique(component, return_index=True)[1][component]


def _typical_distance(matrix: Matrix, metric: str) -> float:
    random, n = np.random.RandomState(0), len(matrix)
    i = random.randint(n, size=_TYPICAL_PAIRS)
    j = (i + random.randint(1, n, size=_TYPICAL_PAIRS)) % n
    return float(np.median(pair_distances(matrix, i, j, metric)))


def _radius_in_gap(matrix: Matrix, neighbors: Neighbors, metric: str, threads: int | None) -> float:
    """In the last gap among the distances to neighbours, or 0."""
    (near, distances), typical = neighbors, _typical_distance(matrix, metric)
    rows, power = np.arange(len(near))[:, None], 2 if metric == "cosine" else 1  # of a length
    apart = (distances > 0) & (distances < typical)
    if not apart.any() or not np.isfinite(typical):
        return 0.0
    pairs = (np.minimum(rows, near) * len(near) + np.maximum(rows, near))[apart]
    once = distances[apart][np.unique(pairs, return_index=True)[1]]
    for low, high in _gaps(np.append(np.sort(once), typical) ** (1 / power)):
        # A full list hides what lies beyond it, so count around some of the rows that have one.
        ends = np.array([low, low * _LEAST_GAP]) ** power
        full = np.flatnonzero(distances[:, -1] < ends[1])
        probes = matrix[full[:: 1 + len(full) // _PROBES]]
        counts = count_pairs(probes, None, ends, against=matrix, metric=metric, threads=threads)
        if counts.total[1] <= (1 + _STRAGGLERS) * counts.total[0]:
            return float(min(np.sqrt(low * high) ** power, ends[1]))
    return 0.0


def _gaps(lengths: Floats) -> Iterator[tuple[float, float]]:
    """The two sides of each gap in increasing lengths, last first. The last length is typical."""
    logs, below = np.log(lengths), np.arange(1, len(lengths))
    widths = logs.take(below + (_STRAGGLERS * below).astype(int), mode="clip") - logs[:-1]
    # On a line, the k-th least distance is under 1/g of the next with chance g ** -k.
    is_gap = (widths >= np.log(_LEAST_GAP)) & (below * widths >= _SURPRISE)
    is_gap &= lengths[:-1] <= _FARTHEST_COPY * lengths[-1]
    for start, stop in np.flatnonzero(np.diff(np.r_[0, is_gap, 0])).reshape(-1, 2)[::-1]:
        step = start + np.diff(logs[start : stop + 1]).argmax()  # stragglers lie on both sides
        yield lengths[step], lengths[step + 1]
