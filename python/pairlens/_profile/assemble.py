"""From a pass or two over the pairs to a profile."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import (
    check_confidence,
    check_metric,
    check_progress,
    check_seed,
    check_threads,
)
from .._base.blas import blas_threads
from .._base.labels import UNSET, Labels, check_labels, refuse_measurements, with_sizes
from .._base.types import Floats, Indices, Matrix, Progress
from .._base.watch import watching
from .._counting import (
    MOST_RADII_IN_A_SEARCH,
    Neighbors,
    PairCounts,
    check_radii,
    count_and_search,
    count_pairs,
    default_radii,
    default_threads,
    labeled_job,
    nearest_neighbors,
)
from .._counting.scale import as_source, joined_labels
from .alignment import class_table, headline, nearest_pairs
from .curves import loss_curves
from .duplicates import counts_among, find_duplicates, neighbors_among
from .judging import judge_rows
from .naming import as_column, named
from .results import Profile
from .sideline import meanwhile

_NEIGHBORS = 10


class _Pairs(NamedTuple):
    """What the passes found. The lists are of the labelled rows, and among them."""

    counts: PairCounts
    distinct: PairCounts  # of the rows that are their own `stand_ins`
    stand_ins: Indices
    neighbors: Neighbors
    enemies: Neighbors


@watching("X")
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
    unlabeled
        As in `rank`.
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
        Draws the rows of the learning curve, and the sketches of many or very wide rows.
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
    source = as_source(X)
    n, width = source.shape
    if n < 2:
        raise ValueError(f"a profile needs at least 2 rows, and X has {n}")
    labels = check_labels(joined_labels(y, source), n, unlabeled)
    ids, texts = as_column(ids, n, "ids"), as_column(texts, n, "texts")
    matrix = np.asarray(source)
    given = np.empty(0) if radii is None else check_radii(radii)
    grid = default_radii(matrix, metric=check_metric(metric), threads=threads)

    labeled = np.flatnonzero(labels.codes >= 0)
    both, lists, work = _pass_over_pairs(
        matrix, labels, np.r_[grid, given], metric, threads, device, report
    )
    on_grid, asked = slice(len(grid)), slice(0 if radii is None else len(grid), None)
    counts, shown = _at_columns(both, on_grid), _at_columns(both, asked)
    if counts.total[-1] < counts.n_pairs:
        raise ValueError("X has values so large that distances overflow float64; scale it down")
    neighbors, enemies = lists or (None, None)
    of_all_rows = neighbors if len(labeled) == n else None
    duplicates, stand_ins = find_duplicates(matrix, counts, of_all_rows, threads)
    distinct = counts_among(np.flatnonzero(stand_ins == np.arange(n)), matrix, both, threads)
    intervals = _intervals(shown, _at_columns(distinct, asked), confidence)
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
        alignment_interval=intervals[1],
        congregation=shown.congregation,
        congregation_interval=intervals[0],
        duplicates=duplicates,
        n_distinct=distinct.n,
        encoder=None if encoder is None else str(encoder),
    )
    if neighbors and enemies:
        pairs = _Pairs(counts, _at_columns(distinct, on_grid), stand_ins, neighbors, enemies)
        has_two = (threads or default_threads()) == 2  # then the sideline needs one
        with blas_threads(1 if has_two else threads):
            result = _with_classes(result, matrix, labels, pairs, seed, threads)
    elif len(labeled):
        result = replace(result, class_table=class_table(labels, None, None))
    report(work, work)
    return named(result, labels, ids, texts)


def _pass_over_pairs(
    matrix: Matrix,
    labels: Labels,
    radii: Floats,
    metric: str,
    threads: int | None,
    device: str,
    report: Progress,
) -> tuple[PairCounts, tuple[Neighbors, ...], int]:
    """The counts of all rows, the labelled rows' lists, and the work that `report` is told of."""
    n, labeled = len(matrix), np.flatnonzero(labels.codes >= 0)
    searched = len(labeled) if len(labels.classes) > 1 else 0
    k, among = min(_NEIGHBORS, searched - 1), ("any", "different")
    is_one_pass = searched == n and device == "cpu" and len(radii) <= MOST_RADII_IN_A_SEARCH
    counting = n * (n - 1) // 2
    work = counting + (0 if is_one_pass else searched * (searched - 1) // 2) + 1

    def progress_after(before: int) -> Progress:
        return lambda done, _: report(before + done, work)

    if is_one_pass:
        job, coded = labeled_job(matrix, labels.codes, None, metric, -1)
        return *count_and_search(job, coded, radii, k, among, threads, progress_after(0)), work
    how: dict[str, Any] = {"metric": metric, "threads": threads, "unlabeled": -1}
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


def _intervals(counts: PairCounts, distinct: PairCounts, confidence: float) -> Floats:
    """Copies would narrow the intervals and move them, so they span the distinct rows' too."""
    sets = [counts] if distinct.n == counts.n else [counts, distinct]
    ends = np.array([each._intervals(confidence) for each in sets])
    return np.stack([np.fmin.reduce(ends[:, :, 0]), np.fmax.reduce(ends[:, :, 1])], axis=1)


def _with_classes(
    result: Profile, matrix: Matrix, labels: Labels, pairs: _Pairs, seed: int, threads: int | None
) -> Profile:
    """Add all that needs two classes. Only the least loss on these rows counts every copy."""
    counts, distinct, stand_ins, _, enemies = pairs
    sizes, confidence, metric = distinct.class_sizes, result.confidence, result.metric
    near = neighbors = None
    if np.count_nonzero(sizes) > 1:
        labeled = np.flatnonzero(labels.codes >= 0)
        kept = np.flatnonzero(stand_ins[labeled] == labeled)
        neighbors = neighbors_among(kept, matrix, labeled, pairs.neighbors, metric, threads)
        near = nearest_pairs(distinct) if sizes.max() > 1 else None
    draw = partial(loss_curves, counts, distinct, enemies, near is not None, confidence)
    curves = meanwhile(draw, threads)
    classes = class_table(with_sizes(distinct.codes, labels.classes), near, neighbors)
    result = replace(result, class_table=replace(classes, sizes=labels.sizes))
    try:
        refuse_measurements(labels, "The label")
    except ValueError as cause:  # The curves and duplicates still stand.
        result = replace(result, obstacle=f"{cause}.")
    else:
        if near is not None and neighbors is not None:
            found = judge_rows(
                matrix, labels, stand_ins, neighbors, metric, confidence, seed, threads
            )
            result = replace(
                result, headline=headline(distinct, near, confidence), **found._asdict()
            )
    lower_bounds, shot_curves = curves()
    return replace(result, lower_bounds=lower_bounds, shot_curves=shot_curves)
