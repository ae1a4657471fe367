"""A share of pairs, estimated from independent groups of rows.

Pairs that have a row in common are not independent, but whole groups are, so the variance comes
from the spread between groups. That spread says nothing of a kind of row that was never drawn,
such as one of a rare class. Clopper and Pearson's interval allows for the unseen by adding one
trial at each end; here each end adds one row with all its pairs.
"""

import numpy as np
from scipy.special import betaincinv, stdtrit

from .._base.intervals import normal_reach
from .._base.types import Floats
from .._counting import Counts, ratio


class Share:
    """Hits among trials, at each radius."""

    def __init__(self, n_radii: int) -> None:
        self._groups = 0
        self._sums = np.zeros((2, n_radii))
        self._products = np.zeros((2, 2, n_radii))
        self._busiest = np.zeros(n_radii)
        self._is_census = False

    def add(self, hits: Counts, trials: Counts | int, busiest: Counts | int) -> None:
        """Add a group, in which no row took part in more than `busiest` trials."""
        both = np.array([hits, trials - hits], np.float64)
        self._groups += 1
        self._sums += both
        self._products += both[:, None] * both
        self._busiest = np.maximum(self._busiest, busiest)

    def settle(self, hits: Counts, trials: Counts | int) -> None:
        """Replace the sample by the counts of all the rows."""
        self._sums, self._is_census = np.array([hits, trials - hits], np.float64), True

    @property
    def trials(self) -> Floats:
        return self._sums.sum(axis=0)

    @property
    def estimate(self) -> Floats:
        return ratio(self._sums[0], self.trials)

    def interval(self, confidence: float) -> Floats:
        """(2, R) lower and upper limits; 0 and 1 where there was no trial."""
        share = self.estimate
        if self._is_census:
            return np.array([share, share])
        tail, trials = (1 - confidence) / 2, self.trials
        row = ratio(self._busiest, trials)
        # The variance of a ratio, widened as Student's t would, in units of a binomial's.
        weights = np.array([1 - share, -share])
        squares = np.einsum("ar,abr,br->r", weights, self._products, weights)
        freedom = self._groups - 1
        widening = self._groups / freedom * (stdtrit(freedom, tail) / normal_reach(confidence)) ** 2
        lump = ratio(widening * squares, trials**2 * share * (1 - share))
        lump = np.where(self._sums.all(axis=0), np.maximum(lump, ratio(1, trials)), row)
        low = 1 - _upper_limit(1 - share, lump, row, tail)
        high = _upper_limit(share, lump, row, tail)
        return np.array([np.where(share > 0, low, 0), np.where(share < 1, high, 1)])

    def margin(self, confidence: float) -> Floats:
        """How far the farther limit lies from the estimate."""
        return np.abs(self.interval(confidence) - self.estimate).max(axis=0)


def _upper_limit(share: Floats, lump: Floats, row: Floats, tail: float) -> Floats:
    """Of a share with variance `lump * share * (1 - share)`, after one more `row` of hits.

    From the beta distribution with that mean and variance. Where `lump` and `row` are both one
    over the number of trials, it is the limit of Clopper and Pearson.
    """
    hits, misses = share + row, 1 - share
    variance = misses**2 * (share * lump + row**2) + hits**2 * misses * lump
    scale = ratio(hits * misses * (1 + row), variance)
    return betaincinv(hits * scale, misses * scale, 1 - tail)
