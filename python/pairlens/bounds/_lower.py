"""How low can the loss of a smooth classifier go? The proofs are in docs/papers/proofs.md."""

import math

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import check_confidence, check_method, positive_number
from .._base.types import Floats
from .._counting import PairCounts
from ._bound import Bound
from ._checks import around_rows, increasing_grid, require_labeled_set

# Lets a radius that was computed from L, such as 0.5 / L**2 for cosine, count as within 1/L.
_ONE = 1 + 4 * np.finfo(np.float64).eps


def loss_lower_bound(
    counts: PairCounts, lipschitz: float, method: str = "auto", *, confidence: float | None = None
) -> Bound:
    """A lower bound on the mean ramp loss of every classifier that is this smooth.

    It bounds the ramp loss, not the error rate. Each pair is taken to lie at the counted radius
    at or above its distance, so any grid is safe, and one that is fine up to 2/L is best.

    Parameters
    ----------
    counts : PairCounts
        Within one set, with two or more classes. Unlabelled rows take no part.
    lipschitz : float
        L, the Lipschitz constant of the difference between any two classes' scores: ``norm(w)``
        for one linear score, and at most twice the largest such norm for one score a class.
    method : {"auto", "published", "histogram", "class_sizes", "knapsack"}
        Each is at least as strong as the one before. "knapsack" needs ``per_point=True``, and
        "auto" is the strongest that `counts` allows.
    confidence : float, optional
        Bound the loss on the population, at this confidence, and not on the counted rows. The
        rows must then be independent draws, and L fixed before they were seen.

    Examples
    --------
    >>> from pairlens import count_pairs
    >>> counts = count_pairs([0, 1, 2, 4, 5, 8], list("aababb"), [1, 2, 3, 4], per_point=True)
    >>> print(loss_lower_bound(counts, 1 / 3))
    0.3333 (knapsack, guarantee)
    """
    if method == "matching":
        raise ValueError("a matching needs the rows; call matching_lower_bound(X, y, lipschitz)")
    check_method(method, ("auto", "published", "histogram", "class_sizes", "knapsack"))
    require_labeled_set(counts)
    constants = np.array([positive_number(lipschitz, "lipschitz")])
    if method == "auto":
        method = "class_sizes" if counts.point_different is None else "knapsack"
    value = lower_bound_curve(counts, constants, method)[0]
    return as_lower_bound(value, method, counts.n_labeled, confidence)


def as_lower_bound(value: float, method: str, n: int, confidence: float | None) -> Bound:
    """Dress a bound on the mean loss of `n` rows, lowered for their population if asked."""
    if confidence is not None:
        confidence = check_confidence(confidence)
        value = population_floor(np.array([value]), n, confidence)[0]
    return Bound(float(value), method, True, bool(value <= 0), confidence)


def forced_loss(distances: Floats, lipschitz: Floats | float) -> Floats:
    """The least total loss of two rows with different labels at each Euclidean distance."""
    with np.errstate(over="ignore"):
        reach = lipschitz * distances
    return np.where(reach <= _ONE, 1.0, np.maximum(2 - reach, 0))


def lower_bound_curve(counts: PairCounts, lipschitz: Floats, method: str) -> Floats:
    """One method's bound at each of several Lipschitz constants."""
    n = counts.n_labeled
    radii, columns = increasing_grid(counts)
    in_bin = np.diff(counts.different[columns], prepend=0)
    forced = forced_loss(radii, lipschitz[:, None])
    if method == "published":
        return (forced == 1) @ in_bin / (n * (n - 1))
    if method == "knapsack":
        return _knapsack(counts, columns, forced * in_bin) / n
    most_enemies = n - 1 if method == "histogram" else n - int(counts.class_sizes.min())
    return forced @ in_bin / (n * most_enemies)


def _knapsack(counts: PairCounts, columns: NDArray[np.intp], forced_in_bin: Floats) -> Floats:
    """The least total loss that can pay for the pairs within a radius, at the best radius.

    A row's loss is at most 1 and is counted once for each of its different-label neighbours,
    so it is cheapest to put the loss on the rows that have the most.
    """
    _, degrees = around_rows(counts, "knapsack")
    owed = forced_in_bin.cumsum(axis=1)
    best = np.zeros(len(owed))
    # A radius that adds no forced loss only raises the degrees, and so cannot be the best.
    for k in np.flatnonzero(forced_in_bin.any(axis=0)):
        descending = np.sort(degrees[:, columns[k]])[::-1]
        paid = np.r_[0, descending[: np.count_nonzero(descending)].cumsum()]
        best = np.maximum(best, np.interp(owed[:, k], paid, np.arange(len(paid))))
    return best


def population_floor(sample_floor: Floats, n: int, confidence: float) -> Floats:
    """The smallest q with n KL(sample_floor || q) <= ln(1 / (1 - confidence)), from below."""
    allowed = -math.log1p(-confidence) / n
    p = np.clip(sample_floor, 1e-200, 1 - 1e-16)
    low, high = np.zeros_like(p), p
    for _ in range(60):
        q = (low + high) / 2
        too_far = p * np.log(p / q) + (1 - p) * (np.log1p(-p) - np.log1p(-q)) > allowed
        low, high = np.where(too_far, q, low), np.where(too_far, high, q)
    return low
