"""From scores to chances of being right, learned from the labelled rows, each left out in turn.

A temperature turns scores into probabilities. A Bayesian logistic regression then corrects the odds
of the likeliest class, and says how sure they are. Both condition on the score, so labelled rows
that were picked for being hard mislead them far less than they would a count of hits.
"""

import numpy as np
from scipy.special import expit, log_softmax, logsumexp, softmax

from .._base.types import Codes, Floats, Matrix

# These were set so that stated chances and intervals come true in 900 trials with random labels, on
# cifar10, banking77, sentiment, offensive, parts of them, digits and Gaussian classes.
# The prior of the line from a row's log odds by temperature, less `_PIVOT`, to its true log odds:
_LINE, _LINE_SPREAD, _PIVOT = np.array([0.55, 0.8]), np.array([0.75, 0.22]), 1.0
_LIFT = 0.1  # the log odds by which held-out rows fare worse than others of the same score
_ROW_WORTH = 0.5  # of an independent test row: held-out rows train each other's predictions
_LEAST_DOUBT = 0.2  # in log odds: no line fits exactly
_SCALE, _SCALE_SPREAD = 6.0, 0.5  # the log-normal prior of the factor from scores to logits
_UNSEEN_ODDS = 4.0  # the log odds lost, over the share of rows whose class has no label
_SUREST = 1e-3  # no held-out row counts as surer
_SCALES = _SCALE * np.exp(np.linspace(-2.5, 1.5, 33))
_NEWTON_STEPS = 25


class Calibration:
    def __init__(self, scores: Floats, codes: Codes, class_sizes: Matrix) -> None:
        """`scores` are those of the held-out rows."""
        # A row that is alone in its class cannot be predicted without itself. The share of such
        # rows estimates that of unseen classes if labels are random (Good 1953), and overstates it
        # if they were picked to be diverse. So anything up to it is possible.
        alone = class_sizes[codes] < 2
        unseen = _UNSEEN_ODDS * alone.sum() / (len(codes) + _UNSEEN_ODDS)
        scores, codes = scores[~alone], codes[~alone]
        self._scale = _likely_scale(scores, codes)
        odds = self.raw_odds(scores).clip(np.log(_SUREST), -np.log(_SUREST))
        self._line, self._covariance = logistic_line(
            odds, scores.argmax(axis=1) == codes, _ROW_WORTH
        )
        self._line[0] += _LIFT - unseen / 2
        self._covariance[0, 0] += _LEAST_DOUBT**2 + unseen**2 / 12

    def raw_odds(self, scores: Matrix) -> Floats:
        """The log odds of each row's likeliest class, by temperature alone."""
        logits = np.partition(self._scale * scores.astype(np.float64), -1, axis=1)
        return logits[:, -1] - logsumexp(logits[:, :-1], axis=1)

    def probabilities(self, scores: Matrix) -> Floats:
        """(rows, classes), in the order of the scores."""
        design = line_design(self.raw_odds(scores))
        doubt = ((design @ self._covariance) * design).sum(axis=1)
        wanted = expit(design @ self._line / np.sqrt(1 + np.pi / 8 * doubt))[:, None]  # By MacKay.
        raw, even = softmax(self._scale * scores.astype(np.float64), axis=1), 1 / scores.shape[1]
        top = raw.max(axis=1, keepdims=True)
        # Reach that by a blend with certainty, or else with ignorance.
        surer = ((wanted - top) / (1 - top + 1e-12)).clip(0, 1) * (top > even + 1e-9)
        vaguer = ((top - wanted) / (top - even + 1e-12)).clip(0, 1 - _SUREST)
        certain = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        return (1 - surer - vaguer) * raw + surer * certain + vaguer * even

    def accuracies(self, raw_odds: Floats, draws: int, random: np.random.Generator) -> Floats:
        """Plausible shares of these rows that are right."""
        lines = random.multivariate_normal(self._line, self._covariance, draws, method="cholesky")
        typical = np.quantile(raw_odds, (np.arange(256) + 0.5) / 256)
        means = expit(lines @ line_design(typical).T).mean(axis=1)
        return random.binomial(len(raw_odds), means) / len(raw_odds)


def _likely_scale(scores: Floats, codes: Codes) -> float:
    fits = [log_softmax(s * scores, axis=1)[np.arange(len(codes)), codes] for s in _SCALES]
    fit = _ROW_WORTH * np.maximum(fits, np.log(_SUREST)).sum(axis=1)
    chances = softmax(fit - np.square(np.log(_SCALES / _SCALE) / _SCALE_SPREAD) / 2)
    return float(np.exp(chances @ np.log(_SCALES)))


def line_design(odds: Floats) -> Floats:
    return np.column_stack([np.ones(len(odds)), odds - _PIVOT])


def logistic_line(odds: Floats, hits: Matrix, row_worth: float) -> tuple[Floats, Floats]:
    """The posterior mode of the level and slope, and Laplace's covariance."""
    design, line, precision = line_design(odds), _LINE.copy(), np.diag(_LINE_SPREAD**-2)
    for _ in range(_NEWTON_STEPS):
        chances = expit(design @ line)
        slope = row_worth * design.T @ (hits - chances) - precision @ (line - _LINE)
        curvature = row_worth * (design.T * (chances * (1 - chances))) @ design + precision
        step = np.linalg.solve(curvature, slope)
        line += step / max(1, 2 * np.abs(step).max())  # a full step can overshoot
    return line, np.linalg.inv(curvature)
