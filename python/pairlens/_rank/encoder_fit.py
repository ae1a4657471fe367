"""What one encoder says of a task: its probe's predictions, and its guesses at the pool."""

from typing import NamedTuple

import numpy as np

from .._base.types import Codes, Floats, Matrix, Singles
from .._stats.centers import CenterSimilarities
from .._stats.parallel import raise_if_cancelled
from .._stats.probe import MOST_CLASSES_TO_FIT, Probes
from .._stats.scaling import Scaler
from .self_training import Smoother, self_train
from .task import Task

_BATCH_VALUES = 2**21
_Found = tuple[Codes, Floats, Codes, Floats, Floats]  # the first fields of an EncoderFit


class EncoderFit(NamedTuple):
    """Probe 0 has every label, and probe f lacks fold f."""

    predictions: Codes  # (rows,), for a labelled row by the probe that lacks it
    margins: Floats  # (labeled,) likewise: the score of the label less the best other
    guesses: Codes  # (probes, starts, rows)
    log_weights: Floats  # (probes, starts)
    separations: Floats  # (probes, starts): the share of the variance between the guessed classes
    components: Singles  # (rows, leading principal components), with a mean squared length of 1
    degrees_of_freedom: float  # of the regression behind the guesses
    is_standardized: bool


def fit_encoder(matrix: Matrix, task: Task) -> EncoderFit:
    rows = matrix[task.rows]
    scaler = Scaler(rows, task.metric, task.codes)
    points, is_large = scaler.apply(rows), task.n_classes > MOST_CLASSES_TO_FIT
    smoother = Smoother(points, 2 if is_large else task.n_classes, task.seed)
    found = _by_nearest_center(points, task) if is_large else _by_probes(points, smoother, task)
    return EncoderFit(
        *found, smoother.components, smoother.degrees_of_freedom, scaler.is_standardizing
    )


def _by_probes(points: Singles, smoother: Smoother, task: Task) -> _Found:
    codes, folds = task.codes[: task.n_labeled], task.folds[: task.n_labeled]
    probes, numbers = Probes(points, codes), np.arange(folds.max() + 1)
    trained = (folds != numbers[:, None]) | (folds == 0)

    predictions, margins = np.empty(len(points), np.int32), np.empty(len(codes))
    guesses = np.empty((len(numbers), 2, len(points)), np.int32)
    log_weights, separations = np.empty((2, len(numbers), 2))
    step = max(1, _BATCH_VALUES // (task.n_classes * max(points.shape)))
    for batch in np.split(numbers, numbers[step::step]):
        logits = probes.logits(trained[batch])
        # The second start assumes that the classes are about equally common in the pool.
        for start, first in enumerate((logits, logits - logits.mean(axis=2, keepdims=True))):
            found = self_train(smoother, first, codes, trained[batch])
            guesses[batch, start], log_weights[batch, start], separations[batch, start] = found
        for number, scores in zip(batch, logits, strict=True):
            predictions[task.folds == number] = scores.argmax(axis=0)[task.folds == number]
            rows = np.flatnonzero(folds == number)
            margins[rows] = _margins(scores[:, rows].T, codes[rows])
    return predictions, margins, guesses, log_weights, separations


def _by_nearest_center(points: Singles, task: Task) -> _Found:
    """One guess, the predictions themselves, in which each labelled row is already left out."""
    predictions, margins = np.empty(len(points), np.int32), np.empty(task.n_labeled)
    for rows, scores in CenterSimilarities(points, task.codes).blocks():
        raise_if_cancelled()
        predictions[rows] = scores.argmax(axis=1)
        labeled = rows[rows < task.n_labeled]
        margins[labeled] = _margins(scores[: len(labeled)], task.codes[labeled])
    return predictions, margins, predictions[None, None], np.zeros((1, 1)), np.zeros((1, 1))


def _margins(scores: Singles, codes: Codes) -> Singles:
    """Overwrites the (rows, classes) scores."""
    own = np.arange(len(codes)), codes
    of_label = scores[own]
    scores[own] = -np.inf
    return of_label - scores.max(axis=1)
