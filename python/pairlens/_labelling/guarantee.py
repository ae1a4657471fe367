"""What a uniform sample of answers proves about the rows that nobody read.

The rows are in an order that was fixed before the answers were seen, the surest first. Cuts are
tested in that order until one fails (Learn then Test, Angelopoulos et al. 2021), so all the tests
together risk no more than one. Each is exact for sampling without replacement.
"""

from bisect import bisect_left
from functools import lru_cache

import numpy as np
from scipy.special import gammaln, pdtr

from .._base.types import Floats, Integers, Mask

AUDIT_ROWS = 300  # by default: they give an accuracy to about five points either way
# The first test decides whether any row is freed. Too early, one mistake ends it; too late, the
# cut has passed the sure rows. So it lies at this share of the rows that the model expects to
# pass. Set on cifar10 and banking77, where anything from 0.3 to 0.5 does as well.
_FIRST_CUT = 0.5
_FORECAST_CUTS = 256


def surest_safe(
    chances: Floats,
    is_audited: Mask,
    is_wrong: Mask,
    precision: float,
    confidence: float,
    most: int | None = None,
) -> int:
    """How many of the first rows to accept: of those not audited, a share `precision` is right.

    `is_wrong` is known only where `is_audited`. `chances` only choose where the tests begin, and
    the last cut is at `most`.
    """
    n_rows, n_audited = len(chances), int(is_audited.sum())
    limits, allowed = _allowances(n_rows, n_audited, precision, confidence)
    chances, is_audited, allowed = chances[:most], is_audited[:most], allowed[:most]
    if not len(allowed) or allowed[-1] < 0:
        return 0
    start = _first_cut(chances, allowed, precision)
    seen = (is_wrong[:most] & is_audited).cumsum()
    stop = start + np.append(seen[start:] > allowed[start:], True).argmax()
    # A test that passes shows at most limit + allowed wrong rows, of which `seen` are known.
    unseen = (limits[allowed] + allowed - seen)[start:stop]
    if stop == len(seen):  # The tests go on at the last cut, with fewer and fewer wrong rows.
        unseen[-1] = limits[seen[-1]]
    found = _last(unseen <= (1 - precision) * (~is_audited).cumsum()[start:stop] + 1e-9)
    return int(start + found) if found else 0


def expected_safe(chances: Floats, n_audited: int, precision: float, confidence: float) -> int:
    """About how many unread rows an audit would free, if the `chances` are true."""
    share = n_audited / len(chances)
    allowed = _allowances(len(chances), n_audited, precision, confidence)[1]
    if allowed[-1] < 0:
        return 0
    start = _first_cut(chances, allowed, precision)
    cuts = np.linspace(start, len(chances) - 1, _FORECAST_CUTS).astype(int)
    # A cut is reached about as often as the hardest test before it is passed.
    reached = np.minimum.accumulate(pdtr(allowed[cuts], share * (1 - chances).cumsum()[cuts]))
    return int((1 - share) * reached @ np.diff(cuts + 1, prepend=0))


def fewest_to_audit(n_rows: int, precision: float, confidence: float) -> int | None:
    """With fewer, even an audit without a mistake proves nothing. None if no number will do."""
    for n_audited in range(1, n_rows):
        too_many = int((1 - precision) * (n_rows - n_audited) + 1e-9) + 1
        if _at_most(0, too_many, n_rows, n_audited) <= 1 - confidence:
            return n_audited
    return None


def accuracy_interval(
    n_wrong: int, n_audited: int, n_rows: int, confidence: float
) -> tuple[float, float]:
    """Of the share that is right among the rows that were not audited."""
    risk, rest = (1 - confidence) / 2, n_rows - n_audited
    wrong, right = (
        _most_unseen(k, n_rows, n_audited, risk) for k in (n_wrong, n_audited - n_wrong)
    )
    return 1 - wrong / rest, right / rest


def _first_cut(chances: Floats, allowed: Integers, precision: float) -> int:
    expected = _last(chances.cumsum() >= precision * np.arange(1, len(chances) + 1))
    return int(allowed.searchsorted(min(max(allowed[int(_FIRST_CUT * expected)], 1), allowed[-1])))


def _last(passes: Mask) -> int:
    """The length of the longest start that ends in a pass."""
    return int(np.flatnonzero(np.append(True, passes))[-1])


def _allowances(
    n_rows: int, n_audited: int, precision: float, confidence: float
) -> tuple[Integers, Integers]:
    """The limit on unseen wrong rows for each number seen; and for each cut, how many may be."""
    counts = range(int((1 - precision) * n_audited) + 1)
    limits = np.array([_most_unseen(k, n_rows, n_audited, 1 - confidence) for k in counts])
    room = (1 - precision) * (1 - n_audited / n_rows) * np.arange(1, n_rows + 1)
    return limits, limits.searchsorted(room + 1e-9, "right") - 1


@lru_cache(2**14)
def _most_unseen(seen: int, n_rows: int, n_audited: int, risk: float) -> int:
    """The most rows of a kind outside the audit, if it holds `seen`: any more are refuted."""

    def is_refuted(unseen: int) -> bool:
        return _at_most(seen, seen + unseen + 1, n_rows, n_audited) <= risk

    return bisect_left(range(n_rows - n_audited), True, key=is_refuted)


def _at_most(seen: int, n_of_kind: int, n_rows: int, n_audited: int) -> float:
    """The hypergeometric distribution function. SciPy's takes milliseconds on a large pool."""
    k = np.arange(seen + 1)
    ways = _log_choose(n_of_kind, k) + _log_choose(n_rows - n_of_kind, n_audited - k)
    return float(np.exp(ways - _log_choose(n_rows, n_audited)).sum())


def _log_choose(n: int, k: Integers | int) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
