"""`method="auto"`: estimate each probe's accuracy, on a pool whose labels the encoders vote on.

A probe's predictions on the pool are known, and only the pool's labels are not. So every encoder
guesses them, the guesses vote, and a probe is scored by its agreement with the vote, under each
hypothesis that the labels leave possible. As the labels grow in number, or the pool shrinks, the
estimate becomes cross-validated accuracy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._base.types import Floats
from .._stats.picking import seems_picked
from .encoder_fit import EncoderFit
from .held_out import HeldOut
from .picked import for_picked_labels, skill_of
from .posterior import FOREIGN_SHARES, RELIABILITIES, Posterior
from .task import Task
from .vote import Vote

# Set with the constants of posterior.py.
_POOL_WORTH = 150, 1600  # in test rows, if the vote is useless and if it is always right
_SMALL_POOL = 30  # rows, at which a pool is worth half that
_LABELS_TO_OUTGROW = 85  # past this many, probes know more than the vote, and its worth fades
_CLASS_WORTH = 10  # past this many labels, a class's own say more of it than the vote does
# What a probe gains by erring apart from the vote, and by finding what other probes do.
_BY_INDEPENDENCE, _BY_CONSENSUS = 0.27, 0.52
_VARIANCES = 0.0002, 0.0019  # of an accuracy: least, and by the share of rows that is unexplained
_DISSENT = 1 / 4  # a reliable vote errs like the mean of four guesses
_LEAST_DOUBT = 0.002  # or a hair of margin would decide between probes that predict alike
# Which probe is best turns on the few rows that they dispute, where the vote is at its weakest. So
# a contest gets more variance, and a chance of being void, both by the leader's error.
_DISPUTED, _VOID = 0.011, 0.4
# Where a class has several clusters, a sure vote can give a whole one to another class. The pool
# then seems uneven or foreign. This is the chance of that, and its greatest cost, in the share of
# the pool that one label of each class stands for.
_MISPLACED, _MISPLACED_LABELS = 0.08, 2.0


class Estimate(NamedTuple):
    scores: Floats  # (encoders,)
    draws: Floats  # (draws, encoders) of plausible true accuracies
    contests: Floats  # the same, calibrated for their differences
    class_accuracies: Floats  # (encoders, classes)
    class_shares: Floats
    row_covariance: Floats  # of the encoders' hits on one more labelled row
    chance_uneven: float = 0.0
    chance_foreign: float = 0.0
    foreign_share: float = 0.0  # if there are foreign rows
    seems_picked: bool = False


def estimate_accuracies(
    fits: Sequence[EncoderFit], task: Task, n_draws: int, random: np.random.Generator
) -> Estimate:
    predictions = np.array([fit.predictions for fit in fits])
    held = HeldOut(fits, predictions, task)

    def noise(covariance: Floats, scales: Floats | float) -> Floats:
        return normal_draws(covariance, n_draws, random) * np.sqrt(np.reshape(scales, (-1, 1)))

    if not task.n_pool:
        shares = task.class_sizes / task.n_labeled
        scores = held.recalls @ shares
        draws = scores + noise(held.row_covariance, 1 / held.test_rows)
        return Estimate(scores, draws, draws, held.recalls, shares, held.row_covariance)

    vote = Vote(fits, held.kappa, task)
    posterior = Posterior(predictions, vote, task)
    chances, shares = posterior.chances, posterior.mean_shares
    fullness = task.n_pool / (task.n_pool + _SMALL_POOL)
    worth = np.interp(RELIABILITIES**2, [0, 1], _POOL_WORTH) * fullness
    worth /= 1 + (len(task.held_out) / _LABELS_TO_OUTGROW) ** 2
    by_labels = held.test_rows / (held.test_rows + worth)  # the labels' say, at each reliability
    # By reliability and foreign share: the rows where the vote is luck, or no probe follows it.
    unexplained = 1 - np.outer(RELIABILITIES, posterior.agreements.max(axis=1))
    by_vote = posterior.accuracies + _unseen_skill(posterior, unexplained, vote, held)[:, :, None]
    by_recalls = posterior.shares @ held.recalls.T
    accuracies = by_vote + by_labels[:, None, None, None] * (by_recalls - by_vote)
    scores, mean_say = np.tensordot(chances, accuracies, 3), chances.sum(axis=(1, 2)) @ by_labels
    recalls = posterior.recalls + mean_say * (held.recalls - posterior.recalls)

    picks = random.choice(chances.size, n_draws, p=chances.ravel())
    r, f, k = np.unravel_index(picks, chances.shape)
    of_vote, contrasts = (1 - by_labels[r]) ** 2 / fullness, recalls - recalls.mean(axis=1)[:, None]
    dissent = vote.dissent(predictions[:, task.n_labeled :])
    # The labelled rows are one sample, and the pool is another.
    of_samples = by_labels[r] ** 2 * (1 / max(held.test_rows, 1) + fullness**2 / task.n_pool)
    draws = (
        accuracies[r, f, k]
        + noise(held.kappa, of_vote * (_VARIANCES[0] + _VARIANCES[1] * unexplained[r, f]))
        + noise(dissent, of_vote * _DISSENT * RELIABILITIES[r] ** 4)
        + noise(held.row_covariance, of_samples)
        + noise(contrasts @ contrasts.T, posterior.variances[r, k])
        + noise(held.are_equal, _LEAST_DOUBT**2)
    )
    error, reliance = max(1 - scores.max(), 0), (1 - mean_say) ** 2
    contests = draws + noise(held.kappa, reliance * error * _DISPUTED)
    # With no label to check, a tidy vote is no sign that the labels mean what it does.
    void = random.random(n_draws) < (_VOID * error * reliance if len(task.held_out) else 0.5)
    risk = _MISPLACED * (f + k > 0) * RELIABILITIES[r] ** 2 * (1 - 1 / (1 + vote.split**4))
    is_misplaced = random.random(n_draws) < risk * (1 - by_labels[r])
    lost = random.uniform(0, _MISPLACED_LABELS / (task.class_sizes.mean() + 1), n_draws)
    draws -= (is_misplaced * lost)[:, None] * skill_of(draws, task)
    void |= is_misplaced
    contests[void] = scores.mean() + noise(held.kappa, scores.var())[void]
    labeled, pool = np.split(vote.points, [task.n_labeled])
    if is_picked := seems_picked(labeled, task.codes[: task.n_labeled], pool):
        scores, draws = for_picked_labels(scores, draws, task, random)
    recalls = _class_accuracies(recalls, held, scores, shares, task)
    foreign = chances.sum(axis=(0, 2))[1:] + 1e-300
    found = chances[..., 1:].sum(), foreign.sum(), foreign @ FOREIGN_SHARES[1:] / foreign.sum()
    return Estimate(
        scores, draws, contests, recalls, shares, held.row_covariance, *found, is_picked
    )


def _unseen_skill(posterior: Posterior, unexplained: Floats, vote: Vote, held: HeldOut) -> Floats:
    """What agreement with the vote misses, by reliability, foreign share and encoder.

    A probe that errs apart from the vote is right on some rows where that is wrong. And unrelated
    probes agree beyond chance only as far as each finds something (Dawid and Skene 1979).
    """
    reliability, predicted = RELIABILITIES[:, None, None], posterior.predicted[:, 0]
    independence = 1 - vote.likeness**2 @ vote.encoder_weights
    apart = independence * (posterior.agreements - 1 / predicted.shape[1]) * unexplained[..., None]
    excess = (held.agreement - predicted @ predicted.T) * (1 - vote.likeness)
    weights = softmax(-np.log(vote.likeness.sum(axis=1)))
    consensus = excess @ weights - weights @ excess @ weights
    return reliability * _BY_INDEPENDENCE * apart + (1 - reliability) * _BY_CONSENSUS * consensus


def _class_accuracies(
    recalls: Floats, held: HeldOut, scores: Floats, shares: Floats, task: Task
) -> Floats:
    """Move each class toward its own labels, and then those in doubt so as to meet the mean."""
    checked = np.where(task.class_sizes > 1, task.class_sizes, 0) ** 2
    recalls = recalls + (held.recalls - recalls) * checked / (checked + _CLASS_WORTH**2)
    room = recalls * (1 - recalls) + 1e-9
    return (recalls + room * ((scores - recalls @ shares) / (room @ shares))[:, None]).clip(0, 1)


def normal_draws(covariance: Floats, count: int, random: np.random.Generator) -> Floats:
    """Rounding is cut from the spectrum, so that equal encoders draw equal values."""
    variances, axes = np.linalg.eigh(covariance)
    spread = axes * np.sqrt(np.where(variances > 1e-12 * abs(variances[-1]), variances, 0)) @ axes.T
    return random.normal(size=(count, len(covariance))) @ spread
