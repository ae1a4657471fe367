"""The pairs within a radius themselves."""

import os
from decimal import ROUND_DOWN, Context
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import whole_number
from .._base.matrix import from_tensor
from .._base.types import Floats, Indices, Matrix, Progress
from .._base.watch import watching
from .count import count_pairs
from .cuda import refuse_cuda
from .job import Job
from .passes import Passes
from .radii import check_radii
from .reductions.within import Spanning, TooManyPairs, Within, joined
from .sets import labeled_job

MAX_PAIRS = 50_000_000
_PEAK_BYTES_A_PAIR = 48  # as the core lists it, its place in the order, and as it is returned
# Shares of the radius at which to count, for one that fits: evenly, and by halves towards 0.
_LADDER = np.r_[0, 0.5 ** np.arange(40, 6, -0.5), np.arange(1, 65) / 64]


class Pairs(NamedTuple):
    """Pairs of rows, sorted by `i` and then by `j`.

    Attributes
    ----------
    i, j : int64 (P,)
        Within one set ``i < j``. Otherwise `j` is a row of `against`.
    distance : float64 (P,)
        By the same definition as the counts.
    """

    i: NDArray[np.int64]
    j: NDArray[np.int64]
    distance: NDArray[np.float64]


@watching("X", "against")
def pairs_within(
    X: Any,
    radius: Any,
    *,
    against: Any = None,
    max_pairs: int = MAX_PAIRS,
    metric: str = "euclidean",
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    memory_limit: float | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Pairs:
    """List, exactly, the pairs of rows that lie within a radius, equality included.

    Parameters
    ----------
    X, against, metric, threads, progress, memory_limit, checkpoint, client
        As in `count_pairs`.
    radius : float, or with `against` one for each row of X
    max_pairs : int
        With more pairs than this, or than memory holds, raise a ValueError that names a radius
        that would fit.
    device : {"cpu"}

    Examples
    --------
    >>> pairs = pairs_within([0, 5, 1, 2], 1)
    >>> pairs.i.tolist(), pairs.j.tolist(), pairs.distance.tolist()
    ([0, 2], [2, 3], [1.0, 1.0])
    """
    refuse_cuda(device, "pairs_within")
    passes = Passes(threads, progress, memory_limit, checkpoint, client)
    max_pairs = whole_number(max_pairs, "max_pairs", 2**62, least=0)
    job, _ = labeled_job(X, None, against, metric, None)
    radii = _radius_of_each_row(radius, job)
    most = passes.room(0.5, _PEAK_BYTES_A_PAIR, min(max_pairs, job.n_pairs))
    if (pairs := listed_within(job, radii, most, passes)) is None:
        limit = f"max_pairs is {most:,}" if most == max_pairs else f"memory holds {most:,}"
        options = {"threads": threads, "memory_limit": memory_limit, "client": client}
        raise ValueError(_refusal(job, radii, most, limit, options))
    passes.finish()
    order = np.argsort(pairs["i"].astype(np.int64) << 32 | pairs["j"])
    i, j = (pairs[end][order].astype(np.int64) for end in "ij")
    return Pairs(i, j, pairs["distance"][order])


def listed_within(
    job: Job, radii: Floats, most: int, passes: Passes, share: float = 1
) -> NDArray[Any] | None:
    """The records of the pairs, in no order; None if there are more than `most`."""
    try:
        return passes.run(Within(most), job.tagged("radius", radii), 16 * most, share)["pairs"]
    except TooManyPairs:
        return None


def joined_within(matrix: Matrix, radius: float, metric: str, passes: Passes) -> Indices:
    """For each row, the first that a chain of pairs within the radius connects it to."""
    job, _ = labeled_job(matrix, None, None, metric, None)
    job = job.tagged("radius", np.full(job.n_rows, radius))
    pairs = passes.run(Spanning(job.n_rows), job)["pairs"]
    return joined(job.n_rows, pairs["i"], pairs["j"])


def check_radius(radius: Any) -> float:
    if np.ndim(from_tensor(radius)):
        raise ValueError("radius must be one number; one for each row needs against=")
    return float(check_radii(radius, "radius")[0])


def _radius_of_each_row(radius: Any, job: Job) -> Floats:
    if len(job.sets) == 1 or not np.ndim(from_tensor(radius)):
        return np.full(job.n_rows, check_radius(radius))
    radii = check_radii(radius, "radius", job.n_rows + 2**20)
    if len(radii) != job.n_rows:
        raise ValueError(f"radius has {len(radii):,} values for the {job.n_rows:,} rows of X")
    return radii


def _refusal(job: Job, radii: Floats, most: int, limit: str, options: dict[str, Any]) -> str:
    X, against = job.sets[0].matrix, job.sets[1].matrix if len(job.sets) == 2 else None
    options = options | {"against": against, "metric": job.metric}
    radius = top = radii.max()
    for _ in range(2):  # again if the radius is far beyond the data, where the ladder has no rungs
        rough = Context(3, ROUND_DOWN)  # so that the radius printed is the one counted
        ladder = [float(rough.create_decimal(r)) for r in _LADDER * min(top, 1e300)]
        counts = count_pairs(X, None, [*ladder, radius], **options)
        if counts.total[-len(ladder) // 4] < job.n_pairs or top != radius:
            break
        covering = count_pairs(X, **options)
        top = covering.radii[covering.total.searchsorted(job.n_pairs)]
    fits = counts.total.searchsorted(most, "right") - 1
    is_one = radii.min() == radius
    found = f"{counts.total[-1]:,}" if is_one else "too many"
    advice = (
        f"{'radius' if is_one else 'radii of at most'} {counts.radii[fits]:g} would fit, "
        f"with {'' if is_one else 'at most '}{counts.total[fits]:,}"
        if fits >= 0
        else f"even radius 0 holds {counts.total[0]:,}, and duplicates() can group them"
    )
    return f"{found} pairs lie within the radius, and {limit}; {advice}"
