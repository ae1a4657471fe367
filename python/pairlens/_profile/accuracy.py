"""What a linear classifier reaches, and what it would reach with fewer labels or more."""

from statistics import NormalDist
from typing import Any

import numpy as np

from .._base.intervals import normal_reach, share_interval
from .._base.types import Floats, Indices, Integers, Mask
from .._stats.discriminant import Discriminant
from .._stats.parallel import raise_if_cancelled
from .parts import Accuracy, LearningCurve

_RIDGE = 2.0  # more trusts the covariance less. Set by the flipped labels that the zoos give up
_FORECASTS = np.array([2, 4, 16])  # times the labels that there are
_FEWEST_TO_FORECAST = 5  # rows in a typical class; the forecast was not tried with fewer
# The forecast, in normal quantiles of the accuracy. These were fitted to the cifar10, banking77,
# sentiment and offensive zoos, with bench/learning_curve.py.
_FADING = 0.8  # what a doubling of the labels gains, as a share of what the last one gained
_USUAL_GAIN, _USUAL_GAIN_ROWS = 0.12, 80  # a measured gain is drawn to this, as if by so many rows
_GAIN_DOUBT, _DOUBT_A_DOUBLING = 0.3, 0.02  # a forecast's error: a share of its gain, and a floor
# These bound the cost, and were not tuned.
_TRAINING_ROWS, _MOST_DRAWS, _TEST_ROWS, _TEST_CELLS = 768, 8, 2048, 2**21


def ridge_of(scatter: float, n: int, rows: float = _RIDGE) -> float:
    """As much in every direction as this many of the `n` rows scatter in all."""
    return max(rows / n, 1e-5) * scatter + 1e-12  # above float32's rounding; classes may be points


def measure_accuracy(
    fitted: Discriminant,
    predicted: Integers,
    weight: float,
    confidence: float,
    rng: np.random.Generator,
) -> Accuracy:
    """`predicted` is by row, when left out. `weight` sets the likelihoods against the prior."""
    sizes, n, is_right = fitted.sizes, len(predicted), predicted == fitted.codes
    value, baseline = float(is_right.mean()), float(sizes.max() / n)
    per_class = np.bincount(fitted.codes, is_right) / sizes
    balanced = float(per_class.mean())
    trials = n / _dependence(value, baseline)
    # As many rows as would make a plain share this uncertain. A class with no miss has doubt too.
    doubts = (per_class * sizes + 1) / (sizes + 2)
    spread = np.sum(doubts * (1 - doubts) / sizes) / len(sizes) ** 2
    balanced_trials = min(doubts.mean() * (1 - doubts.mean()) / spread, n) * trials / n
    return Accuracy(
        value,
        _pair(_interval(value, trials, confidence)),
        baseline,
        balanced,
        _pair(_interval(balanced, balanced_trials, confidence)),
        per_class,
        n,
        _learning_curve(fitted, is_right, weight, trials, confidence, rng),
    )


def _dependence(value: float, baseline: float) -> float:
    """The variance of a leave-one-out accuracy, as a multiple of a binomial share's.

    Each of two rows helps to train the other's classifier. Where the classifier learns only noise,
    that doubles the variance. On the zoos that set the forecast, it falls as the root of the error.
    """
    return 1 + min((1 - value) / (1 - baseline), 1) ** 0.5


def _interval(share: Any, trials: float, confidence: float) -> Floats:
    return share_interval(share, np.zeros_like(share), trials, 2 * trials, confidence)


def _pair(ends: Floats) -> tuple[float, float]:
    return float(ends[0]), float(ends[1])


def _learning_curve(
    fitted: Discriminant,
    is_right: Mask,
    weight: float,
    trials: float,
    confidence: float,
    rng: np.random.Generator,
) -> LearningCurve:
    """Refits on a half of each class, a quarter, a sixteenth and so on; then the forecast."""
    sizes = fitted.sizes
    labels, values, part = [sizes.mean()], [is_right.mean()], 2
    while part <= np.median(sizes):
        taken = np.rint(sizes / part).astype(np.int64).clip(1, sizes - 1)
        if taken.mean() < labels[0]:
            labels.insert(0, taken.mean())
            values.insert(0, is_right.mean() - _loss_with(taken, fitted, is_right, weight, rng))
        part *= 2 if part == 2 else 4
    known = np.clip(values, 0, 1)
    points = np.vstack([labels, known, _interval(known, trials, confidence)])
    if np.median(sizes) >= _FEWEST_TO_FORECAST:
        forecast = _forecast(points[:, -3], points[:, -1], len(is_right), confidence)
        points = np.hstack([points, forecast])
    return LearningCurve(points[0], points[1], points[2], points[3], points[0] > sizes.mean())


def _loss_with(
    taken: Integers, fitted: Discriminant, is_right: Mask, weight: float, rng: np.random.Generator
) -> float:
    """The accuracy lost with only `taken` rows of each class. Both are scored on the same rows."""
    sizes, codes = fitted.sizes, fitted.codes
    is_taken = np.arange(len(codes)) < np.repeat(sizes.cumsum() - sizes + taken, sizes)
    losses = []
    for _ in range(np.clip(_TRAINING_ROWS // taken.sum(), 1, _MOST_DRAWS)):
        order: Indices = np.argsort(codes + rng.random(len(codes)))
        test = rng.permutation(order[~is_taken])[: min(_TEST_ROWS, _TEST_CELLS // len(sizes) + 256)]
        logits = weight * _refitted(fitted, order[is_taken], test) + np.log(sizes)
        losses.append(is_right[test].mean() - np.mean(logits.argmax(axis=1) == codes[test]))
    return float(np.mean(losses))


def _refitted(fitted: Discriminant, train: Indices, test: Indices) -> Floats:
    """The log-likelihoods of `test`, fitted to `train` alone, which is sorted by class."""
    raise_if_cancelled()
    residuals, centers = fitted.residuals[train], fitted.means.astype(np.float32)
    sizes, (n, width) = np.bincount(fitted.codes[train]), residuals.shape
    shifts = np.add.reduceat(residuals, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32)
    residuals -= np.repeat(shifts, sizes, axis=0)
    # A few test rows show how far the noise in a mean puts it from everything.
    some = test[:: 1 + len(test) // 32]
    sides = np.vstack([centers + shifts, fitted.residuals[some] - shifts[fitted.codes[some]]])
    scatter = (residuals.T @ residuals if width <= n else residuals @ residuals.T).astype(float)
    # With one row a class there is no scatter, and any ridge gives the nearest mean.
    ridge = ridge_of(scatter.trace() or fitted.scatter * n / len(fitted.codes), n)
    scatter[np.diag_indices_from(scatter)] += ridge
    if width <= n:
        solved = np.linalg.solve(scatter, sides.T).T
    else:  # Woodbury's identity
        weights = np.linalg.solve(scatter, residuals @ sides.T).T
        solved = (sides - weights.astype(np.float32) @ residuals).astype(np.float64) / ridge
    of_means, of_rows = np.split(np.einsum("ij,ij->i", sides, solved), [len(sizes)])
    offsets = (np.median(of_rows / (1 + 1 / sizes[fitted.codes[some]])) / sizes - of_means) / 2
    directions = solved[: len(sizes)].T.astype(np.float32)
    return (
        fitted.residuals[test] @ directions + (centers @ directions + offsets)[fitted.codes[test]]
    ) * n


def _forecast(earlier: Floats, last: Floats, n: int, confidence: float) -> Floats:
    """Carry on the gain between two points, (labels a class, accuracy, low, high), as it fades."""
    normal, edge = NormalDist(), 0.5 / n
    before, now, low, high = (
        normal.inv_cdf(min(max(share, edge), 1 - edge)) for share in (earlier[1], *last[1:])
    )
    measured = (now - before) / np.log2(last[0] / earlier[0])
    step = max((n * measured + _USUAL_GAIN_ROWS * _USUAL_GAIN) / (n + _USUAL_GAIN_ROWS), 0)
    doublings = np.log2(_FORECASTS)
    gain = step * _FADING * (1 - _FADING**doublings) / (1 - _FADING)
    doubt = normal_reach(confidence) * (_GAIN_DOUBT * gain + _DOUBT_A_DOUBLING * doublings)
    reaches = np.array([0 * doubt, -np.hypot(now - low, doubt), np.hypot(high - now, doubt)])
    value, lows, highs = np.vectorize(normal.cdf)(now + gain + reaches)
    value = np.maximum(value, last[1])
    return np.array(
        [last[0] * _FORECASTS, value, lows, np.maximum.reduce([highs, value, 0 * value + last[3]])]
    )
