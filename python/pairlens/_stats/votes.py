"""Votes on a row's class: of its neighbours, and of several predictors together.

Together, a class's probability is (1 - noise) * softmax(log prior + sum of weight * scores) +
noise * prior: a logarithmic opinion pool. It adds up independent evidence whatever the scale of its
source, and `noise`, the share of labels that are drawn at random, bounds the cost of a wrong one.

The weights are never negative: a leave-one-out score leans slightly against the row's own label,
and a negative weight would read the label from that.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .._base.types import Floats, Indices, Integers, Matrix, Singles
from .parallel import raise_if_cancelled

_MOST_WRONG = 0.3  # of the labels


def neighbor_votes(voters: Integers, n_classes: int) -> Singles:
    """(rows, classes), from the codes of each row's nearest rows. Nearer ones count for more."""
    votes, k = np.zeros((len(voters), n_classes + 1), np.float32), voters.shape[1]
    for rank in range(k):
        votes[np.arange(len(voters)), voters[:, rank]] += 1 - rank / k
    return votes[:, :-1]  # the last column took the codes of -1


def log_ratios(votes: Singles, prior: Floats, smoothing: float = 1.0) -> Singles:
    """In place: the log of each class's votes over its prior, with `smoothing` votes spread out."""
    votes /= smoothing * prior
    return np.log1p(votes, out=votes)


def posterior(logits: Floats, prior: Floats) -> Floats:
    """From (classes, rows) weighted scores to the chances of the true class."""
    return softmax(logits + np.log(prior)[:, None], axis=0)


def fit_pool(scores: Matrix, codes: Indices, prior: Floats) -> tuple[Floats, float]:
    """The likeliest weights and noise for (predictors, classes, rows). A weight of 1 costs a nat.

    Where classes lie far apart, timid weights explain stray labels as well as noise does. One
    imagined label that is noise (Laplace's rule) prefers the second reading.
    """
    own, base = (codes, np.arange(len(codes))), prior[codes]
    spreads = scores.std(axis=(1, 2), dtype=float) + 1e-9
    flat = scores.reshape(len(scores), -1) / spreads[:, None]

    def objective(parameters: Floats) -> tuple[float, Floats]:
        raise_if_cancelled()
        weights, noise = parameters[:-1], np.exp(parameters[-1])
        chances = posterior((weights @ flat).reshape(scores.shape[1:]), prior)
        sure = chances[own]
        mixed = (1 - noise) * sure + noise * base
        chances[own] -= 1
        chances *= (1 - noise) * sure / mixed
        slopes = np.append(
            flat @ chances.ravel() + 1 / spreads, noise * np.sum((sure - base) / mixed) - 1
        )
        return (np.sum(weights / spreads) - np.log(mixed).sum() - parameters[-1]) / len(
            codes
        ), slopes / len(codes)

    start = np.append(np.full(len(flat), 1 / len(flat)), np.log(0.02))
    bounds = [(0, np.inf)] * len(scores) + [(-20, np.log(_MOST_WRONG / (1 - 1 / len(prior))))]
    options = {"maxiter": 100, "ftol": 1e-6}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return best[:-1] / spreads, float(np.exp(best[-1]))
