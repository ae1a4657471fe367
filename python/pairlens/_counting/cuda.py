"""Counting on an NVIDIA GPU. Whatever goes wrong is an error; the CPU never steps in."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from .._base.matrix import as_matrix
from .cuda_arrays import Borrowed, borrow
from .job import Arrays, Job, Report, Rows
from .native import readable, refuse_row
from .reductions.histogram import Histogram

_cuda: Any = None  # the extension, loaded on first use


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


def refuse_cuda(device: str, function: str) -> None:
    """For the reductions that the card does not have."""
    if device == "cuda":
        raise ValueError(
            f"{function} does not run on device='cuda', which only counts pairs; use device='cpu'"
        )
    check_device(device)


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
        job, histogram = Job((rows,), metric), Histogram(radii, 3, per_point=True, by_class=True)
        found, expected = count_on_card(histogram, job)[0], histogram.run(job, 1)
        if not all(np.array_equal(found[name], expected[name]) for name in expected):
            raise RuntimeError(
                f"{card} and the CPU gave different {metric} counts in a self-check, so pairlens "
                "will not count on it; use device='cpu', and report this with show_config()"
            )


class HistogramOnCard(Histogram):
    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        check_device("cuda")  # this may be a cluster's worker
        return count_on_card(self, job, report)[0]


def count_on_card(
    histogram: Histogram, job: Job, report: Report | None = None, *, memory: int = 0, queue: int = 0
) -> tuple[Arrays, Effort]:
    """Count on the current card.

    `memory` caps the bytes used there, and `queue` the borderline pairs that a multiprocessor
    holds beyond one tile's worth; 0 is the default of each. Neither changes a count.
    """
    _find_card()  # loads the extension
    found, lent = histogram.empty(job.n_rows), _lend(job)
    views = [(each.view, rows.codes) for each, rows in zip(lent, job.sets, strict=True)]

    def poll(share: float) -> object:
        return report and report(int(share * job.n_pairs))

    cosine = job.metric == "cosine"
    try:
        effort = _cuda.count(views, cosine, found, histogram.radii, memory, queue, poll)
        return found, Effort(*effort)
    except _cuda.BadRow as error:
        which, row = error.args
    return refuse_row(job.sets[which], row, job.metric)


def _lend(job: Job) -> list[Borrowed]:
    """Views of one element type: on the card if all are readable there, else on the host."""
    on_card = [found for rows in job.sets if (found := borrow(rows.matrix, _cuda))]
    if len(on_card) == len(job.sets) and len({found.view.itemsize for found in on_card}) == 1:
        return on_card
    on_host = job.with_matrices(lambda rows: as_matrix(rows.matrix, rows.name))
    return [Borrowed(_cuda.view_host(matrix), matrix) for matrix in readable(on_host)]
