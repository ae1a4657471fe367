"""Which labels are likely wrong, if mistakes favour no class? swaps.py finds those that do.

Two judges, neither of which sees a row's own label, say how well each class fits the row: a vote
of its nearest rows, which follows any shape, and a linear discriminant, which is far less noisy
where classes are blobs. The labels themselves decide how much each judge counts, and what share
of them is wrong. Bayes' rule then gives each row's chance of being one of those.
"""

from itertools import product

import numpy as np

from .._base.types import Floats, Integers

_DISCRIMINANT_WEIGHTS = (0, *np.geomspace(1 / 64, 8, 13))
_VOTE_WEIGHTS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2)
_WRONG_SHARES = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3])
_NEARLY_AS_LIKELY = 1.0  # in log-likelihood
_PRIOR_VOTE = 0.3  # added to the neighbours' vote of 1, spread over the classes by size


class EvenNoise:
    """Wrong labels that fall evenly on the other classes, fitted to a sample of the rows.

    Each row comes as its log-likelihoods, the codes of its nearest rows, and its own code.
    """

    def __init__(
        self, likelihoods: Floats, voters: Integers, codes: Integers, prior: Floats
    ) -> None:
        self._prior = prior
        evidence = np.stack([likelihoods, _vote_log_ratios(voters, prior)])
        self._weights, self._wrong_share = _fit(evidence, codes, prior)

    def judge(
        self, likelihoods: Floats, voters: Integers, codes: Integers
    ) -> tuple[Floats, Integers]:
        """Each row's chance of a wrong label, and the other class that fits it best."""
        logits = self._weights[0] * likelihoods + np.log(self._prior)
        if self._weights[1]:
            logits += self._weights[1] * _vote_log_ratios(voters, self._prior)
        own = np.arange(len(codes)), codes
        fit = logits[own]
        logits[own] = -np.inf
        best = logits.max(axis=1)
        against = best + np.log(np.exp((logits - best[:, None]).clip(-60)).sum(axis=1)) - fit
        odds = self._wrong_share / (1 - self._wrong_share) / (len(self._prior) - 1)
        return np.exp(-np.logaddexp(0, -against - np.log(odds))), logits.argmax(axis=1)


def _vote_log_ratios(voters: Integers, prior: Floats) -> Floats:
    """The log of each class's vote over its share of the rows. Nearer voters count for more."""
    n, k = voters.shape
    weights = 1 / np.sqrt(np.arange(1, k + 1))
    cells = np.arange(n)[:, None] * (len(prior) + 1) + voters + 1  # column 0 takes the -1s
    votes = np.bincount(cells.ravel(), np.tile(weights / weights.sum(), n), n * (len(prior) + 1))
    return np.log(votes.reshape(n, -1)[:, 1:] / prior + _PRIOR_VOTE)


def _fit(evidence: Floats, codes: Integers, prior: Floats) -> tuple[Floats, float]:
    """The judges' weights, and the share of wrong labels, under which the labels are likeliest."""
    # Classes go first and in float32, which makes each try several times faster.
    likelihoods, votes = np.ascontiguousarray(evidence.transpose(0, 2, 1).clip(-1e4), np.float32)
    log_prior, own = np.log(prior, dtype=np.float32)[:, None], (codes, np.arange(len(codes)))
    tries = np.array(list(product(_DISCRIMINANT_WEIGHTS, _VOTE_WEIGHTS)), np.float32)
    wrong = _WRONG_SHARES[:, None]
    scores = np.empty((len(tries), len(wrong)))
    for place, (for_likelihoods, for_votes) in enumerate(tries):
        logits = log_prior + for_likelihoods * likelihoods + for_votes * votes
        odds = np.exp((logits - logits.max(axis=0)).clip(-60))
        fit = odds[own] / odds.sum(axis=0)
        scores[place] = np.log((1 - wrong) * fit + wrong * (1 - fit) / (len(prior) - 1)).sum(axis=1)
    # Where classes lie far apart, timid judges explain stray labels as well as wrong labels do.
    # Prefer the second reading: take the largest share that fits nearly as well as the best.
    share = np.flatnonzero(scores.max(axis=0) >= scores.max() - _NEARLY_AS_LIKELY)[-1]
    return tries[scores[:, share].argmax()].astype(np.float64), float(_WRONG_SHARES[share])
