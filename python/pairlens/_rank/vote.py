"""The encoders' guesses, merged into one vote on every row's class."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from .._base.types import Codes, Floats, Indices, Matrix
from .._stats.components import leading_directions
from .encoder_fit import EncoderFit
from .task import Task

# A row's shares of the vote are raised to this power. Guesses err apart, so a split vote is right
# more often than its shares say. Set with the constants of posterior.py.
_SHARPNESS = 4
_ALIKE = 0.5, 0.85  # the kappas of unrelated probes, and of near-copies, which share a vote
_WIDE = 16  # in fewer directions any split looks clean, so a guess's weight says less


class Vote:
    """On a labelled row, only the guesses that lacked its label vote."""

    def __init__(self, fits: Sequence[EncoderFit], kappa: Floats, task: Task) -> None:
        """`kappa` is the probes' agreement with each other beyond chance."""
        guesses = np.array([fit.guesses for fit in fits])
        log_weights = np.array([fit.log_weights for fit in fits])
        log_weights *= np.clip(max(fit.degrees_of_freedom for fit in fits) / _WIDE, 1 / _WIDE, 1)
        self.likeness = np.interp(kappa, _ALIKE, (0, 1)) ** 2
        self.is_constant = np.array([not fit.degrees_of_freedom for fit in fits])
        log_weights -= np.log(self.likeness.sum(axis=1))[:, None, None]
        weights = softmax(log_weights)
        self.encoder_weights = weights.sum(axis=(1, 2))
        self._weights = weights.ravel()
        self._guesses = guesses.reshape(weights.size, -1)[:, task.n_labeled :]
        self.separation = float(np.vdot(weights, [fit.separations for fit in fits]))
        # Every encoder's components side by side, each by its weight.
        scales = np.sqrt(self.encoder_weights).astype(np.float32)
        self.points = np.hstack([s * fit.components for s, fit in zip(scales, fits, strict=True)])

        cast = [_ballots(guesses, log_weights, np.arange(task.n_labeled, len(task.rows)))]
        for fold in range(1, task.folds.max() + 1):
            probe, rows = [min(fold, log_weights.shape[1] - 1)], np.flatnonzero(task.folds == fold)
            cast.append(_ballots(guesses[:, probe], log_weights[:, probe], rows))
        weights, rows, codes = map(np.concatenate, zip(*cast, strict=True))
        self.shares = csr_array((weights, (rows, codes)), (len(task.rows), task.n_classes))
        self.shares.data **= _SHARPNESS
        self.shares.data /= np.repeat(self.shares.sum(axis=1), np.diff(self.shares.indptr))

        pool, voted = self.points[task.n_labeled :], self.shares[task.n_labeled :]
        sizes = voted.sum(axis=0) + 1e-9
        centers = voted.T @ pool / sizes[:, None]
        between = np.square(centers).sum(axis=1) @ sizes + 1e-20
        self.between_share = float(between / (np.square(pool).sum(dtype=float) + 1e-10))
        # The largest scatter within the voted classes, over the usual one between them.
        _, within = leading_directions(pool - (voted @ centers).astype(np.float32), 8, task.seed)
        self.split = float(within[-1] * (task.n_classes - 1) / between)

    def support(self, rows: Indices, codes: Codes) -> Floats:
        """Each row's share of the vote for its code."""
        return np.asarray(self.shares[rows, codes]).ravel() if len(rows) else np.empty(0)

    def dissent(self, of_pool: Codes) -> Floats:
        """The covariance of these predictions' accuracies if a guess, drawn by weight, is true."""
        accuracies = np.array([(self._guesses == each).mean(axis=1) for each in of_pool])
        accuracies -= (accuracies @ self._weights)[:, None]
        return accuracies * self._weights @ accuracies.T


def _ballots(guesses: Codes, log_weights: Floats, rows: Indices) -> list[Matrix]:
    """The weight, row and class of each guess at each of these rows, row by row."""
    codes = guesses.reshape(log_weights.size, -1)[:, rows].T
    parts = np.broadcast_arrays(softmax(log_weights).ravel(), rows[:, None], codes)
    return [part.ravel() for part in parts]
