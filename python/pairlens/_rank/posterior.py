"""How the pool may really be labelled, how likely each way is, and each probe's accuracy under it.

A hypothesis has three parts. The vote's *reliability* is the share of the rows on which it is right
by more than luck. A *foreign share* of the pool belongs to no class. The *class shares* are even,
like those of the labelled rows, or unrelated to them. Arrays run over these three, in that order.

The constants here and in auto.py were fitted to true accuracies, and rounded: see bench/ranking.md.
"""

import numpy as np
from scipy.special import expit, gammaln, softmax

from .._base.types import Codes, Floats, Integers
from .._stats.centers import CenterSimilarities
from .._stats.out_of_distribution import scores_by_class
from .task import Task
from .vote import Vote

_LOG_ODDS = np.linspace(-3, 5, 17)
RELIABILITIES = np.append(0, expit(_LOG_ODDS))
_RELIABILITY = RELIABILITIES[:, None, None, None]  # against (hypotheses, classes)
FOREIGN_SHARES = np.array([0, 0.15, 0.3, 0.45])

# Before any label is checked, the log odds of the reliability are expected to grow with how far
# apart the voted classes lie, along their best directions and in all, and with how closely some
# probe finds the same classes.
_BASE, _BY_SEPARATION, _BY_BETWEEN, _BY_AGREEMENT, _SPREAD = -4.6, 2.9, 2.5, 8.8, 1.4
_MISLED = 0.12  # the chance that they say nothing, as where clusters ignore the label
# The prior chances of a useless vote, of foreign rows, and of uneven classes.
_USELESS, _FOREIGN, _UNEVEN = 0.12, 0.4, 0.42
# What a held-out row is worth as a check of the vote, and of how typical a class's rows are. The
# folds share rows, and the signs above saw them.
_LABEL_WORTH, _TYPICALITY_WORTH = 0.47, 0.5
_LABEL_NOISE = 0.07  # bounds what one wrong label, or one odd row, can cost a hypothesis

_EVEN_ROWS, _ANY_ROWS = 400, 0.7  # a class, in the Dirichlet priors of even and of unrelated shares
_DRAWN_AT_RANDOM = 0.9  # the chance that labelled classes of unequal size were not picked so
# The squared errors of a class's share, over its even share. The vote's: least, and if it is
# useless. That of the probes' predictions: least, and with one label a class.
_VOTE_ERRORS, _COUNT_ERRORS = (0.002, 1.1), (0.009, 0.33)
_COUNT_SLOPE = 0.08, 0.64  # of the predicted shares on the true ones: least, and by the skill
_LABELS_TO_COUNT = 50  # a class: past that, the slope is the skill itself
_LABEL_PULL = 1.3  # the slope on the labels' shares, where there is no skill


class Posterior:
    """Over the hypotheses, given the vote, the probes' predictions and the held-out labels."""

    def __init__(self, predictions: Codes, vote: Vote, task: Task) -> None:
        n_classes, pool = task.n_classes, np.arange(task.n_labeled, len(task.rows))
        membership = _membership(vote, task)
        row_weights = membership[:, pool] / len(pool)

        def by_class(values: Floats | float, codes: Codes) -> Floats:
            return np.array([np.bincount(codes, values * w, n_classes) for w in row_weights])

        # By foreign share and class: the pool's share that is voted so, predicted so, and both.
        voted = row_weights @ vote.shares[task.n_labeled :]
        self.predicted = np.array([by_class(1, each[pool]) for each in predictions])
        agreed = np.array([by_class(vote.support(pool, p[pool]), p[pool]) for p in predictions])
        self.agreements = agreed.sum(axis=2).T  # (foreign shares, encoders), with the vote

        foreign = np.where(FOREIGN_SHARES, _FOREIGN / (len(FOREIGN_SHARES) - 1), 1 - _FOREIGN)
        logs = np.log(_reliability_prior(vote, self.agreements.max(axis=1)) * foreign)
        logs += _label_fit(voted[0], membership, vote, task)
        of_kinds, self.shares, self.variances = self._class_shares(voted, vote, task)
        self.chances = softmax(logs[..., None] + of_kinds)

        # A probe is right by luck as often as it predicts a class, and by skill where it follows
        # a vote that is right. The vote is right on no more rows than the class has.
        reliable = np.minimum(_RELIABILITY, self.shares / (voted[:, None] + 1e-9))
        parts = (self.shares, self.predicted), (reliable, agreed - self.predicted * voted)
        self.accuracies = sum(np.einsum("rfkc,efc->rfke", weight, hits) for weight, hits in parts)
        self.mean_shares = np.tensordot(self.chances, self.shares, 3)
        hits = sum(((self.chances[..., None] * w).sum((0, 2)) * each).sum(1) for w, each in parts)
        self.recalls = hits / self.mean_shares

    def _class_shares(self, voted: Floats, vote: Vote, task: Task) -> tuple[Floats, Floats, Floats]:
        """Each kind's log weight, shares and variance, after the vote's and the probes' shares.

        Each kind is a Dirichlet distribution, updated as if it were normal with one variance. The
        probes' shares need adjusting, as in classify-and-count (Forman 2008).
        """
        even, sizes, reliability = 1 / task.n_classes, task.class_sizes, _RELIABILITY
        counts = np.array([0 * sizes + _EVEN_ROWS, sizes + 1, 0 * sizes + _ANY_ROWS])
        totals = counts.sum(axis=1, keepdims=True)
        logs, shares, variances = np.log(_kind_prior(sizes)), counts / totals, even / (totals + 1)

        vote_error = even**2 * (_VOTE_ERRORS[0] + _VOTE_ERRORS[1] * (1 - reliability))
        count_error = even**2 * (_COUNT_ERRORS[0] + _COUNT_ERRORS[1] / sizes.mean())
        skill = reliability * max(self.agreements[0].mean() - even, 0) / (1 - even)
        unskilled = even + _LABEL_PULL * (sizes / task.n_labeled - even)
        slope = _COUNT_SLOPE[0] + _COUNT_SLOPE[1] * skill
        slope += (skill - slope) / (1 + (_LABELS_TO_COUNT / sizes.mean()) ** 2)
        counted = np.where(vote.is_constant[:, None], unskilled, self.predicted[:, 0]).mean(axis=0)
        for seen, by_luck, gain, error in (
            (voted[:, None], even, reliability, vote_error),
            (counted, unskilled, slope, count_error),
        ):
            surprise = seen - (1 - gain) * by_luck - gain * shares
            noise = error + even / task.n_pool
            spread = noise + gain**2 * variances
            logs = logs - (surprise**2 / spread).sum(axis=-1) / 2
            logs -= (task.n_classes - 1) / 2 * np.log(spread[..., 0])
            shares = shares + variances * gain * surprise / spread
            variances = variances * noise / spread
        shares = shares.clip(0.01 * even)
        return logs, shares / shares.sum(axis=-1, keepdims=True), variances[:, 0, :, 0]


def _membership(vote: Vote, task: Task) -> Floats:
    """(foreign shares, rows): in proportion to a row's chance of having a class.

    Foreign rows are about the least typical ones, by their angle to the nearest class's centre.
    """
    cosines, nearest = np.empty(len(task.rows)), np.empty(len(task.rows), np.intp)
    for rows, block in CenterSimilarities(vote.points, task.codes).blocks():
        cosines[rows], nearest[rows] = block.max(axis=1), block.argmax(axis=1)
    scores = scores_by_class(np.sqrt((1 - cosines).clip(0)), nearest)
    order = np.sort(scores[task.n_labeled :])
    ranks = (order.searchsorted(scores) + order.searchsorted(scores, "right")) / (2 * len(order))
    membership = expit(20 * (1 - FOREIGN_SHARES[:, None] - ranks))
    membership[0] = 1
    return membership / membership[:, task.n_labeled :].mean(axis=1, keepdims=True)


def _reliability_prior(vote: Vote, agreements: Floats) -> Floats:
    """By reliability and foreign share."""
    expected = (
        _BASE
        - _BY_SEPARATION * np.log1p(-vote.separation)
        + _BY_BETWEEN * np.log(vote.between_share + 1e-6)
        + _BY_AGREEMENT * agreements
    )
    likely = softmax(-np.square((_LOG_ODDS[:, None] - expected) / _SPREAD) / 2, axis=0)
    useful = (1 - _USELESS) * ((1 - _MISLED) * likely + _MISLED / len(likely))
    return np.insert(useful, 0, _USELESS, axis=0)


def _label_fit(voted: Floats, membership: Floats, vote: Vote, task: Task) -> Floats:
    """The held-out rows' log-likelihood given their labels, by reliability and foreign share."""
    rows, labels, reliability = task.held_out, task.codes[task.held_out], RELIABILITIES[:, None]
    by_luck = (1 - reliability) * task.class_sizes[labels] / task.n_labeled
    ratios = reliability * vote.support(rows, labels) + by_luck
    ratios /= reliability * voted[labels] + by_luck
    of_labels = np.log((1 - _LABEL_NOISE) * ratios + _LABEL_NOISE).sum(axis=1)
    of_rows = np.log((1 - _LABEL_NOISE) * membership[:, rows] + _LABEL_NOISE).sum(axis=1)
    return _LABEL_WORTH * of_labels[:, None] + _TYPICALITY_WORTH * of_rows


def _kind_prior(sizes: Integers) -> Floats:
    """Labelled classes of one size were picked so, and say nothing of the pool's shares."""
    m, n_classes = sizes.sum(), len(sizes)
    at_random = _DRAWN_AT_RANDOM if np.ptp(sizes) else 1e-9
    # How much likelier these sizes are from even shares than from any.
    even = gammaln(m + n_classes) - gammaln(n_classes) - gammaln(sizes + 1).sum()
    even = np.exp(min(even - m * np.log(n_classes), 100))
    picked = 1 - at_random
    return np.array(
        [(1 - _UNEVEN) * (at_random * even + picked), _UNEVEN * at_random, _UNEVEN * picked]
    )
