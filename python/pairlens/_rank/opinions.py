"""What one encoder says of a task: its probe's predictions, and its guesses at the pool."""

from typing import NamedTuple

import numpy as np

from .._base.types import Codes, Floats, Matrix, Singles
from .._stats.centers import CenterSimilarities
from .._stats.probe import MOST_CLASSES_TO_FIT, Probes, standardized
from .guesses import Smoother, self_train
from .task import Task

_BATCH_VALUES = 2**21


class Opinion(NamedTuple):
    """Probe 0 has every label, and probe f lacks fold f."""

    predictions: Codes  # (rows,), for a labelled row by the probe that lacks it
    margins: Floats  # (labeled,) likewise: the score of the label less the best other
    guesses: Codes  # (probes, starts, rows)
    log_weights: Floats  # (probes, starts)
    separations: Floats  # (probes, starts): the share of the variance between the guessed classes
    components: Singles  # (rows, leading principal components), with a mean squared length of 1
    subspace: Singles  # the same, each weighted as the guesses weigh it


def form_opinion(matrix: Matrix, task: Task) -> Opinion:
    points = standardized(matrix[task.rows], task.metric)
    if task.n_classes > MOST_CLASSES_TO_FIT:
        return _by_nearest_center(points, task)
    codes, folds = task.codes[: task.n_labeled], task.folds[: task.n_labeled]
    probes, smoother = Probes(points, codes), Smoother(points, task.n_classes, task.seed)
    numbers = np.arange(folds.max() + 1)
    trained = (folds != numbers[:, None]) | (folds == 0)

    predictions, margins = np.empty(len(points), np.int32), np.empty(len(codes))
    guesses = np.empty((len(numbers), 2, len(points)), np.int32)
    log_weights, separations = np.empty((2, len(numbers), 2))
    step = max(1, _BATCH_VALUES // (task.n_classes * max(points.shape)))
    for batch in np.split(numbers, numbers[step::step]):
        logits = probes.logits(trained[batch], task.end_if_stopped)
        # The second start assumes that the classes are about equally common in the pool.
        for start, first in enumerate((logits, logits - logits.mean(axis=2, keepdims=True))):
            found = self_train(smoother, first, codes, trained[batch])
            guesses[batch, start], log_weights[batch, start], separations[batch, start] = found
        for number, scores in zip(batch, logits, strict=True):
            predictions[task.folds == number] = scores.argmax(axis=0)[task.folds == number]
            rows = np.flatnonzero(folds == number)
            margins[rows] = _margins(scores[:, rows].T, codes[rows])
    return Opinion(predictions, margins, guesses, log_weights, separations, *smoother.leading())


def _by_nearest_center(points: Singles, task: Task) -> Opinion:
    """One guess, the predictions themselves, in which each labelled row is already left out."""
    predictions, margins = np.empty(len(points), np.int32), np.empty(task.n_labeled)
    for rows, scores in CenterSimilarities(points, task.codes).blocks():
        task.end_if_stopped()
        predictions[rows] = scores.argmax(axis=1)
        labeled = rows[rows < task.n_labeled]
        margins[labeled] = _margins(scores[: len(labeled)], task.codes[labeled])
    leading, alike = Smoother(points, 2, task.seed).leading(), np.zeros((1, 1))
    return Opinion(predictions, margins, predictions[None, None], alike, alike, *leading)


def _margins(scores: Singles, codes: Codes) -> Singles:
    """Overwrites the (rows, classes) scores."""
    own = np.arange(len(codes)), codes
    of_label = scores[own]
    scores[own] = -np.inf
    return of_label - scores.max(axis=1)
