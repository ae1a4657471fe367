"""`method="auto"`: estimate each probe's accuracy, on a pool whose labels the encoders vote on.

A probe's predictions on the pool are known, and only the pool's labels are not. So every encoder
guesses them, the guesses vote, and a probe is scored by its agreement with the vote. Held-out
labels then say how far to trust the vote, and correct it: as they grow in number, or the pool
shrinks, the estimate becomes cross-validated accuracy.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, softmax

from .._base.types import Codes, Floats, Matrix, Singles
from .._stats.probe import Probes, standardized
from .guesses import Smoother, self_train
from .task import Task

_FOLDS = 5
_BATCH_VALUES = 2**21
# How many real labels a large pool with voted labels is worth.
_POOL_WORTH = 300
# Trust is the share of rows on which the vote is informed, and not a coin toss. Its prior is
# three parts Beta(5, 1), and one part uniform so that a few labels can expose a useless vote.
_TRUSTS = (np.arange(1000) + 0.5) / 1000
_TRUST_PRIOR = 0.75 * 5 * _TRUSTS**4 + 0.25
# Three constants that only set the uncertainty, chosen so that stated probabilities come true.
_HELD_OUT_WORTH = 0.5  # of an independent test row: the folds share their training rows
_INDEPENDENT_GUESSES = 2  # the vote errs like the mean of this many
_PRIOR_ROWS = 30  # the vote's covariance steadies that of a few held-out rows, even with no pool


class Opinion(NamedTuple):
    """What one encoder says of the task. Probe 0 has every label, and probe f lacks fold f."""

    predictions: Codes  # (rows,), for a labelled row by the probe that lacks it
    margins: Floats  # (labeled,) likewise: the logit of the label less the best other
    guesses: Codes  # (probes, starts, rows)
    log_weights: Floats  # (probes, starts)
    subspace: Singles  # (rows, components)


def _folds(task: Task) -> NDArray[np.intp]:
    """For each labelled row, a fold from 1 up, with the classes alike in each; 0 for none."""
    places = np.concatenate([np.arange(size) for size in task.class_sizes])
    return np.where(task.can_hold_out, places % _FOLDS + 1, 0)


def form_opinion(matrix: Matrix, task: Task) -> Opinion:
    points = standardized(matrix[task.rows], task.metric)
    codes, folds, n_classes = task.codes[: task.n_labeled], _folds(task), len(task.class_sizes)
    probes, smoother = Probes(points, codes), Smoother(points, n_classes, task.seed)
    numbers = np.arange(folds.max() + 1)
    trained = (folds != numbers[:, None]) | (folds == 0)
    judges = np.pad(folds, (0, task.n_pool))

    predictions, margins = np.empty(len(points), np.int32), np.empty(len(codes))
    guesses = np.empty((len(numbers), 2, len(points)), np.int32)
    log_weights = np.empty((len(numbers), 2))
    step = max(1, _BATCH_VALUES // (n_classes * max(points.shape)))
    for batch in np.split(numbers, numbers[step::step]):
        logits = probes.logits(trained[batch])
        # The second start assumes that the classes are about equally common in the pool.
        for start, first in enumerate((logits, logits - logits.mean(axis=2, keepdims=True))):
            found = self_train(smoother, first, codes, trained[batch])
            guesses[batch, start], log_weights[batch, start] = found
        for number, scores in zip(batch, logits, strict=True):
            predictions[judges == number] = scores.argmax(axis=0)[judges == number]
            rows = np.flatnonzero(folds == number)
            margins[rows] = scores[codes[rows], rows]
            scores[codes[rows], rows] = -np.inf
            margins[rows] -= scores[:, rows].max(axis=0)
    return Opinion(predictions, margins, guesses, log_weights, smoother.leading().copy())


def estimate_accuracies(
    opinions: Sequence[Opinion], task: Task, n_draws: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each encoder's estimated accuracy, and (draws, encoders) of plausible true accuracies."""
    held = np.flatnonzero(task.can_hold_out)
    rows = np.concatenate([held, np.arange(task.n_labeled, len(task.rows))])
    m, labels, chance = len(held), task.codes[held], 1 / len(task.class_sizes)
    predictions = np.array([opinion.predictions[rows] for opinion in opinions])
    margins = np.array([opinion.margins[held] for opinion in opinions])
    hits = _smoothed_hits(predictions[:, :m] == labels, margins)

    guesses = np.array([opinion.guesses for opinion in opinions])
    log_weights = np.array([opinion.log_weights for opinion in opinions])
    log_weights -= np.log(_copies(opinions))[:, None, None]
    # A row's label is taken to be c with probability chance + trust × lead[row, c].
    lead = _vote(guesses, log_weights, task) - chance
    likelihoods = chance + _TRUSTS[:, None] * lead[held, labels]
    belief = softmax(np.log(_TRUST_PRIOR) + np.log(likelihoods).sum(axis=1))
    trust, support = belief @ _TRUSTS, lead[rows, predictions]

    # Prediction-powered inference: the vote's error on the held-out rows corrects its verdict on
    # the pool, in the measure that real labels outweigh voted ones. It is linear in the trust.
    worth = _POOL_WORTH * task.n_pool / (_POOL_WORTH + task.n_pool)
    base = chance + (hits - chance).sum(axis=1) / (worth + m)
    slope, residuals, dissent = np.zeros(len(opinions)), hits, np.zeros((len(opinions),) * 2)
    if task.n_pool:
        slope = support[:, m:].mean(axis=1) - support[:, :m].sum(axis=1) / (worth + m)
        residuals = hits - trust * support[:, :m]
        dissent = _between_guesses(predictions[:, m:], guesses, softmax(log_weights))

    residuals = residuals - residuals.sum(axis=1, keepdims=True) / max(m, 1)
    by_vote = (worth + _PRIOR_ROWS) * _within_rows(predictions, chance + trust * support)
    one_row = (by_vote + residuals @ residuals.T) / (worth + _PRIOR_ROWS + m)
    covariance = one_row / (worth + _HELD_OUT_WORTH * m)
    covariance += (trust * worth / (worth + m)) ** 2 * dissent / _INDEPENDENT_GUESSES
    # Rounding is cut from the spectrum, so that equal encoders draw equal accuracies.
    variances, axes = np.linalg.eigh(covariance)
    spread = axes * np.sqrt(np.where(variances > 1e-12 * variances[-1], variances, 0)) @ axes.T
    noise = random.normal(size=(n_draws, len(opinions))) @ spread
    draws = base + random.choice(_TRUSTS, (n_draws, 1), p=belief) * slope + noise
    return base + trust * slope, draws


def _vote(guesses: Codes, log_weights: Floats, task: Task) -> Floats:
    """(rows, classes) shares. On a labelled row, only the guesses that lacked its label vote."""
    folds, votes = _folds(task), np.zeros((len(task.rows), len(task.class_sizes)))
    ballots = [(np.arange(task.n_labeled, len(task.rows)), slice(None))]
    ballots += [(np.flatnonzero(folds == f), slice(f, f + 1)) for f in range(1, folds.max() + 1)]
    for rows, probes in ballots:
        weights = softmax(log_weights[:, probes])
        np.add.at(votes, (rows, guesses[:, probes][..., rows]), weights[..., None])
    return votes


def _copies(opinions: Sequence[Opinion]) -> Floats:
    """How many of the encoders are near-copies of each, itself included. Copies share one vote."""
    overlap = np.empty((len(opinions), len(opinions)))
    for i, j in combinations_with_replacement(range(len(opinions)), 2):
        overlap[i, j] = overlap[j, i] = ((opinions[i].subspace.T @ opinions[j].subspace) ** 2).sum()
    lengths = np.sqrt(overlap.diagonal()) + 1e-12
    # The cosine between two hat matrices; the power leaves relatives out, and keeps near-copies.
    return np.maximum(((overlap / np.outer(lengths, lengths)) ** 8).sum(axis=1), 1)


def _smoothed_hits(hits: NDArray[np.bool_], margins: Floats) -> Floats:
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


def _within_rows(predictions: Codes, expected: Floats) -> Floats:
    """The covariance of the encoders' hits on one row, whose chances are `expected`."""
    both = np.array([((predictions == row) * expected).mean(axis=1) for row in predictions])
    return both - expected @ expected.T / expected.shape[1]


def _between_guesses(on_pool: Codes, guesses: Codes, weights: Floats) -> Floats:
    """The covariance of the encoders' accuracies, if one guess, drawn by weight, were the truth."""
    truths, weights = guesses.reshape(weights.size, -1)[:, -on_pool.shape[1] :], weights.ravel()
    accuracies = np.array([(truths == predictions).mean(axis=1) for predictions in on_pool])
    accuracies -= (accuracies @ weights)[:, None]
    return accuracies * weights @ accuracies.T
