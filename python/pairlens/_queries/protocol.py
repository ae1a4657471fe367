"""Which pairs a verification or a retrieval is about: labels, and the groups that drop some."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._base.labels import (
    Labels,
    encode_labels,
    encode_together,
    refuse_minus_one,
    without_class,
)
from .._base.points import warn_of_lost_distances
from .._base.types import Codes, Integers, Matrix
from .._counting import Job, Passes, labeled_job
from .._counting.scale import joined_labels, selected
from .._stats.copies import find_copies
from .._stats.items import are_items, stand_ins
from .selves import NO_PAIRS, RowPairs

# Copies of under this share of the rows narrow no interval by more than about as much. A sample of
# so many times the root of the rows misses a share of a tenth about once in 1,000 times.
_FEW_COPIES, _SAMPLE_ROOTS = 0.02, 16


class Protocol(NamedTuple):
    job: Job  # its rows have the tag "group" if groups were given
    labels: Labels  # those of X
    groups: tuple[Codes, Codes]  # of the first set and of the last; a row with none has its own
    # For each row of the first set and of the last, its partners in the other.
    positives: tuple[Integers, Integers]
    negatives: tuple[Integers, Integers]
    selves: RowPairs = NO_PAIRS  # that are one row, given in both sets

    @classmethod
    def of(cls, job: Job, labels: Labels, groups: tuple[Codes, Codes]) -> "Protocol":
        first, last = job.sets[0].codes, job.sets[-1].codes
        same, negatives = zip(_partners(first, last), _partners(last, first), strict=True)
        keys = [
            np.where(codes < 0, -1, codes.astype(np.int64) << 32 | group)
            for codes, group in zip((first, last), groups, strict=True)
        ]
        positives = same[0] - _matches(*keys), same[1] - _matches(*keys[::-1])
        return cls(job, labels, groups, positives, negatives)

    def without_copies(self, passes: Passes) -> "Protocol | None":
        """With one row of each item in each set. None if that drops no pair, or all of a kind."""
        n_classes, metric = len(self.labels.classes), self.job.metric
        codes = (
            _distinct_codes(rows.matrix, rows.codes, n_classes, metric, passes)
            for rows in self.job.sets
        )
        found = self.of(_recoded(self.job, codes), self.labels, self.groups)
        found = found._replace(selves=self.selves)
        return found if found.n_same and 0 < found.n_different < self.n_different else None

    @property
    def classes_with_positives(self) -> int:
        return len(np.unique(self.job.sets[0].codes[self.positives[0] > 0]))

    @property
    def is_one_set(self) -> bool:
        return len(self.job.sets) == 1

    @property
    def n_same(self) -> int:
        return int(self.positives[0].sum()) // (1 + self.is_one_set)

    @property
    def n_different(self) -> int:
        return int(self.negatives[0].sum()) // (1 + self.is_one_set)


def protocol_of(
    X: Any,
    y: Any,
    against: Any,
    groups: Any,
    metric: str,
    unlabeled: Any,
    ignore: Any,
    *,
    with_distractors: bool = False,
) -> Protocol:
    """`with_distractors`, the rows of `against` that have no label get one that no query has."""
    if y is None:
        raise ValueError("y is needed: give each row's label")
    if ignore is not None and unlabeled == ignore:  # or its rows would be distractors
        unlabeled = None
    job, labels = labeled_job(X, y, against, metric, unlabeled)
    sets = [without_class(labels._replace(codes=rows.codes), ignore) for rows in job.sets]
    labels, (first, last) = sets[0], (sets[0].codes, sets[-1].codes)
    is_distractor = (job.sets[-1].codes < 0) & (with_distractors and against is not None)
    searched = np.where(is_distractor, np.int32(len(labels.classes)), last)
    job = _recoded(job, [first, searched][: len(sets)])
    refuse_minus_one(labels, unlabeled, "; to drop its rows, pass ignore=-1 (--ignore -1)")
    if not labels.sizes.any():
        raise ValueError("y: no row has a label")
    if not (last >= 0).any():
        raise ValueError("against has no labelled row; pass against=(X2, y2)")
    if len(labels.classes) + is_distractor.any() < 2:
        raise ValueError(
            f"y: there is only one class, {labels.classes.tolist()[0]!r:.60}, so no pair has two "
            "labels; label rows of at least two classes"
        )
    codes = _group_codes(groups, job)
    if not (_partners(first, last)[0] > (against is None)).any():
        cause = "no two rows" if against is None else "no row of X and row of against"
        raise ValueError(f"y: {cause} share a label, so there is no positive pair")
    protocol = Protocol.of(job if groups is None else job.tagged("group", *codes), labels, codes)
    if not protocol.n_same:
        raise ValueError(
            "groups: every same-label pair lies within one group, so no positive pair is left"
        )
    for rows in job.sets:
        warn_of_lost_distances(rows.matrix, metric, rows.name)
    return protocol


def _recoded(job: Job, codes: Iterable[Codes]) -> Job:
    sets = (rows._replace(codes=new) for rows, new in zip(job.sets, codes, strict=True))
    return Job(tuple(sets), job.metric)


def _distinct_codes(
    rows: Matrix, codes: Codes, n_classes: int, metric: str, passes: Passes
) -> Codes:
    """With -1 for all but one row of each item. A sample shows whether that is worth a search."""
    labeled, passes = np.flatnonzero(codes >= 0), Passes(passes.threads, None, passes.memory_limit)
    size = min(len(labeled), int(_SAMPLE_ROOTS * len(labeled) ** 0.5))
    sample = np.sort(np.random.default_rng(0).choice(labeled, size, replace=False))
    matrix = selected(rows, sample, passes.is_frugal)
    repeats = size - len(
        np.unique(find_copies(matrix, metric, passes.threads, passes=passes).first)
    )
    if repeats * len(labeled) <= _FEW_COPIES * size**2:
        return codes
    matrix, codes = selected(rows, labeled, passes.is_frugal), codes.copy()
    first, places = (
        find_copies(matrix, metric, passes.threads, passes=passes).first,
        np.arange(len(labeled)),
    )
    if are_items(first, n_classes, [matrix], places):
        codes[labeled[stand_ins(first, codes[labeled]) != places]] = -1
    return codes


def _group_codes(groups: Any, job: Job) -> tuple[Codes, Codes]:
    sizes = [len(rows.codes) for rows in job.sets]
    if groups is None:
        codes = np.full(sum(sizes), -1)
    elif len(sizes) == 1:
        codes = encode_labels(
            joined_labels(groups, job.sets[0].matrix), sizes[0], None, "groups"
        ).codes
    elif isinstance(groups, tuple) and len(groups) == 2 and not np.isscalar(groups[0]):
        mine, theirs = (
            joined_labels(g, rows.matrix) for g, rows in zip(groups, job.sets, strict=True)
        )
        names = "groups[0]", "groups[1]"
        sides = encode_together(mine, sizes[0], theirs, sizes[1], None, names)
        codes = np.concatenate([side.codes for side in sides])
    else:
        raise ValueError("with against, groups must be a tuple: (those of X, those of against)")
    alone = codes < 0
    codes = np.where(alone, codes.max() + alone.cumsum(), codes).astype(np.int32)
    return codes[: sizes[0]], codes[-sizes[-1] :]


def _partners(mine: Codes, theirs: Codes) -> tuple[Integers, Integers]:
    """For each of my rows, how many of theirs have its label, and how many another."""
    sizes = np.bincount(theirs + 1, minlength=mine.max() + 2)
    labeled, same = mine >= 0, sizes[mine + 1]
    return same * labeled, (sizes[1:].sum() - same) * labeled


def _matches(mine: Integers, theirs: Integers) -> Integers:
    ordered = np.sort(theirs)
    return (ordered.searchsorted(mine, "right") - ordered.searchsorted(mine)) * (mine >= 0)
