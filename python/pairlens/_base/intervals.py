"""Intervals: normal, from draws, and Wilson's. Counts show them too, so they lie this low."""

from statistics import NormalDist
from typing import Any

import numpy as np

from .types import Floats


def normal_reach(confidence: float) -> float:
    """The standard errors on each side of an estimate that make an interval."""
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def central_interval(draws: Floats, confidence: float) -> Floats:
    """The lower and upper ends that leave out equal tails along the first axis."""
    return np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)


def share_interval(share: Any, error: Any, pairs: Any, rows: Any, confidence: float) -> Floats:
    """Wilson's interval, for as many independent trials as would give this standard error.

    `share` is taken over `pairs` pairs, among `rows` rows. Where the jackknife sees no spread, as
    at a share of 0 or 1, only pairs without a common row count as independent.
    """
    z = normal_reach(confidence)
    spread = np.asarray(share * (1 - share))
    with np.errstate(divide="ignore", invalid="ignore"):
        trials = np.where((error > 0) & (spread > 0), spread / np.square(error), rows / 2)
        pull = z * z / np.minimum(trials, pairs)
        middle = (share + pull / 2) / (1 + pull)
        half = np.sqrt(pull * (spread + pull / 4)) / (1 + pull)
    return np.array([np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)])
