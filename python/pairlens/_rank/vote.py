"""The encoders' guesses, merged into one vote on every row's class."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from .._base.types import Codes, Floats, Indices, Matrix
from .opinions import Opinion
from .task import Task

# A row's shares of the vote are raised to this power. Guesses err apart, so a split vote is right
# more often than its shares say. Set with the constants of worlds.py.
_SHARPNESS = 4
_COPY_POWER = 8  # of the likeness of two encoders: leaves relatives out, and keeps near-copies
# Encoders share their errors past this likeness beyond chance. Nine in ten pairs of real encoders
# have more, and encoders with independent noise have 0.
_RELATED = 0.1
# In fewer directions than this any split looks clean, so the signs of a good guess count for less.
WIDE = 16


class Vote:
    """On a labelled row, only the guesses that lacked its label vote."""

    def __init__(self, opinions: Sequence[Opinion], task: Task) -> None:
        self._guesses = np.array([opinion.guesses for opinion in opinions])
        log_weights = np.array([opinion.log_weights for opinion in opinions])
        freedoms = np.array([np.square(each.subspace).sum() for each in opinions])
        cosines, excess = _likeness(opinions, freedoms, task)
        log_weights *= np.clip(freedoms.max() / WIDE, 1 / WIDE, 1)
        # Near-copies of an encoder share one vote.
        log_weights -= np.log(np.maximum((cosines**_COPY_POWER).sum(axis=1), 1))[:, None, None]
        self._weights, self._pool = softmax(log_weights), slice(task.n_labeled, None)
        self.encoder_weights = self._weights.sum(axis=(1, 2))
        related = np.maximum(cosines**_COPY_POWER, (excess / _RELATED).clip(0, 1))
        self.independence = (1 - related @ self.encoder_weights).clip(0, 1)  # of its errors
        self.freedom = float(freedoms @ self.encoder_weights)  # the directions behind the vote
        self.separation = float(np.vdot(self._weights, [each.separations for each in opinions]))

        cast = [_ballots(self._guesses, log_weights, np.arange(task.n_labeled, len(task.rows)))]
        for fold in range(1, task.folds.max() + 1):
            probe = [min(fold, log_weights.shape[1] - 1)]
            rows = np.flatnonzero(task.folds == fold)
            cast.append(_ballots(self._guesses[:, probe], log_weights[:, probe], rows))
        weights, rows, codes = map(np.concatenate, zip(*cast, strict=True))
        self.shares = csr_array((weights, (rows, codes)), (len(task.rows), task.n_classes))
        self.shares.data **= _SHARPNESS
        self.shares.data /= np.repeat(self.shares.sum(axis=1), np.diff(self.shares.indptr))

    def support(self, rows: Indices, codes: Codes) -> Floats:
        """Each row's share of the vote for its code."""
        return np.asarray(self.shares[rows, codes]).ravel() if len(rows) else np.empty(0)

    def dissent(self, predictions: Codes) -> Floats:
        """The covariance of the encoders' accuracies, if one guess, drawn by weight, were true."""
        weights = self._weights.ravel()
        truths = self._guesses.reshape(len(weights), -1)[:, self._pool]
        accuracies = np.array([(truths == each[self._pool]).mean(axis=1) for each in predictions])
        accuracies -= (accuracies @ weights)[:, None]
        return accuracies * weights @ accuracies.T


def _ballots(guesses: Codes, log_weights: Floats, rows: Indices) -> list[Matrix]:
    """The weight, row and class of each guess at each of these rows, row by row."""
    codes = guesses.reshape(log_weights.size, -1)[:, rows].T
    parts = np.broadcast_arrays(softmax(log_weights).ravel(), rows[:, None], codes)
    return [part.ravel() for part in parts]


def _likeness(opinions: Sequence[Opinion], freedoms: Floats, task: Task) -> tuple[Floats, Floats]:
    """The cosines between the encoders' hat matrices; and their excess over chance and classes."""
    overlap = np.empty((len(opinions), len(opinions)))
    for i, j in combinations_with_replacement(range(len(opinions)), 2):
        overlap[i, j] = overlap[j, i] = ((opinions[i].subspace.T @ opinions[j].subspace) ** 2).sum()
    lengths = np.sqrt(overlap.diagonal()) + 1e-12
    expected = np.outer(freedoms, freedoms) / len(task.rows) + (task.n_classes - 1) / 2
    return overlap / np.outer(lengths, lengths), (overlap - expected) / np.outer(lengths, lengths)
