"""Intervals for shares of pairs. Pairs that share a row are not independent."""

from statistics import NormalDist
from typing import Any

import numpy as np

from .._base.types import Floats
from .._counting import PairCounts
from ..bounds._checks import around_rows


def share_interval(share: Any, error: Any, pairs: Any, rows: Any, confidence: float) -> Floats:
    """Wilson's interval, for as many independent trials as would give this standard error.

    `share` is taken over `pairs` pairs, among `rows` rows. Where the jackknife sees no spread, as
    at a share of 0 or 1, only pairs without a common row count as independent.
    """
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    spread = np.asarray(share * (1 - share))
    with np.errstate(divide="ignore", invalid="ignore"):
        trials = np.where((error > 0) & (spread > 0), spread / np.square(error), rows / 2)
        pull = z * z / np.minimum(trials, pairs)
        middle = (share + pull / 2) / (1 + pull)
        half = np.sqrt(pull * (spread + pull / 4)) / (1 + pull)
    return np.array([np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)])


def alignment_interval(counts: PairCounts, confidence: float) -> Floats:
    same, different = around_rows(counts, "alignment_interval")
    rows = np.count_nonzero(np.logical_or(same, different), axis=0)
    pairs = counts.same + counts.different
    return share_interval(counts.alignment, counts.alignment_se, pairs, rows, confidence)


def congregation_interval(counts: PairCounts, confidence: float) -> Floats:
    # Pairs that are too rare to be seen are nearly independent, so none found is strong evidence.
    rows = np.where(counts.total == 0, np.inf, counts.n)
    error = counts.congregation_se
    return share_interval(counts.congregation, error, counts.n_pairs, rows, confidence)
