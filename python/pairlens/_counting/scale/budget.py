"""How many rows a block may have."""

import math
import re
from numbers import Real
from typing import Any

from ... import _core
from ..._base.limits import memory_ceiling
from ..job import Job
from ..native import core_dtype, is_readable
from .shards import Shards

_SIZE = re.compile(r"(\d+\.?\d*) *(?:([kmgt])(i?))?b?", re.IGNORECASE)
_FEWEST_ROWS = 64
# Beside its values, a row has a label, a place, rounding terms and perhaps a share of a tree.
_BYTES_A_ROW = 56
_BYTES_A_THREAD = 2**20
_FIXED_BYTES = 6 * 2**20  # also code that is loaded on first use, and rounding up to huge pages
_USABLE = 0.8  # the allocator keeps some of what is freed
# What an input that must be converted may cost, beyond its size in float32.
_CONVERSION_ALLOWANCE = 56 * 10**6


def check_memory_limit(limit: Any) -> int | None:
    """Bytes, from a number or from text such as "128MB" or "2 GiB"."""
    if limit is None:
        return None
    if isinstance(limit, str) and (match := _SIZE.fullmatch(limit.strip())):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        return int(float(number) * (1024 if binary else 1000) ** power)
    if isinstance(limit, Real) and not isinstance(limit, bool) and 0 < float(limit) < math.inf:
        return int(float(limit))
    raise ValueError(
        f"memory_limit must be a number of bytes, or a size such as '512MB', not {limit!r}"
    )


def rows_within(limit: int, job: Job, threads: int, held: int = 0) -> int:
    """The block size that keeps a count under `limit` bytes, of which `held` are spoken for."""
    fixed = held + _FIXED_BYTES + threads * _thread_bytes(job) + _class_bytes(job, threads)
    least = fixed + math.ceil(2 * _FEWEST_ROWS * _row_bytes(job) / _USABLE)
    if limit < least:
        advice = ", or ask for fewer radii" * (job.per_point or job.by_class)
        raise ValueError(
            f"memory_limit is {limit:,} bytes, and this count needs at least "
            f"{math.ceil(least / 1e6):,} MB; raise the limit{advice}"
        )
    return _block_rows(job, limit - fixed)


def rows_near(budget: int, job: Job) -> int:
    """The block size for a budget that we chose ourselves, and so never refuse."""
    return max(_FEWEST_ROWS, _block_rows(job, budget))


def rows_unasked(job: Job) -> int | None:
    """The block size without a limit; None where the core can take the rows as they are."""
    matrices = [rows.matrix for rows in job.sets]
    dtype, roomy = core_dtype(*matrices), memory_ceiling() // 2
    size = sum(matrix.size for matrix in matrices)
    whole = sum(map(len, matrices)) * _row_bytes(job._replace(per_point=False))
    converting = 4 * size + _CONVERSION_ALLOWANCE
    if not any(isinstance(matrix, Shards) for matrix in matrices):
        in_place = all(is_readable(matrix, dtype) for matrix in matrices)
        if whole <= (roomy if in_place else min(converting, roomy)):
            return None
    return rows_near(min(converting, roomy // 2), job)


def result_bytes(job: Job) -> int:
    points = 24 * len(job.first.codes) * len(job.radii) * job.per_point
    return points + 8 * job.n_classes**2 * len(job.radii) * job.by_class


def _block_rows(job: Job, spare: int) -> int:
    fitting = int(spare * _USABLE / _row_bytes(job))
    sizes = [len(rows.codes) for rows in job.sets]
    return max(sizes) if sum(sizes) <= fitting else fitting // 2  # a tile reads two blocks


def _row_bytes(job: Job) -> int:
    """A row as the core reads it, its copy in int16, and the counts around it."""
    matrices = [rows.matrix for rows in job.sets]
    values = max(matrix.shape[1] for matrix in matrices) * (core_dtype(*matrices).itemsize + 2)
    passes = 1 + (len(job.radii) > _core.MOST_RADII)
    return values + _BYTES_A_ROW + 24 * (len(job.radii) + 1) * passes * job.per_point


def _thread_bytes(job: Job) -> int:
    return _BYTES_A_THREAD + 16 * job.first.matrix.shape[1] + 256 * len(job.radii)


def _class_bytes(job: Job, threads: int) -> int:
    """A tile's own counts by class, and the threads' copies of them while those are small."""
    size = result_bytes(job._replace(per_point=False))
    return size + min(threads * size, 2**24)
