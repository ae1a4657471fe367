"""How many rows a block may have."""

import math
import re
from numbers import Real
from typing import Any

from ..._base.limits import memory_ceiling
from ..job import Job, Reduction
from ..native import core_dtype, is_readable
from .shards import Shards

_SIZE = re.compile(r"(\d+\.?\d*) *(?:([kmgt])(i?))?b?", re.IGNORECASE)
_FEWEST_ROWS = 64
# Beside its values, a row has a label, a place, rounding terms and perhaps a share of a tree.
_BYTES_A_ROW = 56
_BYTES_A_SKETCH = 168  # at least, with its cell, and while it is moved there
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


def rows_within(limit: int, reduction: Reduction, job: Job, threads: int, held: int = 0) -> int:
    """The block size that keeps a pass under `limit` bytes, of which `held` are spoken for."""
    width = job.sets[0].matrix.shape[1]
    a_thread = _BYTES_A_THREAD + 144 * width + reduction.scratch(width)[1]
    shared = reduction.nbytes(0)  # a tile has its own, and so has each thread while they are small
    fixed = held + _FIXED_BYTES + threads * a_thread + shared + min(threads * shared, 2**24)
    least = fixed + math.ceil(2 * _FEWEST_ROWS * _row_bytes(reduction, job) / _USABLE)
    if limit < least:
        raise ValueError(
            f"memory_limit is {limit:,} bytes, and this pass needs at least "
            f"{math.ceil(least / 1e6):,} MB; raise the limit, or ask for a smaller result"
        )
    return rows_near(limit - fixed, reduction, job)


def rows_near(budget: int, reduction: Reduction, job: Job) -> int:
    """The block size for a budget, which is never refused."""
    fitting = int(budget * _USABLE / _row_bytes(reduction, job))
    sizes = [len(rows.codes) for rows in job.sets]
    return max(_FEWEST_ROWS, max(sizes) if sum(sizes) <= fitting else fitting // 2)  # two a tile


def rows_unasked(reduction: Reduction, job: Job) -> int | None:
    """The block size without a limit; None where the core can take the rows as they are."""
    matrices = [rows.matrix for rows in job.sets]
    dtype, roomy = core_dtype(*matrices), memory_ceiling() // 2
    whole = sum(map(len, matrices)) * _input_bytes(job)
    converting = 4 * sum(matrix.size for matrix in matrices) + _CONVERSION_ALLOWANCE
    in_memory = not any(isinstance(matrix, Shards) for matrix in matrices)
    in_place = in_memory and all(is_readable(matrix, dtype) for matrix in matrices)
    if whole <= roomy and (
        in_place or reduction.is_slow_in_blocks or (in_memory and whole <= converting)
    ):
        return None if in_memory else max(map(len, matrices))
    return rows_near(min(converting, roomy // 2), reduction, job)


def _input_bytes(job: Job) -> int:
    """A row as the core reads it, and its copy in int16 or its sketch."""
    matrices = [rows.matrix for rows in job.sets]
    width = max(matrix.shape[1] for matrix in matrices)
    return width * core_dtype(*matrices).itemsize + max(2 * width, _BYTES_A_SKETCH) + _BYTES_A_ROW


def _row_bytes(reduction: Reduction, job: Job) -> int:
    scratch, _ = reduction.scratch(job.sets[0].matrix.shape[1])
    return _input_bytes(job) + reduction.nbytes(1) - reduction.nbytes(0) + scratch
