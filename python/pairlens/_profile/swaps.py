"""Labels that were swapped between two similar classes.

A classifier takes such a pair for classes that overlap, and finds no label odd. Along the direction
that parts them, though, swapped labels leave two clumps that each hold both labels, where overlap
leaves one slope. So each pair that is often confused is fitted there as two Gaussians, under
several rates of swapping, and the rates are weighed by their likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._base.labels import rows_by_class
from .._base.types import Floats, Indices, Integers
from .._stats.discriminant import Discriminant
from .accuracy import ridge_of
from .parts import Swaps

# The rates at which each class gets the other's label. The first two mean no swaps: hardly ever,
# and at random, where the clumps are about something else. Then both ways, and one way.
_RARE, _BOTH_WAYS, _ONE_WAY = 0.01, (0.05, 0.1, 0.175, 0.25, 0.33), (0.1, 0.2, 0.3)
_RATES = np.array(
    [(_RARE, _RARE), (0.5, 0.5)]
    + [(rate, rate) for rate in _BOTH_WAYS]
    + [rates for rate in _ONE_WAY for rates in ((rate, _RARE), (_RARE, rate))]
)
# The next six trade wrong labels found against false alarms on clean ones. They were set on the
# cifar10, banking77, sentiment and offensive zoos, with bench/wrong_labels.py.
# Each rate's log prior odds. A skewed class mimics swaps in one direction, so those need more.
_LOG_PRIOR = np.r_[0, 0, [-4.0] * len(_BOTH_WAYS), [-8.0] * 2 * len(_ONE_WAY)]
_RIDGE = 12.0  # a steadier discriminant than usual, since many labels are wrong
_SMOOTHING = 0.25  # the weight of the neighbours' mean place, beside a row's own
_LEAST_APART = 1.5  # in standard deviations: nearer clumps are one shape that is not Gaussian
_LEAST_KEPT = 2 / 3  # of a pair's rows are taken for one of the two, or the encoder is too weak
_FEWEST_CONFUSED, _LEAST_CONFUSED = 5, 0.04  # of a pair's rows, for it to be fitted at all
# Classes are not Gaussian, so one pair must be plainly swapped before any is believed. Its log odds
# must pass this, less twice what a plain slope does better. It was set with the fashion zoo too.
_PLAIN, _SLOPE_WEIGHT = 14.0, 2.0
# These bound the cost, and were not tuned.
_PARTNERS, _BINS, _STEPS = 2, 48, 25


class SwappedPair(NamedTuple):
    classes: Integers  # (2,)
    chance: float  # that its labels were swapped at all
    is_plain: bool
    places: Indices  # of the rows that were fitted
    suspicion: Floats  # (2, rows): that a row was swapped, if it has the first or the second label

    def raise_suspicion(
        self, chances: Floats, rivals: Integers, places: Indices, given: Integers
    ) -> None:
        """In place, for the rows at `places` that a swap explains better."""
        for side, (code, other) in enumerate((self.classes, self.classes[::-1])):
            asked = np.flatnonzero((given == code) & np.isin(places, self.places))
            swapped = self.suspicion[side, self.places.searchsorted(places[asked])]
            rivals[asked[swapped > chances[asked]]] = other
            chances[asked] = np.maximum(chances[asked], swapped)


def as_record(swapped: list[SwappedPair], codes: Integers, classes: Indices) -> Swaps:
    shares = np.zeros((len(swapped), 2))
    for pair, line in zip(swapped, shares, strict=True):
        has_label = codes[pair.places] == pair.classes[:, None]
        line += pair.suspicion.mean(axis=1, where=has_label) / pair.chance
    ends = np.reshape([classes[pair.classes] for pair in swapped], (-1, 2)).astype(np.int64)
    order = np.argsort(-shares.sum(axis=1), kind="stable")
    return Swaps(ends[order], shares[order])


def _confused_pairs(codes: Integers, predicted: Integers) -> list[Integers]:
    """Each class, with those for which it is most often taken."""
    sizes, ends = np.bincount(codes), np.sort(np.c_[codes, predicted][codes != predicted], axis=1)
    pairs, times = np.unique(ends, axis=0, return_counts=True)
    often = times >= np.maximum(_FEWEST_CONFUSED, _LEAST_CONFUSED * sizes[pairs].sum(axis=1))
    hits = np.bincount(codes, codes == predicted)
    often &= times + hits[pairs].sum(axis=1) >= _LEAST_KEPT * sizes[pairs].sum(axis=1)
    chosen, partners = [], np.zeros(len(sizes), int)
    for pair in pairs[often][np.argsort(-times[often], kind="stable")]:
        if partners[pair].min() < _PARTNERS:
            chosen.append(pair)
        partners[pair] += 1
    return chosen


def find_swaps(
    fitted: Discriminant, neighbors: Integers, predicted: Integers, settled: Integers
) -> list[SwappedPair]:
    """`neighbors` are places, or -1. `settled` are the codes once plain mistakes are put right."""
    codes, members, pairs = fitted.codes, rows_by_class(fitted.codes), []
    if not (confused := _confused_pairs(codes, predicted)):
        return []
    distances = fitted.leave_one_out(ridge_of(fitted.scatter, len(codes), _RIDGE))
    for pair in confused:
        places = np.concatenate([members[code] for code in pair])
        places = np.sort(places[np.isin(settled[places], pair)])  # a third class would be a clump
        is_second = (codes[places] == pair[1]).astype(np.intp)
        if np.bincount(is_second, minlength=2).min() < _FEWEST_CONFUSED:
            continue
        margins = np.concatenate(
            [distances(block)[:, pair] @ (1, -1) for block in fitted.blocks(places)]
        )
        found = places.searchsorted(neighbors[places]).clip(max=len(places) - 1)
        near = np.where(places[found] == neighbors[places], margins[found], margins[:, None])
        margins += _SMOOTHING * near.mean(axis=1)
        low, high = np.quantile(margins, [0.01, 0.99])
        if low < high:
            bins = np.rint((margins.clip(low, high) - low) / (high - low) * (_BINS - 1)).astype(int)
            histogram = np.bincount(is_second * _BINS + bins, minlength=2 * _BINS).reshape(2, -1)
            chance, is_plain, suspicion = _weigh_rates(histogram)
            pairs.append(SwappedPair(pair, chance, is_plain, places, suspicion[:, bins]))
    return [pair for pair in pairs if pair.chance > 0.5] if any(p.is_plain for p in pairs) else []


def _weigh_rates(histogram: Integers) -> tuple[float, bool, Floats]:
    """From rows by (label, bin) to the chance of swaps, whether they are plain, and each bin's.

    Expectation maximisation, for all rates at once. Axes are (rate, true class, label, bin).
    """
    labeling = np.abs(np.eye(2)[..., None] - _RATES[:, :, None, None])
    place, n = np.arange(_BINS), histogram.sum()
    is_above = histogram.sum(axis=0).cumsum() > histogram[0].sum()
    density = np.where([~is_above, is_above], 0.9, 0.1)[None, :, None]
    for _ in range(_STEPS):
        joint = density * labeling
        either = joint.sum(axis=1, keepdims=True)
        weights = (joint / either * histogram).sum(axis=2, keepdims=True)
        sizes = weights.sum(axis=3, keepdims=True)
        means = (weights * place).sum(axis=3, keepdims=True) / sizes
        squares = np.square(place - means)
        variances = (weights * squares).sum(axis=3, keepdims=True) / sizes + 1 / 12  # a bin's own
        density = sizes / n * np.exp(-squares / (2 * variances)) / np.sqrt(variances) + 1e-12
    apart = (np.diff(means, axis=1)[:, 0] / np.sqrt(variances.mean(axis=1))).ravel()
    scores = (np.log(either[:, 0]) * histogram).sum(axis=(1, 2)) + _LOG_PRIOR
    scores[2:][apart[2:] < _LEAST_APART] = -np.inf
    chances = np.exp(scores - np.logaddexp.reduce(scores))[2:]
    best = scores.argmax()
    of_labels = np.sum(np.log(either[best, 0] / either[best, 0].sum(axis=0)) * histogram)
    proof = scores[best] - scores[0] - _SLOPE_WEIGHT * max(_slope(histogram) - of_labels, 0)
    suspicion = np.tensordot(chances, (joint / either)[2:, (1, 0), (0, 1)], 1)
    return float(chances.sum()), bool(best > 1 and proof > _PLAIN), suspicion


def _slope(histogram: Integers) -> float:
    """The labels' log-likelihood under a logistic curve over the bins, by Newton's method."""
    basis, rows = np.vander(np.linspace(-1, 1, _BINS), 3), histogram.sum(axis=0)
    weights, ridge = np.zeros(3), 0.01 * np.eye(3)  # which keeps a clean split finite
    for _ in range(10):
        second = expit(basis @ weights)
        curvature = basis.T * (rows * second * (1 - second)) @ basis + ridge
        pull = basis.T @ (histogram[1] - rows * second) - ridge @ weights
        weights += np.linalg.solve(curvature, pull)
    second = _RARE + (1 - 2 * _RARE) * expit(basis @ weights)
    return float(np.sum(np.log([1 - second, second]) * histogram))
