"""The two passes over the pairs that make a profile."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.arguments import (
    check_confidence,
    check_metric,
    check_progress,
    check_seed,
    check_threads,
)
from .._base.blas import blas_threads
from .._base.labels import Labels, check_labels
from .._base.matrix import as_matrix
from .._base.types import Matrix, Progress
from .._counting import (
    Neighbors,
    PairCounts,
    check_radii,
    count_pairs,
    default_radii,
    nearest_neighbors,
)
from .alignment import class_table, headline, nearest_pairs
from .curves import loss_curves
from .duplicates import find_duplicates
from .parts import Duplicates
from .results import Profile
from .suspects import find_suspects

_NEIGHBORS = 10


def profile(
    X: Any,
    y: Any = None,
    radii: Any = None,
    *,
    confidence: float = 0.95,
    unlabeled: Any = None,
    metric: str = "euclidean",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Profile:
    """Describe one representation: its curves, bounds, classes, suspect labels and duplicates.

    Parameters
    ----------
    X, y, unlabeled, metric, threads, device
        As in `count_pairs`. Labels may be partly or wholly missing; what needs them is then
        measured on the labelled rows, or left out.
    radii : float or sequence, optional
        Where to report the curves. Nothing else in the profile depends on them.
    confidence : float
        Of every interval, and of the bounds for new rows. Both assume independent rows.
    seed : int
        Only the suspicion depends on it, and only for many or very wide rows.
    progress : callable, optional
        Called with (work done, work in all), last with the two equal.

    Examples
    --------
    >>> result = profile([0, 1, 2, 4, 5, 8], list("aababb"), radii=[1, 2])
    >>> result.same.tolist(), result.different.tolist()
    ([1, 1], [2, 4])
    """
    confidence, threads = check_confidence(confidence), check_threads(threads)
    seed = check_seed(seed)
    report = check_progress(progress)
    matrix = as_matrix(X)
    n, width = matrix.shape
    if n < 2:
        raise ValueError(f"a profile needs at least 2 rows, and X has {n}")
    labels = check_labels(y, n, unlabeled)
    given = np.empty(0) if radii is None else check_radii(radii)
    grid = default_radii(matrix, metric=check_metric(metric), threads=threads)

    labeled = np.flatnonzero(labels.codes >= 0)
    searched = len(labeled) if len(labels.classes) > 1 else 0
    counting = n * (n - 1) // 2
    work = counting + searched * (searched - 1) // 2 + 1

    def progress_after(before: int) -> Progress:
        return lambda done, _: report(before + done, work)

    both = count_pairs(
        matrix,
        labels.codes,
        np.r_[grid, given],
        per_point=True,
        unlabeled=-1,
        metric=metric,
        threads=threads,
        device=device,
        progress=progress_after(0),
    )
    counts = _at_columns(both, slice(len(grid)))
    if counts.total[-1] < counts.n_pairs:
        raise ValueError("X has values so large that distances overflow float64; scale it down")
    shown = counts if radii is None else _at_columns(both, slice(len(grid), None))
    neighbors = enemies = None
    if searched:
        neighbors, enemies = nearest_neighbors(
            matrix if searched == n else matrix[labeled],
            labels.codes[labeled],
            min(_NEIGHBORS, searched - 1),
            among=("any", "different"),
            metric=metric,
            threads=threads,
            progress=progress_after(counting),
        )
    congregation_interval, alignment_interval = shown._intervals(confidence)
    result = Profile(
        n=n,
        width=width,
        n_labeled=len(labeled),
        metric=metric,
        confidence=confidence,
        radii=shown.radii,
        total=shown.total,
        same=shown.same,
        different=shown.different,
        alignment=shown.alignment,
        alignment_interval=alignment_interval,
        congregation=shown.congregation,
        congregation_interval=congregation_interval,
        duplicates=_duplicates(matrix, counts, neighbors if searched == n else None, threads),
    )
    if neighbors and enemies:
        with blas_threads(threads):
            result = _with_classes(result, matrix, labels, counts, neighbors, enemies, seed)
    elif len(labeled):
        result = replace(result, class_table=class_table(labels, None, None))
    report(work, work)
    return result


def _at_columns(counts: PairCounts, columns: slice) -> PairCounts:
    names = ("radii", "total", "same", "different", "point_total", "point_same", "point_different")
    return replace(counts, **{name: getattr(counts, name)[..., columns] for name in names})


def _duplicates(
    matrix: Matrix, counts: PairCounts, of_all_rows: Neighbors | None, threads: int | None
) -> Duplicates:
    if of_all_rows is not None:
        return find_duplicates(np.arange(len(matrix)), of_all_rows, counts.codes)
    # Only a row that has another within the smallest radius can be a copy.
    assert counts.point_total is not None
    rows = np.flatnonzero(counts.point_total[:, 0])
    nearest = nearest_neighbors(matrix[rows], k=1, metric=counts.metric, threads=threads)
    return find_duplicates(rows, nearest, counts.codes)


def _with_classes(
    result: Profile,
    matrix: Matrix,
    labels: Labels,
    counts: PairCounts,
    neighbors: Neighbors,
    enemies: Neighbors,
    seed: int,
) -> Profile:
    """Add all that needs two classes."""
    near = nearest_pairs(counts) if labels.sizes.max() > 1 else None
    lower_bounds, shot_curves = loss_curves(counts, enemies, near is not None, result.confidence)
    classes = class_table(labels, near, neighbors)
    result = replace(
        result, class_table=classes, lower_bounds=lower_bounds, shot_curves=shot_curves
    )
    if near is None:
        return result
    suspicion, suspects = find_suspects(matrix, labels, neighbors, counts.metric, seed)
    summary = headline(counts, near, result.confidence)
    return replace(result, headline=summary, suspicion=suspicion, suspects=suspects)
