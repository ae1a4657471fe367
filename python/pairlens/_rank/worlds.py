"""The ways in which the pool may really be labelled, and how likely each is.

A world has three parts. Its *trust* is the share of the rows on which the vote is right by more
than luck. Its *foreign share* of the pool belongs to no class. Its *class shares* are even, like
those of the labelled rows, or unrelated to them. Arrays run over these three, in that order.

The constants were fitted to the true accuracies in 1,000 tasks, tidy and untidy, from cifar10,
banking77, sentiment, offensive and Gaussian classes, and then rounded.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, softmax

from .._base.types import Codes, Floats, Integers
from .pool import FOREIGN_SHARES, Survey
from .task import Task
from .vote import WIDE, Vote

_LOG_ODDS = np.linspace(-3, 5, 25)
TRUSTS = np.append(0, expit(_LOG_ODDS))

# Before any label is checked, the log odds of the trust are expected to grow with how far apart
# the voted classes lie, along their best directions and in all, and with how closely some probe
# finds the same classes.
_BASE, _BY_SEPARATION, _BY_BETWEEN, _BY_AGREEMENT, _SPREAD = -6.2, 1.7, 0.8, 8.3, 0.8
_BY_WIDTH = 1.0  # among few directions, any split shows those signs
_ANY_TRUST = 0.15  # the chance that those signs mislead, as clusters that ignore the label do
# The chance that the vote is useless: the least; what weak signs add; and with no label to check.
_NO_TRUST, _WEAK_SIGNS, _UNCHECKED = 0.02, 0.5, 0.5
_LABEL_NOISE = 0.075  # bounds what one wrong label can cost a good vote
_LABEL_WORTH = 0.45  # of an independent check: the folds share rows, and the signs above saw them

_FOREIGN = 0.3  # the chance that there are foreign rows
_ODD_ROWS = 0.05  # the labelled rows that may look as foreign as any
_MEMBERSHIP_WORTH = 0.8  # as _LABEL_WORTH, for how typical the labelled rows are

_UNEVEN = 0.45  # the chance that the classes are not equally common
_EVEN_ROWS, _ANY_ROWS = 200, 0.8  # a class, in the Dirichlet priors of even and of unrelated shares
_DRAWN_AT_RANDOM = 0.9  # the chance that labelled classes of unequal size were not picked so
# The squared error of a class's share of the vote, over its even share: least, and at no trust.
_VOTE_ERRORS = 0.003, 0.3
_LEAN_VARIANCE = 4.0  # not 1: the centres are as noisy as the rows that are compared with them


class Worlds(NamedTuple):
    chances: Floats  # (trusts, foreign shares, kinds)
    shares: Floats  # (trusts, foreign shares, kinds, classes) the expected class shares
    variances: Floats  # (trusts, 1, kinds) of one of those
    accuracies: Floats  # (trusts, foreign shares, kinds, encoders)
    class_accuracies: Floats  # (encoders, classes), over all worlds
    agreements: Floats  # (foreign shares, encoders) with the vote

    @property
    def unexplained(self) -> Floats:
        """By trust and foreign share: the rows where the vote is luck, or no probe follows it."""
        return 1 - np.outer(TRUSTS, self.agreements.max(axis=1))


def weigh_worlds(predictions: Codes, vote: Vote, survey: Survey, task: Task) -> Worlds:
    n_classes, pool = task.n_classes, np.arange(task.n_labeled, len(task.rows))
    row_weights = survey.membership[:, pool] / len(pool)

    def by_class(values: Floats, codes: Codes) -> Floats:
        return np.array([np.bincount(codes, values * w, n_classes) for w in row_weights])

    # By foreign share and class: the pool's share that is voted so, predicted so, and both.
    voted = row_weights @ vote.shares[task.n_labeled :]
    predicted = np.array([by_class(np.ones(len(pool)), each[pool]) for each in predictions])
    agreed = np.array([by_class(vote.support(pool, p[pool]), p[pool]) for p in predictions])

    agreements = agreed.sum(axis=2).T
    prior = np.transpose([_trust_prior(vote, survey, each.max(), task) for each in agreements])
    foreign = np.where(FOREIGN_SHARES, _FOREIGN / (len(FOREIGN_SHARES) - 1), 1 - _FOREIGN)
    logs = np.log(prior * foreign) + _label_fit(voted, vote, survey, task)
    of_kinds, shares, variances = _class_shares(voted, survey, task)
    chances = softmax(logs[..., None] + of_kinds)
    if not len(task.held_out):  # a tidy vote is no sign that the labels mean what it does
        chances = prior[:, :1, None] * softmax(logs[..., None] + of_kinds, axis=(1, 2))

    # The rows that the vote does not explain make up the class shares, and ignore the probes.
    trust = TRUSTS[:, None, None, None]
    explained = trust * voted[:, None]
    rest = (shares - explained).clip(1e-9)
    rest *= (1 - trust) / rest.sum(axis=-1, keepdims=True)
    scale = shares / (explained + rest)
    parts = (scale * trust, agreed), (scale * rest, predicted)
    accuracies = sum(np.einsum("tfkc,efc->tfke", weight, hits) for weight, hits in parts)
    hits = sum(((chances[..., None] * w).sum(axis=(0, 2)) * each).sum(axis=1) for w, each in parts)
    recalls = hits / np.tensordot(chances, shares, 3)
    return Worlds(chances, shares, variances, np.asarray(accuracies), recalls, agreements)


def _trust_prior(vote: Vote, survey: Survey, agreement: float, task: Task) -> Floats:
    expected = (
        _BASE
        - _BY_SEPARATION * np.log1p(-vote.separation)
        + _BY_BETWEEN * np.log(survey.between + 1e-6)
        + _BY_AGREEMENT * agreement
        + _BY_WIDTH * np.log(np.clip(vote.freedom / WIDE, 1 / WIDE, 1))
    )
    likely = softmax(-np.square((_LOG_ODDS - expected) / _SPREAD) / 2)
    uniform = TRUSTS[1:] * (1 - TRUSTS[1:])
    useless = _NO_TRUST + _WEAK_SIGNS * expit(-expected)
    useless += max(_UNCHECKED - useless, 0) * 0.5 ** len(task.held_out)
    useful = (1 - _ANY_TRUST) * likely + _ANY_TRUST * uniform / uniform.sum()
    return np.append(useless, (1 - useless) * useful)


def _label_fit(voted: Floats, vote: Vote, survey: Survey, task: Task) -> Floats:
    """The log-likelihood of the held-out rows given their labels, by trust and foreign share."""
    rows, trust = task.held_out, TRUSTS[:, None, None]
    labels = task.codes[rows]
    by_luck = (1 - trust) * task.class_sizes[labels] / task.n_labeled
    ratios = (trust * vote.support(rows, labels) + by_luck) / (trust * voted[:1, labels] + by_luck)
    of_labels = np.log((1 - _LABEL_NOISE) * ratios + _LABEL_NOISE).sum(axis=2)
    # A class that the vote gives many foreign rows has fewer rows to draw its labelled ones from.
    thinning = (voted[0, labels] + 1e-9) / (voted[:, labels] + 1e-9)
    of_rows = np.log((1 - _ODD_ROWS) * survey.membership[:, rows] * thinning + _ODD_ROWS).sum(
        axis=1
    )
    return _LABEL_WORTH * of_labels + _MEMBERSHIP_WORTH * of_rows


def _class_shares(voted: Floats, survey: Survey, task: Task) -> tuple[Floats, Floats, Floats]:
    """Each kind's log weight, shares and variance, after the vote's shares and the pool's lean.

    Each kind is a Dirichlet distribution, updated as if it were normal with one variance.
    """
    n_classes, sizes, trust = task.n_classes, task.class_sizes, TRUSTS[:, None, None, None]
    counts = np.array([np.full(n_classes, _EVEN_ROWS), sizes + 1, np.full(n_classes, _ANY_ROWS)])
    totals = counts.sum(axis=1, keepdims=True)
    logs, shares, variances = (
        np.log(_kind_prior(sizes)),
        counts / totals,
        1 / n_classes / (totals + 1),
    )

    vote_error = (_VOTE_ERRORS[0] + _VOTE_ERRORS[1] * (1 - trust)) / n_classes**2
    vote_error += 1 / (n_classes * task.n_pool)
    contrast = np.hypot(max(survey.contrast, 0), 1) * bool(len(task.held_out))
    for seen, slope, noise in (
        (voted[:, None] - (1 - trust) / n_classes, trust, vote_error),
        (survey.lean + contrast * sizes / task.n_labeled, contrast, _LEAN_VARIANCE),
    ):
        surprise, spread = seen - slope * shares, noise + slope**2 * variances
        logs = logs - (surprise**2 / spread).sum(axis=-1) / 2
        logs -= (n_classes - 1) / 2 * np.log(spread[..., 0])
        shares, variances = (
            shares + variances * slope * surprise / spread,
            variances * noise / spread,
        )
    shares = shares.clip(0.01 / n_classes)
    return logs, shares / shares.sum(axis=-1, keepdims=True), variances[..., 0]


def _kind_prior(sizes: Integers) -> Floats:
    """Labelled classes of one size were picked so, and say nothing of the pool's shares."""
    m, n_classes = sizes.sum(), len(sizes)
    at_random = _DRAWN_AT_RANDOM if np.ptp(sizes) else 1e-9
    # How much likelier these sizes are from even shares than from any.
    even = gammaln(m + n_classes) - gammaln(n_classes) - gammaln(sizes + 1).sum()
    even = np.exp(min(even - m * np.log(n_classes), 0))
    picked = 1 - at_random
    return np.array(
        [(1 - _UNEVEN) * (at_random * even + picked), _UNEVEN * at_random, _UNEVEN * picked]
    )
