"""The front end of counting: check the arguments, run a backend, dress the result."""

import os
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import check_progress, check_threads, whole_number
from .._base.labels import Labels
from .._base.limits import MAX_RADII, require_memory
from .._base.types import Floats, Progress
from .._base.watch import watching
from .counts import PairCounts
from .cuda import HistogramOnCard, check_device
from .cuda_arrays import are_on_card, as_card_matrix
from .definition import HistogramByDefinition
from .job import Arrays, Job
from .neighbors import Neighbors, as_neighbors
from .radii import check_radii, radii_over
from .reductions.histogram import Histogram
from .reductions.nearest import Nearest
from .scale import Scale, as_source
from .sets import labeled_job

# With more, a count is quicker on its own, where it can filter in float32.
MOST_RADII_IN_A_SEARCH = _core.FEWEST_RADII_FOR_FLOATS


@watching("X", "against")
def count_pairs(
    X: Any,
    y: Any = None,
    radii: Any = None,
    *,
    n_radii: int = 64,
    metric: str = "euclidean",
    per_point: bool = False,
    by_class: bool = False,
    against: Any = None,
    unlabeled: Any = None,
    threads: int | None = None,
    device: str = "cpu",
    backend: str = "native",
    progress: Progress | None = None,
    memory_limit: float | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> PairCounts:
    """Count, exactly, the pairs of rows within each radius, split by same and different label.

    A pair is within r if ``sqrt(sum((a - b)**2)) <= r`` in float64, summed in index order.
    Cosine distance is half that sum for the rows scaled to unit length, and at most 2. Every
    kernel, thread count and device returns the integers of that definition.

    Parameters
    ----------
    X : (n, width) array-like
        Real numbers of any dtype or layout, a DataFrame or a torch tensor. Never changed.
        Or rows to read block by block: the path of an .npy file, a Dask, HDF5 or Zarr array, or
        a list of shards, each a matrix or one of these.
    y : (n,) array-like, optional
        Hashable labels. None, NaN and "" mean no label. For shards, also a list of arrays.
    radii : float or sequence, optional
        In any order; repeats, 0 and inf are fine. By default `n_radii` increasing radii are
        placed over the data's distances, and the last covers every pair.
    n_radii : int
    metric : {"euclidean", "cosine"}
    per_point : bool
        Also count around each row of X. The standard errors need this.
    by_class : bool
        Also count for each pair of classes.
    against : X2 or the tuple (X2, y2), optional
        Count the n × n2 pairs between X and X2, not the unordered pairs within X.
    unlabeled : optional
        One more label value that means no label, such as -1.
    threads : int, optional
        By default, what affinity, the container's quota and OMP_NUM_THREADS allow.
    device : {"cpu", "cuda"}
        "cuda" counts on the current NVIDIA GPU, or raises; it never falls back to the CPU.
    backend : {"native", "numpy"}
        "numpy" evaluates the definition plainly, and slowly.
    progress : callable, optional
        Called from the calling thread with (pairs done, pairs in all), last with the two equal.
        An exception that it raises stops the run.
    memory_limit : bytes, or a size such as "512MB", optional
        The most memory that the count may add, its result included. With `client`, the most
        that one task may use.
    checkpoint : path, optional
        A file in which the count saves its state as it goes, and from which it resumes.
    client : dask.distributed.Client, optional
        Count on this cluster, in tasks of one thread each.

    Examples
    --------
    >>> counts = count_pairs([0, 1, 2, 4, 5, 8], list("aababb"), [1, 2])
    >>> counts.same.tolist(), counts.different.tolist()
    ([1, 1], [2, 4])
    """
    if backend not in ("native", "numpy"):
        raise ValueError(f"backend must be 'native' or 'numpy', not {backend!r}")
    if backend == "numpy" and device == "cuda":
        raise ValueError("backend='numpy' runs on the CPU, so it cannot take device='cuda'")
    check_device(device)
    progress = check_progress(progress)
    if by_class and y is None:
        raise ValueError("by_class=True needs labels; pass y")
    threads = check_threads(threads)
    # Default radii and counts in blocks read the rows on the CPU.
    whole = radii is not None and memory_limit is None and checkpoint is None and client is None
    in_place = device == "cuda" and whole and are_on_card(X, against)
    view = as_card_matrix if in_place else as_source
    job, labels = labeled_job(X, y, against, metric, unlabeled, view)
    # Default radii take a pass over the rows, so they wait until the job is known to fit.
    placed = radii is None
    radii = np.zeros(whole_number(n_radii, "n_radii", MAX_RADII)) if placed else check_radii(radii)

    order = None if placed else _sorting_order(radii)
    increasing = radii if order is None else radii[order]
    native = HistogramOnCard if device == "cuda" else Histogram
    kind = HistogramByDefinition if backend == "numpy" else native
    histogram = kind(increasing, len(labels.classes), bool(per_point), bool(by_class))
    copies = 1 if order is None else 2
    if per_point or by_class:
        _require_room(histogram, job.n_rows, copies)
    scale = Scale.checked(memory_limit, checkpoint, client)
    held = copies * histogram.nbytes(job.n_rows)
    block_rows = None if in_place else scale.block_rows(histogram, job, threads, held)
    blocks = scale.blocks(job, block_rows, threads) if block_rows else None
    if placed:
        radii = blocks.default_radii(n_radii) if blocks else radii_over(job, n_radii, threads)
        histogram.radii = radii
    report = job.reporter(progress)
    found = blocks.run(histogram, report) if blocks else histogram.run(job, threads, report)
    progress(job.n_pairs, job.n_pairs)
    return _as_result(job, found, radii, order, labels)


def count_and_search(
    job: Job,
    labels: Labels,
    radii: Floats,
    k: int,
    among: tuple[str, ...],
    threads: int | None,
    progress: Progress,
) -> tuple[PairCounts, tuple[Neighbors, ...]]:
    """The counts around each row, and its nearest rows, from one pass over rows in memory.

    For two or more rows, and at most `MOST_RADII_IN_A_SEARCH` radii.
    """
    order = _sorting_order(radii)
    histogram = Histogram(radii if order is None else radii[order], len(labels.classes), True)
    _require_room(histogram, job.n_rows, 1 if order is None else 2)
    found, _ = histogram.run_once(job, threads, job.reporter(progress), nearest=Nearest(k, among))
    progress(job.n_pairs, job.n_pairs)
    neighbors = as_neighbors({field: found.pop(field) for field in ("row", "distance")})
    return _as_result(job, found, radii, order, labels), neighbors


def _require_room(histogram: Histogram, n_rows: int, copies: int) -> None:
    asked = [f"per_point counts of {n_rows:,} rows"] * histogram.per_point
    asked += [f"by_class counts of {histogram.n_classes:,} classes"] * histogram.by_class
    require_memory(
        copies * histogram.nbytes(n_rows),
        f"{' and '.join(asked)} at {len(histogram.radii):,} radii",
        "ask for fewer radii, or leave that output out",
    )


def _sorting_order(radii: Any) -> Any:
    """None for sorted radii. Compares bits, which a flush-to-zero mode cannot blur."""
    bits = np.abs(radii).view(np.int64)
    return np.argsort(bits, kind="stable") if np.count_nonzero(bits[:-1] > bits[1:]) else None


def _as_result(job: Job, found: Arrays, radii: Any, order: Any, labels: Labels) -> PairCounts:
    if order is not None:
        found = {name: part.take(np.argsort(order), axis=-1) for name, part in found.items()}
    total, same, different = found["counts"]
    points = found.get("points", (None, None, None))
    return PairCounts(
        radii=radii,
        total=total,
        same=same,
        different=different,
        n=len(labels.codes),
        classes=labels.classes,
        class_sizes=labels.sizes,
        codes=labels.codes,
        metric=job.metric,
        n_against=len(job.sets[1].codes) if len(job.sets) == 2 else None,
        point_total=points[0],
        point_same=points[1],
        point_different=points[2],
        by_class=found.get("by_class"),
    )
