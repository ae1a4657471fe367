"""Which pairs a verification or a retrieval is about: labels, and the groups that drop some."""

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
from .._base.types import Codes, Integers
from .._counting import Job, labeled_job
from .._counting.scale import joined_labels


class Protocol(NamedTuple):
    job: Job  # its rows have the tag "group" if groups were given
    labels: Labels  # those of X
    groups: tuple[Codes, Codes]  # of the first set and of the last; a row with none has its own
    # For each row of the first set and of the last, its partners in the other.
    positives: tuple[Integers, Integers]
    negatives: tuple[Integers, Integers]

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
    X: Any, y: Any, against: Any, groups: Any, metric: str, unlabeled: Any, ignore: Any
) -> Protocol:
    if y is None:
        raise ValueError("y is needed: give each row's label")
    job, labels = labeled_job(X, y, against, metric, unlabeled)
    sets = [without_class(labels._replace(codes=rows.codes), ignore) for rows in job.sets]
    kept = (rows._replace(codes=each.codes) for rows, each in zip(job.sets, sets, strict=True))
    job, labels = Job(tuple(kept), metric), sets[0]
    refuse_minus_one(labels, unlabeled, "; to drop its rows, pass ignore=-1")
    first, last = job.sets[0].codes, job.sets[-1].codes
    if not labels.sizes.any():
        raise ValueError("y: no row has a label")
    if not (last >= 0).any():
        raise ValueError("against has no labelled row; pass against=(X2, y2)")
    if len(labels.classes) < 2:
        raise ValueError(
            f"y: there is only one class, {labels.classes.tolist()[0]!r:.60}, so no pair has two "
            "labels; label rows of at least two classes"
        )
    mine, theirs = _group_codes(groups, job)
    same, negatives = zip(_partners(first, last), _partners(last, first), strict=True)
    if not (same[0] > (against is None)).any():
        cause = "no two rows" if against is None else "no row of X and row of against"
        raise ValueError(f"y: {cause} share a label, so there is no positive pair")
    keys = [
        np.where(codes < 0, -1, codes.astype(np.int64) << 32 | group)
        for codes, group in ((first, mine), (last, theirs))
    ]
    positives = same[0] - _matches(*keys), same[1] - _matches(*keys[::-1])
    if not positives[0].any():
        raise ValueError(
            "groups: every same-label pair lies within one group, so no positive pair is left"
        )
    for rows in job.sets:
        warn_of_lost_distances(rows.matrix, metric, rows.name)
    job = job if groups is None else job.tagged("group", mine, theirs)
    return Protocol(job, labels, (mine, theirs), positives, negatives)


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
