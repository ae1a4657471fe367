"""Calls into the C++ core."""

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.limits import cgroup_values
from .._base.points import require_countable
from .._base.types import Floats, Matrix, Progress
from .job import Counts, Job, Rows, Tally, empty_tally

# The kinds of pair that each choice admits: bits for unlabelled, same and different.
AMONG = {"any": 0b111, "same": 0b010, "different": 0b100}

_Returned = TypeVar("_Returned")


class Effort(NamedTuple):
    """How the core went about a job."""

    plan: str
    estimated: int  # pairs that the int16 filter left open
    exact: int  # pairs that only the definition could settle


def core_dtype(*matrices: Matrix) -> np.dtype[Any]:
    """The narrowest float that the core reads and that holds every value as float64 would."""
    return _narrowest(*[matrix.dtype for matrix in matrices])


@cache
def _narrowest(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    for candidate in (np.float16, np.float32):
        if all(np.can_cast(dtype, candidate) for dtype in dtypes):
            return np.dtype(candidate)
    return np.dtype(np.float64)


def is_readable(matrix: Matrix, dtype: np.dtype[Any]) -> bool:
    """Whether the core can read the matrix where it lies."""
    adjacent = matrix.shape[1] <= 1 or matrix.strides[1] == dtype.itemsize
    return matrix.dtype == dtype and adjacent and matrix.flags.aligned


def _call(
    function: Callable[..., _Returned],
    sets: Sequence[Rows],
    metric: str,
    threads: int | None,
    *arguments: Any,
    progress: Callable[[int], object] | None = None,
) -> _Returned:
    dtype = core_dtype(*(rows.matrix for rows in sets))
    views: list[Any] = [
        (matrix if is_readable(matrix, dtype) else np.array(matrix, dtype, order="C"), codes)
        for matrix, codes, *_ in sets
    ]
    second = views[1] if len(views) > 1 else None
    call = views[0], second, metric == "cosine", threads or default_threads(), progress
    try:
        return function(call, *arguments)
    except _core.BadRow as error:
        which, row = error.args
    rows = sets[which]
    require_countable(views[which][0][row : row + 1], metric, rows.name, rows.first_row + row)
    raise ValueError(f"row {rows.first_row + row} of {rows.name} has no {metric} distance")


def count_once(
    job: Job,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
    plan: _core.Plan = _core.Plan.automatic,
) -> tuple[Tally, Effort]:
    """One pass over the pairs, for 1 to `_core.MOST_RADII` radii."""
    counts, _, by_class = empty_tally(job._replace(per_point=False))
    # The core counts pairs beyond the last radius in a spare column, to spare a branch.
    shape = len(job.first.codes), 3, len(job.radii) + 1
    points = np.zeros(shape, np.int64) if job.per_point else None
    arguments = job.radii, job.n_classes, plan, counts, points, by_class
    used, *rechecks = _call(
        _core.count, job.sets, job.metric, threads, *arguments, progress=progress
    )
    by_kind = None if points is None else points.transpose(1, 0, 2)[..., :-1]
    return Tally(counts, by_kind, by_class), Effort(used.name, *rechecks)


def tally_natively(job: Job, threads: int | None = None, progress: Progress | None = None) -> Tally:
    """Count a job that fits in memory. `progress` is never told that all is done."""
    starts = range(0, len(job.radii), _core.MOST_RADII)
    passes_done = 0

    def report(done: int) -> None:
        done = (passes_done * job.n_pairs + done) // len(starts)
        if progress and done < job.n_pairs:
            progress(done, job.n_pairs)

    if len(starts) == 1:
        return count_once(job, threads, report)[0]
    if not starts:  # with no radii the core never sees the rows
        for rows in job.sets:
            require_countable(rows.matrix, job.metric, rows.name, rows.first_row)
    tally = empty_tally(job)
    for start in starts:
        chosen = slice(start, start + _core.MOST_RADII)
        part, _ = count_once(job._replace(radii=job.radii[chosen]), threads, report)
        passes_done += 1
        for whole, counted in zip(tally, part, strict=True):
            if whole is not None and counted is not None:
                whole[..., chosen] = counted
    return tally


def search_natively(
    sets: Sequence[Rows],
    k: int,
    among: Sequence[str],
    metric: str,
    threads: int | None,
    progress: Callable[[int], object] | None = None,
) -> tuple[Counts, Floats]:
    """The nearest rows and their distances, each (len(among), n, k)."""
    rows = np.full((len(among), len(sets[0].codes), k), -1, np.int64)
    distances = np.full(rows.shape, np.inf)
    lists = [AMONG[kind] for kind in among]
    _call(_core.nearest, sets, metric, threads, lists, rows, distances, progress=progress)
    return rows, distances


def measure_natively(
    sets: Sequence[Rows], pairs: NDArray[Any], metric: str, threads: int | None
) -> Floats:
    """The distance of each (row of the first set, row of the last)."""
    return _call(_core.distances, sets, metric, threads, np.ascontiguousarray(pairs, np.int32))


def default_threads() -> int:
    """The fewest that OpenMP (OMP_NUM_THREADS, threadpoolctl), affinity and a quota allow."""
    threads = _core.allowed_threads()
    if hasattr(os, "sched_getaffinity"):
        threads = min(threads, len(os.sched_getaffinity(0)))
    quota = cgroup_values("cpu.max") or cgroup_values(
        "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
    )
    return min(threads, math.ceil(quota[0] / quota[1])) if quota else threads
