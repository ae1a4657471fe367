"""What the reader of a ranking should know about its data."""

from collections.abc import Iterator

import numpy as np

from .._stats.probe import MOST_CLASSES_TO_FIT
from .._views.words import listed, shortened
from .auto import Estimate
from .task import Task

# A finding is told past this chance. Of 180 tidy tasks, none passed the first and 4% the second.
_TELL_UNEVEN, _TELL_FOREIGN = 0.95, 0.8
_LOPSIDED = 1.8  # the largest class share over the smallest
_FEW_LABELS = 100


def about_sampling(task: Task) -> Iterator[str]:
    given, copies = (
        np.bincount(codes < 0, minlength=2) for codes in (task.labels.codes, task.copies)
    )
    drawn = copies + np.array([task.n_labeled, task.n_pool])
    for kind, used, n in zip(("labelled", "unlabelled"), drawn, given, strict=True):
        if used < n:
            yield f"Used a random {used:,} of the {n:,} {kind} rows; see max_rows."


def about_score(method: str, flat: list[str]) -> Iterator[str]:
    yield f"The probabilities are of having the highest {method} score, not accuracy."
    if flat:
        yield f"Placed last whatever the score, since all the rows look alike: {listed(flat)}."


def about_estimate(estimate: Estimate, low: float, task: Task) -> Iterator[str]:
    """`low` is the lower end of the leader's interval."""
    shares = estimate.class_shares[task.code_of_class]
    if task.n_classes > MOST_CLASSES_TO_FIT:
        yield (
            f"With over {MOST_CLASSES_TO_FIT} classes, the probe gives each row the class whose "
            "centre is nearest by cosine."
        )
    if not len(task.held_out):
        yield "Nothing can check one label a class, so no winner is named. Label a second of each."
    elif low <= shares.max():
        yield "Even the leader may do no better than always guessing the commonest class."
    if not task.n_pool and task.n_labeled < _FEW_LABELS:
        yield "There are no unlabelled rows. A few hundred would make the choice far surer."
    if estimate.seems_picked:
        yield (
            "The labels seem picked for being hard, as by suggest. That hardly affects the order. "
            "The accuracies are raised for it, but are rough: check a probe on random rows."
        )
    if estimate.chance_uneven > _TELL_UNEVEN and shares.max() > _LOPSIDED * shares.min():
        most, least = (
            f"{shares[c]:.0%} seem to be {shortened(task.labels.classes[c])}"
            for c in (shares.argmax(), shares.argmin())
        )
        yield (
            f"The unlabelled rows look lopsided: {most}, and {least}. Accuracy is for that mix; "
            "balanced accuracy counts every class alike."
        )
    if estimate.chance_foreign > _TELL_FOREIGN:
        yield (
            f"About {estimate.foreign_share:.0%} of the unlabelled rows may belong to none of "
            "these classes. Accuracy is for the others; look for a class that has no label yet."
        )
