"""The encoders' guesses, merged into one vote on every row's class."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from .._base.types import Codes, Floats, Indices
from .opinions import Opinion
from .task import Task

# A row's shares of the vote are raised to this power. Guesses err apart, so a split vote is right
# more often than its shares say. Set with the constants of worlds.py.
_SHARPNESS = 4
_COPY_POWER = 8  # of the likeness of two encoders: leaves relatives out, and keeps near-copies


class Vote:
    """On a labelled row, only the guesses that lacked its label vote."""

    def __init__(self, opinions: Sequence[Opinion], task: Task) -> None:
        self._guesses = np.array([opinion.guesses for opinion in opinions])
        log_weights = np.array([opinion.log_weights for opinion in opinions])
        log_weights -= np.log(_copies(opinions))[:, None, None]
        self._weights, self._pool = softmax(log_weights), slice(task.n_labeled, None)
        self.encoder_weights = self._weights.sum(axis=(1, 2))
        self.separation = float(np.vdot(self._weights, [each.separations for each in opinions]))

        ballots = [(np.arange(task.n_labeled, len(task.rows)), slice(None))]
        for fold in range(1, task.folds.max() + 1):
            probe = min(fold, log_weights.shape[1] - 1)
            ballots.append((np.flatnonzero(task.folds == fold), slice(probe, probe + 1)))
        self.shares = csr_array((len(task.rows), task.n_classes))
        for rows, probes in ballots:
            weights = softmax(log_weights[:, probes])[..., None]
            cast = np.broadcast_arrays(weights, rows, self._guesses[:, probes][..., rows])
            values, *cells = (part.ravel() for part in cast)
            self.shares += csr_array((values, tuple(cells)), self.shares.shape)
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


def _copies(opinions: Sequence[Opinion]) -> Floats:
    """How many of the encoders are near-copies of each, itself included. Copies share one vote."""
    overlap = np.empty((len(opinions), len(opinions)))
    for i, j in combinations_with_replacement(range(len(opinions)), 2):
        overlap[i, j] = overlap[j, i] = ((opinions[i].subspace.T @ opinions[j].subspace) ** 2).sum()
    lengths = np.sqrt(overlap.diagonal()) + 1e-12
    cosines = overlap / np.outer(lengths, lengths)  # between the hat matrices
    return np.maximum((cosines**_COPY_POWER).sum(axis=1), 1)
