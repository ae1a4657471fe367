"""What a linear classifier reaches, and what it would reach with fewer labels or more."""

from statistics import NormalDist
from typing import Any

import numpy as np

from .._base.intervals import normal_reach, share_interval
from .._base.types import Floats, Indices, Integers, Mask
from .linear_judge import LinearJudge
from .parts import Accuracy, LearningCurve

_TRUSTS = np.geomspace(1 / 256, 4, 11)  # the discriminant's weight against the sizes of the classes
_FORECASTS = np.array([2, 4, 16])  # times the labels that there are
_FEWEST_TO_FORECAST = 5  # rows in a typical class; the forecast was not tried with fewer
# The forecast, in normal quantiles of the accuracy. These were fitted to the cifar10, banking77,
# sentiment and offensive zoos, with bench/learning_curve.py.
_FADING = 0.8  # what a doubling of the labels gains, as a share of what the last one gained
_USUAL_GAIN, _USUAL_GAIN_ROWS = 0.12, 80  # a measured gain is drawn to this, as if by so many rows
_GAIN_DOUBT, _DOUBT_A_DOUBLING = 0.3, 0.02  # a forecast's error: a share of its gain, and a floor
# These bound the cost, and were not tuned.
_TRAINING_ROWS, _MOST_DRAWS, _TEST_ROWS, _TEST_CELLS = 768, 8, 2048, 2**21


def trust_in(likelihoods: Floats, codes: Integers, prior: Floats) -> float:
    """The weight under which a sample's labels are likeliest. It matters if classes are uneven."""
    if prior.min() == prior.max():
        return 1.0

    def fit(trust: float) -> float:
        odds = prior * np.exp((trust * likelihoods).clip(-60))
        right = odds[np.arange(len(codes)), codes] / odds.sum(axis=1)
        return float(np.log(right + 0.01 / len(prior)).sum())  # a wrong label has a bounded say

    return float(max(_TRUSTS, key=fit))


def measure_accuracy(
    judge: LinearJudge, is_right: Mask, trust: float, confidence: float, rng: np.random.Generator
) -> Accuracy:
    """`is_right` says which rows were classified rightly when left out."""
    sizes, n = judge.sizes, len(is_right)
    value, baseline = float(is_right.mean()), float(sizes.max() / n)
    per_class = np.bincount(judge.codes, is_right) / sizes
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
        _learning_curve(judge, is_right, trust, trials, confidence, rng),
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
    judge: LinearJudge,
    is_right: Mask,
    trust: float,
    trials: float,
    confidence: float,
    rng: np.random.Generator,
) -> LearningCurve:
    """Refits on a half of each class, a quarter, a sixteenth and so on; then the forecast."""
    sizes = judge.sizes
    labels, values, part = [sizes.mean()], [is_right.mean()], 2
    while part <= np.median(sizes):
        taken = np.rint(sizes / part).astype(np.int64).clip(1, sizes - 1)
        if taken.mean() < labels[0]:
            labels.insert(0, taken.mean())
            values.insert(0, is_right.mean() - _loss_with(taken, judge, is_right, trust, rng))
        part *= 2 if part == 2 else 4
    known = np.clip(values, 0, 1)
    points = np.vstack([labels, known, _interval(known, trials, confidence)])
    if np.median(sizes) >= _FEWEST_TO_FORECAST:
        forecast = _forecast(points[:, -3], points[:, -1], len(is_right), confidence)
        points = np.hstack([points, forecast])
    return LearningCurve(points[0], points[1], points[2], points[3], points[0] > sizes.mean())


def _loss_with(
    taken: Integers, judge: LinearJudge, is_right: Mask, trust: float, rng: np.random.Generator
) -> float:
    """The accuracy lost with only `taken` rows of each class. Both are scored on the same rows."""
    sizes, codes = judge.sizes, judge.codes
    is_taken = np.arange(len(codes)) < np.repeat(sizes.cumsum() - sizes + taken, sizes)
    losses = []
    for _ in range(np.clip(_TRAINING_ROWS // taken.sum(), 1, _MOST_DRAWS)):
        order: Indices = np.argsort(codes + rng.random(len(codes)))
        test = rng.permutation(order[~is_taken])[: min(_TEST_ROWS, _TEST_CELLS // len(sizes) + 256)]
        logits = trust * judge.refitted(order[is_taken], test) + np.log(sizes)
        losses.append(is_right[test].mean() - np.mean(logits.argmax(axis=1) == codes[test]))
    return float(np.mean(losses))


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
