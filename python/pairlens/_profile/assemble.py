"""From a pass or two over the pairs to a profile."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.arguments import check_confidence, check_progress
from .._base.blas import blas_threads
from .._base.labels import UNSET, refuse_measurements, with_sizes
from .._base.types import Floats, Progress
from .._base.watch import watching
from .._counting import (
    MOST_RADII_IN_A_SEARCH,
    Neighbors,
    PairCounts,
    check_radii,
    count_and_search,
    count_pairs,
    default_radii,
    labeled_job,
    nearest_neighbors,
)
from .._counting.scale import as_source, joined_labels
from .._stats.sampling import Inputs
from .alignment import class_table, headline, nearest_pairs
from .curves import loss_curves
from .duplicates import counts_among, find_duplicates, neighbors_among
from .judging import with_judgements
from .naming import as_column, named
from .results import Profile

_NEIGHBORS = 10


@watching("X")
@blas_threads(1)
def profile(
    X: Any,
    y: Any = None,
    radii: Any = None,
    *,
    ids: Any = None,
    texts: Any = None,
    encoder: str | None = None,
    confidence: float = 0.95,
    unlabeled: Any = UNSET,
    metric: str = "euclidean",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Profile:
    """Describe one representation: what a classifier reaches on it, and which rows to check.

    Parameters
    ----------
    X, y, metric, threads, device
        As in `count_pairs`. Labels may be partly or wholly missing; what needs them is then
        measured on the labelled rows, or left out.
    radii : float or sequence, optional
        Where to report the curves. Nothing else in the profile depends on them.
    ids, texts : sequence, optional
        One for each row. They are shown and stored with the rows that the profile lists.
    encoder : str, optional
        The representation's name, for the report.
    confidence : float
        Of every interval, and of the bounds for new rows. Both assume that rows are
        independent, once copies are set aside.
    seed : int
        Draws the rows of the learning curve, and the projection of very wide rows.
    unlabeled, progress
        As in `rank`.

    Examples
    --------
    >>> result = profile([0, 1, 2, 4, 5, 8], list("aababb"), radii=[1, 2])
    >>> result.same.tolist(), result.different.tolist()
    ([1, 1], [2, 4])
    """
    confidence, report = check_confidence(confidence), check_progress(progress)
    source = as_source(X)
    n, width = source.shape
    if n < 2:
        raise ValueError(f"a profile needs at least 2 rows, and X has {n}")
    ids, texts = as_column(ids, n, "ids"), as_column(texts, n, "texts")
    matrix, given = np.asarray(source), np.empty(0) if radii is None else check_radii(radii)
    inputs = Inputs({"X": matrix}, joined_labels(y, source), unlabeled, metric, seed, threads)
    labels, threads = inputs.labels, inputs.threads
    grid = default_radii(matrix, metric=metric, threads=threads)

    both, lists, work = _pass_over_pairs(inputs, np.r_[grid, given], device, report)
    on_grid, asked = slice(len(grid)), slice(0 if radii is None else len(grid), None)
    counts, shown = _at_columns(both, on_grid), _at_columns(both, asked)
    if counts.total[-1] < counts.n_pairs:
        raise ValueError("X has values so large that distances overflow float64; scale it down")
    duplicates, stand_ins = find_duplicates(inputs, counts)
    distinct = counts_among(np.flatnonzero(stand_ins == np.arange(n)), matrix, both, threads)
    # Copies would narrow the intervals and move them, so they span the distinct rows' too.
    sets = [shown] if distinct.n == n else [shown, _at_columns(distinct, asked)]
    ends = np.array([each._intervals(confidence) for each in sets])
    intervals = np.stack([np.fmin.reduce(ends[:, :, 0]), np.fmax.reduce(ends[:, :, 1])], axis=1)
    result = Profile(
        n=n,
        width=width,
        n_labeled=counts.n_labeled,
        metric=metric,
        confidence=confidence,
        radii=shown.radii,
        total=shown.total,
        same=shown.same,
        different=shown.different,
        alignment=shown.alignment,
        alignment_interval=intervals[1],
        congregation=shown.congregation,
        congregation_interval=intervals[0],
        duplicates=duplicates,
        n_distinct=distinct.n,
        encoder=None if encoder is None else str(encoder),
    )
    if lists:  # only the least loss on these rows counts every copy
        distinct, sizes = _at_columns(distinct, on_grid), distinct.class_sizes
        near = nearest_pairs(distinct) if np.count_nonzero(sizes) > 1 and sizes.max() > 1 else None
        bounds, shots = loss_curves(counts, distinct, lists[1], near is not None, confidence)
        neighbors = neighbors_among(inputs, stand_ins, lists[0])
        classes = class_table(with_sizes(distinct.codes, labels.classes), near, neighbors)
        classes = replace(classes, sizes=labels.sizes)
        result = replace(result, class_table=classes, lower_bounds=bounds, shot_curves=shots)
        try:
            refuse_measurements(labels, "The label")
        except ValueError as cause:  # The curves and duplicates still stand.
            result = replace(result, obstacle=f"{cause}.")
        if near and neighbors and not result.obstacle:
            result = replace(result, headline=headline(distinct, near, confidence))
            result = with_judgements(result, inputs, stand_ins, neighbors)
    elif counts.n_labeled:
        result = replace(result, class_table=class_table(labels, None, None))
    report(work, work)
    return named(result, labels, ids, texts)


def _pass_over_pairs(
    inputs: Inputs, radii: Floats, device: str, report: Progress
) -> tuple[PairCounts, tuple[Neighbors, ...], int]:
    """The counts of all rows, the labelled rows' lists, and the work that `report` is told of."""
    matrix, labels, threads = inputs.matrices["X"], inputs.labels, inputs.threads
    n, labeled = len(matrix), np.flatnonzero(labels.codes >= 0)
    searched = len(labeled) if len(labels.classes) > 1 else 0
    k, among = min(_NEIGHBORS, searched - 1), ("any", "different")
    is_one_pass = searched == n and device == "cpu" and len(radii) <= MOST_RADII_IN_A_SEARCH
    counting = n * (n - 1) // 2
    work = counting + (0 if is_one_pass else searched * (searched - 1) // 2) + 1

    def progress_after(before: int) -> Progress:
        return lambda done, _: report(before + done, work)

    if is_one_pass:
        job, coded = labeled_job(matrix, labels.codes, None, inputs.metric, -1)
        return *count_and_search(job, coded, radii, k, among, threads, progress_after(0)), work
    how: dict[str, Any] = {"metric": inputs.metric, "threads": threads, "unlabeled": -1}
    counts = count_pairs(
        matrix,
        labels.codes,
        radii,
        per_point=True,
        device=device,
        progress=progress_after(0),
        **how,
    )
    if not searched:
        return counts, (), work
    rows, codes = matrix if searched == n else matrix[labeled], labels.codes[labeled]
    lists = nearest_neighbors(rows, codes, k, among=among, progress=progress_after(counting), **how)
    return counts, lists, work


def _at_columns(counts: PairCounts, columns: slice) -> PairCounts:
    names = ("radii", "total", "same", "different", "point_total", "point_same", "point_different")
    return replace(counts, **{name: getattr(counts, name)[..., columns] for name in names})
