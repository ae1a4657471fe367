"""Copies: rows that are equal, or so near that a gap parts them from ordinary neighbours."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.matrix import runs_of
from .._base.points import as_points
from .._base.types import Codes, Floats, Indices, Mask, Matrix
from .._counting import (
    Neighbors,
    Passes,
    count_pairs,
    joined_within,
    labeled_job,
    pair_distances,
    search,
)
from .._counting import joined as joined
from .._counting.scale import selected

_NEIGHBORS = 8  # a larger group of copies takes a further search
_VALUES_AT_ONCE = 2**16  # they stay in the cache
_TYPICAL_PAIRS, _PROBES = 512, 128  # samples that need only be roughly right
# What counts as a gap. These are definitions, checked on the zoos and not fitted to them.
_FARTHEST_COPY = 0.1  # of the median distance: further out, rows are a tight class and not copies
_LEAST_GAP = 2.5  # the ratio of the distances on its two sides; a lattice has steps of 2
END_OF_GAP = _FARTHEST_COPY * _LEAST_GAP
_STRAGGLERS = 0.05  # the pairs that may lie in a gap, as a share of those below it
_SURPRISE = np.log(1e4)  # evenly strewn rows leave such a gap once in 10,000 times, even on a line
_ROUNDING = 2**-8  # of a value, by bfloat16
_MANY_DIMENSIONS = 4  # map coordinates agree to many digits, and are no copies


class Copies(NamedTuple):
    first: Indices  # for each row, the first row of its group: itself, if it has no earlier copy
    radius: float  # in the gap; 0 if there is none, and then only equal rows are copies

    def in_a_group(self) -> Mask:
        """For each row, whether it has a copy."""
        return np.bincount(self.first)[self.first] > 1

    def in_conflict(self, codes: Codes) -> Mask:
        """For each row, whether its group holds two of these codes. -1 is none."""
        some = np.full(len(codes), -1)
        some[self.first[codes >= 0]] = codes[codes >= 0]
        return np.isin(self.first, self.first[(codes >= 0) & (codes != some[self.first])])

    def by_group(self, rows: Indices) -> tuple[Indices, Indices]:
        """These increasing rows, sorted by group, and where each group starts."""
        rows = rows[np.argsort(self.first[rows], kind="stable")]
        return rows, np.flatnonzero(np.diff(self.first[rows], prepend=-1))


def find_copies(
    matrix: Matrix, metric: str, threads: int | None, *, passes: Passes | None = None
) -> Copies:
    """Group the rows. Large groups are joined through one row each."""
    rows, radius, passes = np.arange(len(matrix)), 0.0, passes or Passes(threads)
    first = equal_rows(matrix)
    while len(kept := np.flatnonzero(first == rows)) > 1:
        distinct = selected(matrix, kept, passes.is_frugal)
        job, k = labeled_job(distinct, None, None, metric, None)[0], min(_NEIGHBORS, len(kept) - 1)
        near, distances = search(job, k, ("any",), passes, 0.9)[0]
        radius = max(radius, _radius_in_gap(distinct, Neighbors(near, distances), metric, passes))
        i, place = np.nonzero(distances <= radius)
        first = joined(len(rows), kept[i], kept[near[i, place]])[first]
        if not (distances[:, -1] <= radius).any():  # else some rows' copies filled their lists
            break
    return Copies(first, radius)


def copies_within(
    matrix: Matrix, radius: float, metric: str, passes: Passes, equal: Indices
) -> Copies:
    """The groups that the pairs within a radius join. Equal rows cost no pairs."""
    kept, place = np.unique(equal, return_inverse=True)
    distinct = selected(matrix, kept, passes.is_frugal)
    return Copies(kept[joined_within(distinct, radius, metric, passes)][place], radius)


def equal_rows(matrix: Matrix) -> Indices:
    """For each row, the first row that equals it, by sorting hashes."""
    first, open_rows = np.arange(len(matrix)), np.arange(len(matrix))
    random = np.random.default_rng(0)
    while len(open_rows):  # again for those whose hash was another row's
        weights = np.frombuffer(random.bytes(8 * matrix.shape[1]), np.uint64) | np.uint64(1)
        hashes = np.concatenate([_hashes(block, weights) for block in _read(matrix, open_rows)])
        _, places, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        first[open_rows] = open_rows[places][kinds]
        later = open_rows[first[open_rows] != open_rows]
        pairs = zip(_read(matrix, later), _read(matrix, first[later]), strict=True)
        differ = [
            (mine.view(np.uint64) != theirs.view(np.uint64)).any(axis=1) for mine, theirs in pairs
        ]
        open_rows = later[np.concatenate(differ)] if differ else later
    return first


def equal_in_all(firsts: Iterable[Indices]) -> Indices:
    """From each matrix's `equal_rows` to those of all the matrices together."""
    return equal_rows(np.column_stack(list(firsts)))


def _read(matrix: Matrix, rows: Indices) -> Iterator[Floats]:
    """These rows, a few at a time, as 64 bits a value and with -0.0 as 0.0."""
    step = max(1, _VALUES_AT_ONCE // matrix.shape[1])
    dtype = np.int64 if matrix.dtype.kind in "iu" else np.float64
    for start in range(0, len(rows), step):
        yield np.add(
            matrix[rows[start : start + step]], 0, dtype=dtype, order="C", casting="unsafe"
        )


def _hashes(block: Floats, weights: NDArray[np.uint64]) -> NDArray[np.uint64]:
    bits = block.view(np.uint64)
    return (bits ^ bits >> np.uint64(32)) @ weights  # the low bits of a narrow float are all 0


def typical_distance(matrix: Matrix, metric: str) -> float:
    """The median of a sample; or where one item fills most rows, its distance to the others."""
    random, n = np.random.RandomState(0), len(matrix)
    i = random.randint(n, size=_TYPICAL_PAIRS)
    j = (i + random.randint(1, n, size=_TYPICAL_PAIRS)) % n
    distances = pair_distances(matrix, i, j, metric)
    middle = np.argsort(distances)[_TYPICAL_PAIRS // 2]
    a, b = as_points(matrix[np.array([i[middle], j[middle]])], metric) / 2
    are_rounded = (abs(a - b) <= _ROUNDING * abs(a))[a != b]
    if len(are_rounded) >= _MANY_DIMENSIONS and are_rounded.mean() > 0.5:
        away = pair_distances(matrix, i[middle], np.arange(0, n, 1 + n // 2**16), metric)
        size = 2 * np.hypot.reduce(a) * _FARTHEST_COPY
        if len(others := away[away > size ** (2 if metric == "cosine" else 1)]) >= _NEIGHBORS:
            return float(np.median(others))
    return float(distances[middle])


def _radius_in_gap(matrix: Matrix, neighbors: Neighbors, metric: str, passes: Passes) -> float:
    """In the last gap among the distances to neighbours, or 0."""
    (near, distances), typical = neighbors, typical_distance(matrix, metric)
    rows, power = np.arange(len(near))[:, None], 2 if metric == "cosine" else 1  # of a length
    apart = (distances > 0) & (distances < typical)
    if not apart.any() or not np.isfinite(typical):
        return 0.0
    pairs = (np.minimum(rows, near) * len(near) + np.maximum(rows, near))[apart]
    once = distances[apart][np.unique(pairs, return_index=True)[1]]
    lengths = np.append(np.sort(once), typical) ** (1 / power)
    for low, high in _gaps(lengths, power * _dimension(distances)):
        # A full list hides what lies beyond it, so count around some of the rows that have one.
        # The copies that it hides lie a little past `low`, so a wide gap is tried further in.
        start = low * _LEAST_GAP if high > low * _LEAST_GAP**3 else low
        ends = np.array([start, start * _LEAST_GAP]) ** power
        full = np.flatnonzero(distances[:, -1] < ends[1])
        probes = matrix[full[:: 1 + len(full) // _PROBES]]
        counts = count_pairs(
            probes,
            None,
            ends,
            against=matrix,
            metric=metric,
            threads=passes.threads,
            memory_limit=passes.memory_limit,
        )
        if counts.total[1] <= (1 + _STRAGGLERS) * counts.total[0]:
            return float(min(np.sqrt(low * high) ** power, ends[1]))
    return 0.0


def _dimension(distances: Floats) -> float:
    """From how far one must go for twice the neighbours."""
    half, whole = distances[:, (distances.shape[1] - 1) // 2], distances[:, -1]
    usable = (half > 0) & (half < whole)
    return np.log(2) / np.median(np.log(whole[usable] / half[usable])) if usable.any() else 0


def _gaps(lengths: Floats, dimension: float) -> Iterator[tuple[float, float]]:
    """The two sides of each gap in increasing lengths, last first. The last length is typical."""
    logs, below = np.log(lengths), np.arange(1, len(lengths))
    widths = logs.take(below + (_STRAGGLERS * below).astype(int), mode="clip") - logs[:-1]
    # On a line, the k-th least distance is under 1/g of the next with chance g ** -k.
    # In more dimensions it is rarer, which shows up even one pair that differs by rounding.
    is_rounding = lengths[:-1] <= 2 * _ROUNDING * lengths[-1]
    powers, steps = np.where(is_rounding, np.clip(dimension, 1, _MANY_DIMENSIONS), 1), np.diff(logs)
    is_gap = (widths >= np.log(_LEAST_GAP)) & (powers * below * widths >= _SURPRISE)
    is_gap &= lengths[:-1] <= _FARTHEST_COPY * lengths[-1]
    is_rounding &= powers * steps >= _SURPRISE
    for start, stop in runs_of(is_gap)[::-1]:
        # Stragglers lie on both sides of the widest step. Those that rounding explains are copies.
        step = start + max([steps[start:stop].argmax(), *np.flatnonzero(is_rounding[start:stop])])
        yield lengths[step], lengths[step + 1]
