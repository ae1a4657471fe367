"""From plausible true scores to advice: who wins, who is as good, and what more labels would do."""

import numpy as np

from .._base.types import Floats
from .auto import Estimate, normal_draws
from .held_out import ROW_WORTH
from .parts import DECISIVE, ONE_POINT

_MORE_LABELS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
_FUTURES = 128  # outcomes of labelling, and as many truths for each
_LIKELY = 2 / 3  # of those outcomes


def chances_of_winning(draws: Floats) -> Floats:
    """From (..., draws, encoders). Those that differ only by rounding share a win."""
    top = draws.max(axis=-1, keepdims=True)
    winners = draws >= top - 1e-7 * np.abs(top)
    return (winners / winners.sum(axis=-1, keepdims=True)).mean(axis=-2)


def chances_near_best(draws: Floats) -> Floats:
    """That each accuracy is within a point of the highest. The differences are paired."""
    return (draws >= draws.max(axis=-1, keepdims=True) - ONE_POINT).mean(axis=-2)


def labels_to_decide(estimate: Estimate, available: int, random: np.random.Generator) -> int | None:
    """About how many more random labels would likely give a winner, or one within a point of it.

    The new labels are taken to test the probes as they are, with everything normal.
    """
    doubt = np.cov(estimate.contests.T)
    for count in (count for count in _MORE_LABELS if count <= available):
        seen = doubt + estimate.row_covariance / (ROW_WORTH * count)
        learned = doubt @ np.linalg.pinv(seen, hermitian=True) @ doubt
        futures = estimate.scores + normal_draws(learned, _FUTURES, random)[:, None]
        truths = futures + normal_draws(doubt - learned, _FUTURES, random)
        if np.mean(chances_near_best(truths).max(axis=1) >= DECISIVE) >= _LIKELY:
            return count
    return None
