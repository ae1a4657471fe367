"""Counting on an NVIDIA GPU. Whatever goes wrong is an error; the CPU never steps in."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.matrix import as_matrix
from .._base.points import require_countable
from .._base.types import Progress
from .cuda_arrays import Borrowed, borrow
from .job import Job, Rows, Tally, empty_tally
from .native import core_dtype, is_readable, tally_natively

if TYPE_CHECKING:
    from .. import _cuda
else:
    _cuda = None  # loaded on first use


class Effort(NamedTuple):
    """How the card went about a job."""

    block_pairs: int  # 1 unless the rows were streamed
    rechecked: int  # pairs that the filter left to the definition
    full_queues: int  # times that the filter paused for the recheck to catch up


def check_device(device: str) -> str:
    """Refuse a device that is unknown, or that cannot count here."""
    if device not in ("cpu", "cuda"):
        raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}")
    if device == "cuda":
        _self_check(_find_card())
    return device


def cuda_status() -> str:
    """The card that device='cuda' would use, or why there is none."""
    try:
        return _find_card()
    except RuntimeError as error:
        return str(error).removeprefix("device='cuda' is not available: ")


def _find_card() -> str:
    global _cuda
    try:
        _cuda = _cuda or import_module("pairlens._cuda")
        return _cuda.describe_card()
    except ModuleNotFoundError:
        reason = (
            "not built; with nvcc installed, run "
            "pip install PATH_TO_PAIRLENS -C cmake.define.PAIRLENS_CUDA=ON"
        )
    except RuntimeError as error:
        reason = str(error)
    raise RuntimeError(f"device='cuda' is not available: {reason}")


@cache
def _self_check(card: str) -> None:
    """Compare with the CPU on several tiles, with duplicates, and radii on and between ties."""
    random = np.random.RandomState(0)
    for metric, dtype in ("euclidean", np.float32), ("cosine", np.float16):
        matrix = random.normal(size=(100, 130)).astype(dtype)[random.randint(100, size=200)]
        rows = Rows(matrix, random.randint(-1, 3, len(matrix), np.int32))
        radii = np.linspace(0, 20 if metric == "euclidean" else 1.3, 64)
        job = Job(rows, None, radii, metric, 3, per_point=True, by_class=True)
        if not all(map(np.array_equal, count_on_card(job)[0], tally_natively(job, 1))):  # type: ignore[arg-type]
            raise RuntimeError(
                f"{card} and the CPU gave different {metric} counts in a self-check, so pairlens "
                "will not count on it; use device='cpu', and report this with show_config()"
            )


def tally_on_card(job: Job, threads: int | None = None, progress: Progress | None = None) -> Tally:
    """The backend for device='cuda'."""
    check_device("cuda")  # this may be a cluster's worker
    return count_on_card(job, progress)[0]


def count_on_card(
    job: Job, progress: Progress | None = None, *, memory: int = 0, queue: int = 0
) -> tuple[Tally, Effort]:
    """Count on the current card. `progress` is never told that all is done.

    `memory` caps the bytes used there, and `queue` the borderline pairs that a multiprocessor
    holds beyond one tile's worth; 0 is the default of each. Neither changes a count.
    """
    _find_card()  # loads the extension
    tally = empty_tally(job)
    lent = _lend(job.sets)
    views = [(each.view, rows.codes) for each, rows in zip(lent, job.sets, strict=True)]

    def report(share: float) -> None:
        if progress and job.n_pairs:
            progress(min(int(share * job.n_pairs), job.n_pairs - 1), job.n_pairs)

    cosine = job.metric == "cosine"
    try:
        effort = _cuda.count(views, cosine, job.radii, *tally, memory, queue, report)
        return tally, Effort(*effort)
    except _cuda.BadRow as error:
        which, row = error.args
    rows = job.sets[which]
    number = rows.first_row + row
    require_countable(as_matrix(rows.matrix[row : row + 1]), job.metric, rows.name, number)
    raise ValueError(f"row {number} of {rows.name} has no {job.metric} distance")


def _lend(sets: tuple[Rows, ...]) -> list[Borrowed]:
    """Views of one element type: on the card if all are readable there, else on the host."""
    on_card = [found for rows in sets if (found := borrow(rows.matrix, _cuda))]
    if len(on_card) == len(sets) and len({found.view.itemsize for found in on_card}) == 1:
        return on_card
    matrices = [as_matrix(rows.matrix, rows.name) for rows in sets]
    dtype = core_dtype(*matrices)
    matrices = [m if is_readable(m, dtype) else np.array(m, dtype, order="C") for m in matrices]
    return [Borrowed(_cuda.view_host(matrix), matrix) for matrix in matrices]
