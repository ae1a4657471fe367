"""Check the radii that were given, or place them over the data."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from .._base.arguments import whole_number
from .._base.limits import MAX_RADII
from .._base.matrix import from_tensor
from .._base.types import Floats, Matrix
from .job import Job, Rows
from .native import core_dtype, measure_natively
from .reductions.nearest import Nearest

_SAMPLE_PAIRS = 2048
_KNOTS = 22
# Random pairs miss the nearest ones, so a few rows also look for their neighbours.
_PROBE_ROWS = 32
_PROBE_NEIGHBORS = 32
_PROBED_VALUES = 2**22
# A radius on a sampled distance could sit on a mass of ties, where every pair needs a recheck.
OFF_TIES = 1 + 2**-14

# Applies a function to each block of a set, wherever its rows lie.
Scan = Callable[[Callable[[Rows], float], Rows], Iterable[float]]


def check_radii(radii: Any, name: str = "radii", most: int = MAX_RADII) -> Floats:
    """Return one radius or a sequence of them as a new float64 vector."""
    if hasattr(radii, "__len__") and getattr(radii, "ndim", None) != 0 and len(radii) > most:
        raise ValueError(f"{name} has {len(radii):,} values; the limit is {most:,}")
    try:
        values = np.array(from_tensor(radii), ndmin=1)
    except ValueError:
        raise ValueError(f"{name} is ragged; pass one radius or a flat sequence") from None
    if values.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {radii!r:.60}")
    if values.ndim != 1:
        raise ValueError(f"{name} must be one radius or a flat sequence, not shape {values.shape}")
    values = values.astype(np.float64, copy=False)
    if np.count_nonzero(values >= 0) < len(values):
        bad = np.flatnonzero(~(values >= 0))[0]
        fault = "NaN" if np.isnan(values[bad]) else f"negative ({values[bad]})"
        place = f"[{bad}]" * (name == "radii" or len(values) > 1)
        raise ValueError(f"{name}{place} is {fault}; a radius must be 0 or more")
    return values


def default_radii(
    matrix: Matrix,
    n_radii: int = 64,
    metric: str = "euclidean",
    against: Matrix | None = None,
    threads: int | None = None,
    *,
    scan: Scan | None = None,
    piece: int = 2**21,
) -> Floats:
    """Finite, increasing radii, the same on every machine, of which the last covers every pair.

    The others are evenly spaced in the log-odds of congregation, from the nearest pairs to the
    farthest half percent. They follow ranks, so an outlier moves only the last.
    Rows are read about `piece` values at a time; neither that nor `scan` changes the result.
    """
    n_radii = whole_number(n_radii, "n_radii", MAX_RADII)
    sets = [_unlabeled(matrix, "X")] + ([] if against is None else [_unlabeled(against, "against")])
    if not all(len(rows.matrix) for rows in sets) or (against is None and len(matrix) < 2):
        return np.arange(1, n_radii + 1) / n_radii
    cover = _covering_radius(sets, metric, threads, scan or partial(_scan, piece))
    shares, distances = _sampled_curve(sets, metric, threads, piece)
    odds = np.log(shares / (1 - shares))
    span = odds[0], min(odds[-1], 5.5)
    # Through a few knots, or the sample's noise would bunch the radii up.
    knots = np.linspace(*span, _KNOTS)
    distances = np.interp(knots, odds, np.minimum(distances, cover / OFF_TIES))
    radii = np.interp(np.linspace(*span, n_radii - 1), knots, distances) * OFF_TIES
    return _filled(np.unique(np.append(np.minimum(radii, cover), cover)), n_radii)


def _unlabeled(matrix: Matrix, name: str = "X") -> Rows:
    return Rows(matrix, np.full(len(matrix), -1, np.int32), name)


def _between(first: Matrix, second: Matrix, metric: str) -> Job:
    return Job((_unlabeled(np.asarray(first)), _unlabeled(np.asarray(second))), metric)


def _scan(piece: int, function: Callable[[Rows], float], rows: Rows) -> Iterable[float]:
    return map(function, rows.blocks(max(1, piece // (rows.matrix.shape[1] + 4))))


def _farthest(origin: Rows, metric: str, threads: int | None, block: Rows) -> float:
    pairs = np.zeros((len(block.codes), 2), np.int32)
    pairs[:, 0] = np.arange(len(pairs))
    job = Job((block, origin), metric).with_matrices(lambda rows: np.asarray(rows.matrix))
    return float(measure_natively(job, pairs, threads).max())


def _covering_radius(sets: list[Rows], metric: str, threads: int | None, scan: Scan) -> float:
    """By the triangle inequality, through a central point. Also checks every row."""
    matrix = sets[0].matrix
    sample = np.asarray(matrix[:: 1 + len(matrix) // 63])
    if metric == "cosine":
        center = np.ones_like(sample[0], np.float16)
    else:
        center = np.sort(sample.astype(core_dtype(sample)), axis=0)[len(sample) // 2]
        center[~np.isfinite(center)] = 0  # the row at fault is named below
    farthest = partial(_farthest, _unlabeled(center[None], "X"), metric, threads)
    reaches = [max(scan(farthest, rows)) for rows in sets]
    if metric == "cosine":
        return 2 * OFF_TIES
    # Squares below 1e-308 lose their digits; the added term is more than that can cost.
    cover = (reaches[0] + reaches[-1]) * OFF_TIES**2 + 1e-158
    return min(cover, sys.float_info.max / 2) if any(reaches) else 1.0


def _sampled_curve(
    sets: list[Rows], metric: str, threads: int | None, piece: int
) -> tuple[Floats, Floats]:
    """Increasing shares of the pairs, and the distances within which they lie."""
    first, last, within = sets[0].matrix, sets[-1].matrix, len(sets) == 1
    random = np.random.RandomState(0)  # unlike Generator, its stream is frozen across releases
    n, m = len(first), len(last)
    complete = n * m <= _SAMPLE_PAIRS * (1 + within)
    if complete:
        i, j = np.triu_indices(n, 1) if within else np.indices((n, m)).reshape(2, -1)
    else:
        i = random.randint(n, size=_SAMPLE_PAIRS)
        j = (i + 1 + random.randint(m - within, size=_SAMPLE_PAIRS)) % m
    distances = np.sort(gathered_distances(first, i, last, j, metric, threads, piece))
    shares = (np.arange(len(distances)) + 0.5) / len(distances)
    if complete or m < 8 * _PROBE_NEIGHBORS:
        return shares, distances

    probes = random.randint(n, size=_PROBE_ROWS)
    searched = range(0, m, 1 + min(last.size // _PROBED_VALUES, m // 4096))
    near = np.sort(_nearest(first[probes], last, searched, metric, threads, piece), axis=None)
    if within:  # some probes found themselves
        near = near[np.sum(probes % searched.step == 0) :]
    # Further out, rows in dense regions have run out of listed neighbours.
    near = near[: _PROBE_ROWS * _PROBE_NEIGHBORS // 4]
    near_shares = (np.arange(len(near)) + 0.5) / (_PROBE_ROWS * len(searched))
    rest = shares > max(2 * near_shares[-1], 8 / _SAMPLE_PAIRS)
    curve = np.maximum.accumulate(np.append(near, distances[rest]))
    return np.append(near_shares, shares[rest]), curve


def _nearest(
    probes: Matrix, matrix: Matrix, searched: range, metric: str, threads: int | None, piece: int
) -> Floats:
    """The distances from each probe to its nearest rows among those searched."""
    k, step = _PROBE_NEIGHBORS + 1, max(1, piece // (matrix.shape[1] + 4))
    nearest = np.empty((len(probes), 0))
    for start in range(0, len(searched), step):
        rows = searched[start : start + step]
        job = _between(probes, matrix[rows.start : rows.stop : rows.step], metric)
        found = Nearest(k).run(job, threads)["nearest"]["distance"][0]
        nearest = np.sort(np.hstack([nearest, found]))[:, :k]
    return nearest


def gathered_distances(
    first: Matrix, i: Any, last: Matrix, j: Any, metric: str, threads: int | None, piece: int
) -> Floats:
    """Gathers a few rows at a time, since the matrices may be large or need converting."""
    if first.size + last.size <= piece:
        return measure_natively(_between(first, last, metric), np.column_stack([i, j]), threads)
    step = max(1, piece // 4 // first.shape[1])
    parts = [np.empty(0)]
    for start in range(0, len(i), step):
        chosen = slice(start, start + step)
        job = _between(first[i[chosen]], last[j[chosen]], metric)
        parts.append(measure_natively(job, np.arange(job.n_rows).repeat(2).reshape(-1, 2), threads))
    return np.concatenate(parts)


def _filled(radii: Floats, n_radii: int) -> Floats:
    """Where ties have merged some radii, spread as many again evenly below the last but one."""
    top = radii[-2] if len(radii) > 2 else radii[-1]
    while missing := n_radii - len(radii):
        spare = np.setdiff1d(np.linspace(0, top, missing + 2)[1:-1], radii)
        radii = np.union1d(radii, spare)
        top = top * 0.99 if len(spare) else (top + radii[-1]) / 2.1
    return radii
