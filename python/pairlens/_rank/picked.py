"""Labels that were picked for being hard overstate the errors of every probe."""

import numpy as np

from .._base.types import Floats
from .task import Task

# With this many, the true odds of an error are between half of what they show and all of it. Set
# on cifar10, banking77, sentiment, offensive, digits and Gaussian classes.
_LABELS_TO_HALVE = 20


def for_picked_labels(
    scores: Floats, draws: Floats, task: Task, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Shrink the odds of an error by a factor that is unknown, and common to all the encoders.

    So the order stays, and so does each one's chance of being the best. Only skill beyond guessing
    grows: a useless encoder is no better on easy rows.
    """
    least = 1 / (1 + len(task.held_out) / _LABELS_TO_HALVE)

    def raised(accuracies: Floats, factor: Floats | float) -> Floats:
        skill = skill_of(accuracies, task)
        gain = skill / (skill + (1 - skill) * factor) - skill
        return accuracies + (1 - 1 / task.n_classes) * gain

    # The factor may be 1, so the interval keeps its low end.
    high = raised(draws, random.uniform(least, 1, (len(draws), 1)))
    return raised(scores, (least + 1) / 2), np.where(draws < scores, draws, high)


def skill_of(accuracies: Floats, task: Task) -> Floats:
    """From 0 for a guess, to 1."""
    return ((accuracies * task.n_classes - 1) / (task.n_classes - 1)).clip(0, 1)
