"""Which rows to keep, and which copies cross labels or splits."""

import os
from typing import Any, cast

import numpy as np

from .._base.arguments import real_number
from .._base.labels import UNSET, Labels, check_labels, encode_labels
from .._base.points import warn_of_lost_distances
from .._base.types import Indices, Matrix, Progress
from .._base.watch import watching
from .._counting import Job, Passes, check_radius, labeled_job, refuse_cuda, search
from .._counting.scale import Shards, joined_labels, selected
from .._stats.copies import END_OF_GAP, Copies, find_copies, typical_distance
from .._stats.items import are_items
from .._views.words import listed
from .duplicates_result import Duplicates
from .levels import levels_of
from .near import Keeper, NearRows, distances_to_second_set

_ROWS_WORTH_SIFTING = 2**15  # the nearest rows of fewer are found in a second or two


@watching("X", "against")
def duplicates(
    X: Any,
    y: Any = None,
    *,
    radius: float | None = None,
    similarity: float | None = None,
    against: Any = None,
    split: Any = None,
    keep: Any = None,
    metric: str = "euclidean",
    unlabeled: Any = UNSET,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    memory_limit: float | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Duplicates:
    """Find the rows to keep, and the near-copies that cross labels or splits.

    Rows are visited in order, and one is dropped just when an earlier kept row lies within the
    radius. So every dropped row has a stand-in, and no two kept rows are near.

    Parameters
    ----------
    X, y, metric, threads, progress, memory_limit, checkpoint, client
        As in `count_pairs`.
    unlabeled
        As in `rank`.
    radius : float, optional
        By default it is placed in the gap between copies and ordinary neighbours; without a gap
        it is 0.
    similarity : float, optional
        The least cosine similarity of near rows, in place of `radius` and `metric`.
    against : (n2, d) array-like, optional
        Rows that you have already. A row of X that is near one of them is dropped too.
    split : (n,) array-like, optional
        Each row's split, such as "train" or "test".
    keep : optional
        The split whose rows are visited first.
    device : {"cpu"}

    Examples
    --------
    >>> found = duplicates([0, 1, 2, 7, 7], list("aaabc"), radius=1)
    >>> found.distinct.tolist(), found.copy_of.tolist(), found.conflicts[0].tolist()
    ([0, 2, 3], [0, 0, 2, 3, 3], [3, 4])
    """
    refuse_cuda(device, "duplicates")
    passes = Passes(threads, progress, memory_limit, checkpoint, client)
    if similarity is not None:
        radius, metric = _radius_of(similarity, radius), "cosine"
    both, _ = labeled_job(X, None, against, metric, None)
    job, matrix, n = Job(both.sets[:1], metric), both.sets[0].matrix, both.n_rows
    labels = check_labels(joined_labels(y, matrix), n, unlabeled)
    splits = encode_labels(joined_labels(split, matrix), n, None, "split")
    turns, is_given = _turns(splits, keep), radius is not None
    warn_of_lost_distances(matrix, metric)
    radius = _radius_in_gap(both, passes) if radius is None else check_radius(radius)
    is_known = np.zeros(n, bool)
    if against is not None:
        share = both.n_pairs / (1 + both.n_pairs + job.n_pairs)
        is_known = distances_to_second_set(both, radius, passes, share / (2 - is_given)) <= radius
    near, rows = NearRows(job, radius, passes, 0.99 if is_given else 0.1), np.arange(n)
    copy_of = near.copy_of(Keeper(turns, is_known))
    result = Duplicates(
        radius=radius,
        radius_given=is_given,
        first=near.first,
        classes=labels.classes,
        codes=labels.codes,
        splits=splits.classes,
        split_codes=splits.codes,
        may_be_values=bool((near.first != rows).any())
        and not are_items(near.first, len(labels.classes), [matrix], rows),
        metric=metric,
        copy_of=copy_of,
        across_labels=near.crossing(labels.codes),
        across_splits=near.crossing(splits.codes),
        n_against=None if against is None else len(both.sets[1].codes),
        levels=[] if is_given else levels_of(both, copy_of, turns, passes),
    )
    passes.finish()
    return result


def _radius_of(similarity: Any, radius: Any) -> float:
    if radius is not None:
        raise ValueError("give radius or similarity, and not both")
    if not -1 <= (similarity := real_number(similarity, "similarity")) <= 1:
        raise ValueError(f"similarity must lie from -1 to 1, such as 0.9, not {similarity}")
    return 1 - similarity


def _turns(splits: Labels, keep: Any) -> Indices:
    """Rows are visited by increasing turn."""
    rows, names = np.arange(len(splits.codes)), list(map(str, splits.classes.tolist()))
    if keep is None:
        return rows
    if str(keep) not in names:
        found = f"the splits are {listed(names)}" if names else "no row has a split; give split too"
        raise ValueError(f"keep is {keep!r:.60}, but {found}")
    return rows - len(rows) * (splits.codes == names.index(str(keep)))


def _radius_in_gap(job: Job, passes: Passes) -> float:
    """Among the rows of X, and the nearest row of `against` to each."""
    passes.check(job)
    matrix = job.sets[0].matrix
    if len(job.sets) == 2 and job.n_pairs:
        nearest = np.unique(search(job, 1, ("any",), passes, 0.5)[0].rows)
        mine, theirs = Shards.of(matrix), Shards.of(selected(job.sets[1].matrix, nearest, True))
        dtype = np.result_type(mine.dtype, theirs.dtype)
        matrix = cast(Matrix, Shards([*mine.parts, *theirs.parts], matrix.shape[1], dtype))
    if len(matrix) > _ROWS_WORTH_SIFTING and not passes.checkpoint:
        matrix = selected(matrix, _rows_near_others(matrix, job.metric, passes), passes.is_frugal)
    return find_copies(matrix, job.metric, passes.threads, passes=passes).radius


def _rows_near_others(matrix: Matrix, metric: str, passes: Passes) -> Indices:
    """With twice as many ordinary rows, they show the same gap, and their search is far shorter."""
    reach = typical_distance(matrix, metric) * END_OF_GAP ** (2 if metric == "cosine" else 1)
    if not reach:  # most rows are equal
        return np.arange(len(matrix))
    first = NearRows(labeled_job(matrix, None, None, metric, None)[0], reach, passes, 0.1).first
    is_chosen = Copies(first, reach).in_a_group()
    is_chosen[:: max(len(matrix) // (2 * is_chosen.sum() + _ROWS_WORTH_SIFTING // 8), 1)] = True
    return np.flatnonzero(is_chosen)
