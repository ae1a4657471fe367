"""From scores to chances of being right, learned from the labelled rows, each left out in turn.

A temperature turns scores into probabilities. A Bayesian logistic regression then corrects the odds
of the likeliest class, and says how sure they are. Both condition on the score, so labelled rows
that were picked for being hard or typical mislead them far less than they would a count of hits.
"""

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from .._base.types import Codes, Floats, Matrix

# Set so that stated chances and intervals come true on cifar10, banking77, sentiment and offensive.
_SCALE, _SCALE_SPREAD = 6.0, 0.5  # the log-normal prior of the factor from scores to logits
_PRIOR_MEAN, _PRIOR_SPREAD = np.array([-0.1, 0.85]), np.array([0.7, 0.2])  # of the odds' line
_ROW_WORTH = 0.5  # of an independent test row: the held-out rows train each other's predictions
_LEAST_DOUBT = 0.25  # in log odds: no line fits exactly
_UNSEEN_ODDS = 4.0  # the log odds lost, over the share of rows whose class has no label
_CAUTION = 1.5  # standard deviations by which the odds of a safe row are lowered
_SUREST = 1e-3
_SCALES = _SCALE * np.exp(np.linspace(-2.5, 1.5, 33))
_NEWTON_STEPS = 25


class Calibration:
    def __init__(self, scores: Floats, codes: Codes, class_sizes: Matrix) -> None:
        # A row that is alone in its class cannot be predicted without itself. The share of such
        # rows estimates that of unseen classes if labels are random (Good 1953), and overstates it
        # if they were picked to be diverse. So anything up to it is possible.
        alone = class_sizes[codes] < 2
        unseen = _UNSEEN_ODDS * alone.sum() / (len(codes) + _UNSEEN_ODDS)
        scores, codes = scores[~alone], codes[~alone]
        fits = [log_softmax(s * scores, axis=1)[np.arange(len(codes)), codes] for s in _SCALES]
        prior = -np.square(np.log(_SCALES / _SCALE) / _SCALE_SPREAD) / 2
        chances = softmax(_ROW_WORTH * np.maximum(fits, np.log(_SUREST)).sum(axis=1) + prior)
        self._scale = float(np.exp(chances @ np.log(_SCALES)))
        hits = scores.argmax(axis=1) == codes
        self._line, self._covariance = _logistic_line(self.raw_odds(scores), hits)
        self._line[0] -= unseen / 2
        self._covariance[0, 0] += _LEAST_DOUBT**2 + unseen**2 / 12

    def raw_odds(self, scores: Matrix) -> Floats:
        """The log odds of each row's likeliest class, by temperature alone."""
        top = softmax(self._scale * scores.astype(np.float64), axis=1).max(axis=1)
        return logit(top.clip(_SUREST, 1 - _SUREST))

    def probabilities(self, scores: Matrix) -> Floats:
        """(rows, classes), in the order of the scores."""
        odds, doubt = self._corrected(self.raw_odds(scores))
        raw, even = softmax(self._scale * scores.astype(np.float64), axis=1), 1 / scores.shape[1]
        top = raw.max(axis=1, keepdims=True)
        wanted = expit(odds / np.sqrt(1 + np.pi / 8 * doubt**2))[:, None]  # MacKay's approximation
        # Reach that by a blend with certainty, or else with ignorance.
        surer = ((wanted - top) / (1 - top + 1e-12)).clip(0, 1) * (top > even + 1e-9)
        vaguer = ((top - wanted) / (top - even + 1e-12)).clip(0, 1 - _SUREST)
        certain = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        return (1 - surer - vaguer) * raw + surer * certain + vaguer * even

    def cautious_chances(self, raw_odds: Floats) -> Floats:
        odds, doubt = self._corrected(raw_odds)
        return expit(odds - _CAUTION * doubt)

    def accuracies(self, raw_odds: Floats, draws: int, random: np.random.Generator) -> Floats:
        """Plausible shares of these rows that are right."""
        lines = random.multivariate_normal(self._line, self._covariance, draws, method="cholesky")
        typical = np.quantile(raw_odds, (np.arange(256) + 0.5) / 256)
        means = expit(lines[:, :1] + lines[:, 1:] * typical).mean(axis=1)
        return random.binomial(len(raw_odds), means) / len(raw_odds)

    def _corrected(self, raw_odds: Floats) -> tuple[Floats, Floats]:
        design = np.column_stack([np.ones(len(raw_odds)), raw_odds])
        return design @ self._line, np.sqrt(((design @ self._covariance) * design).sum(axis=1))


def _logistic_line(odds: Floats, hits: Matrix) -> tuple[Floats, Floats]:
    """The posterior mode of the intercept and slope, and Laplace's covariance."""
    design, line = np.column_stack([np.ones(len(odds)), odds]), _PRIOR_MEAN.copy()
    precision = np.diag(_PRIOR_SPREAD**-2)
    for _ in range(_NEWTON_STEPS):
        chances = expit(design @ line)
        slope = _ROW_WORTH * design.T @ (hits - chances) - precision @ (line - _PRIOR_MEAN)
        curvature = _ROW_WORTH * (design.T * (chances * (1 - chances))) @ design + precision
        step = np.linalg.solve(curvature, slope)
        line += step / max(1, 2 * np.abs(step).max())  # a full step can overshoot
    return line, np.linalg.inv(curvature)
