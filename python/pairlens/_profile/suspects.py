"""Which labels are likely wrong?

Two judges, neither of which sees a row's own label, say how well each class fits the row: a vote
of its nearest rows, which follows any shape, and a linear discriminant, which is far less noisy
where classes are blobs. The labels themselves decide how much each judge counts, and what share
of them is wrong. Bayes' rule then gives each row's chance of being one of those.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from .._base.labels import Labels
from .._base.types import Floats, Integers, Matrix
from .._counting import Neighbors
from .linear_judge import linear_judge
from .parts import Suspects

_DISCRIMINANT_WEIGHTS = (0, *np.geomspace(1 / 64, 8, 13))
_VOTE_WEIGHTS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2)
_WRONG_SHARES = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3])
_NEARLY_AS_LIKELY = 1.0  # in log-likelihood
_PRIOR_VOTE = 0.3  # added to the neighbours' vote of 1, spread over the classes by size
_BLOCK_CELLS = 2**15  # rows × classes at a time
_FITTED_ROWS = (256, 2048)  # the weights are fitted on one block, stretched or cut to this range


def find_suspects(
    matrix: Matrix, labels: Labels, neighbors: Neighbors, metric: str, seed: int
) -> tuple[Floats, Suspects]:
    """Each row's suspicion, and the rows above 1/2. `neighbors` is among the labelled rows."""
    suspicion, suggested = np.full(len(matrix), np.nan), np.full(len(matrix), -1)
    judged = np.flatnonzero(labels.sizes > 1)
    if len(judged) > 1:
        labeled = np.flatnonzero(labels.codes >= 0)
        renumbered = np.full(len(labels.sizes), -1)
        renumbered[judged] = np.arange(len(judged))
        codes = renumbered[labels.codes[labeled]]
        by_class = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        rows, voters = labeled[by_class], codes[neighbors.rows[by_class]]
        rng = np.random.default_rng(seed)
        discriminant = linear_judge(matrix, rows, codes[by_class], metric, rng)
        suspicion[rows], rivals = _judge(discriminant, voters, codes[by_class], rng)
        suggested[rows] = judged[rivals]
    rows = np.flatnonzero(suspicion > 0.5)
    rows = rows[np.argsort(-suspicion[rows], kind="stable")]
    given = labels.codes[rows].astype(np.int64)
    return suspicion, Suspects(rows, suspicion[rows], given, suggested[rows])


def _judge(
    discriminant: Callable[[Integers], Floats],
    voters: Integers,
    codes: Integers,
    rng: np.random.Generator,
) -> tuple[Floats, Integers]:
    """Each row's chance of a wrong label, and the other class that fits it best."""
    n, prior = len(codes), np.bincount(codes) / len(codes)
    step = max(16, _BLOCK_CELLS // len(prior))

    def evidence(places: Integers) -> Floats:
        votes = _vote_log_ratios(voters[places], prior)
        return np.stack([discriminant(places), votes])

    sample = np.sort(rng.permutation(n)[: np.clip(step, *_FITTED_ROWS)])
    weights, wrong_share = _fit(evidence(sample), codes[sample], prior)
    suspicion, rivals = np.empty(n), np.empty(n, np.int64)
    for places in np.split(np.arange(n), range(step, n, step)):
        logits = np.log(prior) + np.tensordot(weights, evidence(places), 1)
        own = np.arange(len(places)), codes[places]
        fit = logits[own]
        logits[own] = -np.inf
        rivals[places], best = logits.argmax(axis=1), logits.max(axis=1)
        against = best + np.log(np.exp(logits - best[:, None]).sum(axis=1)) - fit
        log_odds = against + np.log(wrong_share / (1 - wrong_share) / (len(prior) - 1))
        suspicion[places] = np.exp(-np.logaddexp(0, -log_odds))
    return suspicion, rivals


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
