"""`method="auto"`: estimate each probe's accuracy, on a pool whose labels the encoders vote on.

A probe's predictions on the pool are known, and only the pool's labels are not. So every encoder
guesses them, the guesses vote, and a probe is scored by its agreement with the vote, in each world
that the labels leave possible. As the labels grow in number, or the pool shrinks, the estimate
becomes cross-validated accuracy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .._base.types import Codes, Floats, Mask
from .opinions import MOST_CLASSES_TO_FIT, Opinion
from .pool import FOREIGN_SHARES, survey_pool
from .task import Task
from .vote import Vote
from .worlds import TRUSTS, weigh_worlds

# Set with the constants of worlds.py.
HELD_OUT_WORTH = 0.5  # of an independent test row: the folds share their training rows
_PRIOR_ROWS = 3  # of coin tosses, so that a few hits in a row prove no accuracy of 100%
_POOL_WORTH = 190, 1200  # in test rows, at no trust and at full trust
_SMALL_POOL = 30  # rows, at which a pool is worth half that
_LABELS_TO_OUTGROW = 100  # past this many, probes know more than the vote, and its worth fades
# The variance of an accuracy in a world, over that of one coin toss: least, and at no trust.
_STRAY_VARIANCE = 1e-4, 0.012
_DISSENT = 1 / 3  # the vote errs like the mean of three guesses
_SELF_AGREEMENT = 0.08  # what a probe gains on a half-trusted vote by sharing its errors, × 4


class Estimate(NamedTuple):
    scores: Floats  # (encoders,)
    draws: Floats  # (draws, encoders) of plausible true accuracies
    class_accuracies: Floats  # (encoders, classes)
    class_shares: Floats
    row_covariance: Floats  # of the encoders' hits on one more labelled row
    chance_uneven: float = 0.0
    chance_foreign: float = 0.0
    foreign_share: float = 0.0  # if there are foreign rows


def estimate_accuracies(
    opinions: Sequence[Opinion], task: Task, n_draws: int, random: np.random.Generator
) -> Estimate:
    predictions = np.array([opinion.predictions for opinion in opinions])
    held, m = task.held_out, len(task.held_out)
    margins = np.array([opinion.margins[held] for opinion in opinions])
    hits = _smoothed_hits(predictions[:, held] == task.codes[held], margins)
    mean = hits.sum(axis=1, keepdims=True) / max(m, 1)
    sums = np.array([np.bincount(task.codes[held], each, task.n_classes) for each in hits])
    rates = np.where(task.class_sizes > 1, sums / task.class_sizes, mean)
    tosses = _toss_covariance(predictions[:, task.n_labeled * bool(task.n_pool) :], task.n_classes)
    one_row = (_PRIOR_ROWS * tosses + (hits - mean) @ (hits - mean).T) / (_PRIOR_ROWS + m)

    def noise(covariance: Floats, scales: Floats | float) -> Floats:
        return normal_draws(covariance, n_draws, random) * np.sqrt(np.reshape(scales, (-1, 1)))

    test_rows = HELD_OUT_WORTH * m
    if not task.n_pool:
        shares = task.class_sizes / task.n_labeled
        draws = rates @ shares + noise(one_row, 1 / test_rows)
        return Estimate(rates @ shares, draws, rates, shares, one_row)

    vote = Vote(opinions, task)
    worlds = weigh_worlds(predictions, vote, survey_pool(opinions, vote, task), task)
    chances, fullness = worlds.chances, task.n_pool / (task.n_pool + _SMALL_POOL)
    worth = np.interp(TRUSTS**2, [0, 1], _POOL_WORTH) * fullness
    by_labels = test_rows / (test_rows + worth / (1 + (m / _LABELS_TO_OUTGROW) ** 2))
    flattery = _SELF_AGREEMENT * np.outer(TRUSTS * (1 - TRUSTS), vote.encoder_weights)
    blend = by_labels[:, None, None, None]
    accuracies = (1 - blend) * (worlds.accuracies - flattery[:, None, None])
    accuracies += blend * (worlds.shares @ rates.T)

    t, f, k = np.unravel_index(
        random.choice(chances.size, n_draws, p=chances.ravel()), chances.shape
    )
    by_vote = (1 - by_labels[t]) ** 2 / fullness
    draws = (
        accuracies[t, f, k]
        + noise(tosses, by_vote * np.interp(TRUSTS[t], [0, 1], _STRAY_VARIANCE[::-1]))
        + noise(vote.dissent(predictions), by_vote * _DISSENT * TRUSTS[t] ** 2)
        + noise(one_row, by_labels[t] ** 2 / max(test_rows, 1))
    )
    scores, shares = np.tensordot(chances, accuracies, 3), np.tensordot(chances, worlds.shares, 3)
    mean_blend = chances.sum(axis=(1, 2)) @ by_labels
    recalls = (1 - mean_blend) * worlds.class_accuracies + mean_blend * rates
    recalls += (scores - recalls @ shares)[:, None]
    if task.n_classes <= MOST_CLASSES_TO_FIT:  # among more, the doubts about the shares cancel
        expected = worlds.shares[t, f, k]
        counts = np.maximum(1 / (task.n_classes * worlds.variances[t, 0, k]) - 1, 1)
        drawn = random.gamma(expected * counts[:, None]) + 1e-12
        draws += (drawn / drawn.sum(axis=1, keepdims=True) - expected) @ recalls.T
    foreign = chances.sum(axis=(0, 2))[1:] + 1e-300
    found = chances[..., 1:].sum(), foreign.sum(), foreign @ FOREIGN_SHARES[1:] / foreign.sum()
    return Estimate(scores, draws, recalls.clip(0, 1), shares, one_row, *map(float, found))


def normal_draws(covariance: Floats, count: int, random: np.random.Generator) -> Floats:
    """Rounding is cut from the spectrum, so that equal encoders draw equal values."""
    variances, axes = np.linalg.eigh(covariance)
    spread = axes * np.sqrt(np.where(variances > 1e-12 * abs(variances[-1]), variances, 0)) @ axes.T
    return random.normal(size=(count, len(covariance))) @ spread


def _toss_covariance(predictions: Codes, n_classes: int) -> Floats:
    """Of the encoders' hits on a row with a random label, scaled to the variance of a fair coin."""
    alike = np.array([(predictions == each).mean(axis=1) for each in predictions])
    return (alike - 1 / n_classes) / (1 - 1 / n_classes) / 4


def _smoothed_hits(hits: Mask, margins: Floats) -> Floats:
    """Whether each margin is positive, smoothed by a kernel that keeps their mean and variance.

    A count of hits among ten rows ties most encoders, and their margins tell them apart. The
    bandwidth is the normal reference rule for a distribution function.
    """
    if not margins.size:
        return margins
    bandwidth = min(1, (4 / margins.shape[1]) ** (1 / 3))
    low, high = np.quantile(margins, [0.25, 0.75], axis=1, keepdims=True)
    usual = margins.clip(low - 3 * (high - low), high + 3 * (high - low))
    mean, spread = usual.mean(axis=1, keepdims=True), usual.std(axis=1, keepdims=True)
    shrunk = mean + np.sqrt(1 - bandwidth**2) * (margins - mean)
    # The margins of a constant encoder are ties, which only `hits` knows how the probe broke.
    return np.where(spread > 1e-4, ndtr(shrunk / (bandwidth * spread + 1e-12)), hits)
