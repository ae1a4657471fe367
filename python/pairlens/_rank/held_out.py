"""What the held-out labels alone say of each probe."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from .._base.types import Codes, Floats, Mask
from .encoder_fit import EncoderFit
from .task import Task

# Both were set so that stated probabilities come true in the selection study.
ROW_WORTH = 0.5  # of an independent test row: the folds share their training rows
_PRIOR_ROWS = 3  # of coin tosses, so that a few hits in a row prove no accuracy of 100%


class HeldOut:
    """Each matrix is between the encoders, but for `recalls`."""

    def __init__(self, fits: Sequence[EncoderFit], predictions: Codes, task: Task) -> None:
        rows, labels, m = task.held_out, task.codes[task.held_out], len(task.held_out)
        margins = np.array([fit.margins[rows] for fit in fits])
        hits = _smoothed_hits(predictions[:, rows] == labels, margins)
        mean = hits.sum(axis=1, keepdims=True) / max(m, 1)
        sums = np.array([np.bincount(labels, each, task.n_classes) for each in hits])
        self.recalls = np.where(task.class_sizes > 1, sums / task.class_sizes, mean)
        self.test_rows = ROW_WORTH * m
        judged, chance = predictions[:, task.n_labeled if task.n_pool else 0 :], 1 / task.n_classes
        self.agreement = np.array([(judged == each).mean(axis=1) for each in judged])
        # Brennan and Prediger's: also the correlation of the hits on a row with a random label.
        self.kappa = (self.agreement - chance) / (1 - chance)
        spread = (hits - mean) @ (hits - mean).T
        self.row_covariance = (_PRIOR_ROWS * self.kappa / 4 + spread) / (_PRIOR_ROWS + m)
        alike = np.array([np.isclose(margins, each).all(axis=1) for each in margins])
        self.are_equal = 1.0 * (alike & (self.agreement == 1))


def _smoothed_hits(hits: Mask, margins: Floats) -> Floats:
    """Whether each margin is positive, smoothed by a kernel that keeps their mean and variance.

    A count of hits among ten rows ties most encoders, and their margins tell them apart. The
    bandwidth is the normal reference rule for a distribution function.
    """
    if not margins.size:
        return margins
    bandwidth = min(1, (4 / margins.shape[1]) ** (1 / 3))
    low, high = np.quantile(margins, [0.25, 0.75], axis=1, keepdims=True)
    usual = margins.clip(low - 3 * (high - low), high + 3 * (high - low))
    mean, spread = usual.mean(axis=1, keepdims=True), usual.std(axis=1, keepdims=True)
    shrunk = mean + np.sqrt(1 - bandwidth**2) * (margins - mean)
    # The margins of a constant encoder are ties, which only `hits` knows how the probe broke.
    return np.where(spread > 1e-4, ndtr(shrunk / (bandwidth * spread + 1e-12)), hits)
