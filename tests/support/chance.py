"""Checks of statistical claims. Each fails a true claim in at most 1 run of 1,000."""

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-3


def assert_holds(outcomes, level, most=1):
    """These independent trials come true with a chance from `level` to `most`.

    A trial may be a share, of outcomes that depend on each other. That varies less than one does.
    """
    outcomes = np.asarray(outcomes, float)
    n, hits, tails = len(outcomes), outcomes.sum(axis=0), 1 + (most < 1)
    chance = FALSE_ALARM / tails / np.size(hits)
    assert np.all(hits >= stats.binom.ppf(chance, n, level)), hits / n
    assert np.all(hits <= stats.binom.isf(chance, n, most)), hits / n


def assert_mean(values, low=-np.inf, high=np.inf):
    """The expectation of these independent values lies from `low` to `high`, by Student's t."""
    values = np.asarray(values, float)
    reach = stats.t.isf(FALSE_ALARM / 2, len(values) - 1) * stats.sem(values)
    assert low - reach <= values.mean() <= high + reach, (values.mean(), reach)
