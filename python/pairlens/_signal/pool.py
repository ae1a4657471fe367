"""Combine predictors into one calibrated predictor, and score it on rows that it has not seen.

The pooled probability is (1 - noise) * softmax(log prior + sum of weight * scores) + noise * prior.
A product of predictors adds up independent evidence whatever the scale or width of its source, and
`noise` keeps one wrong label from costing without bound.

The weights are never negative: a leave-one-out score leans slightly against the row's own label,
and a negative weight would read the label from that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .._base.types import Floats, Indices
from .predictors import Scores
from .sample import Sample

# Nats of training loss that it costs to add scores of unit spread. It matters with few labels.
_PRICE = 0.5
_VALUES_A_FIT, _FEWEST_ROWS_A_FIT = 500_000, 128  # bound the time; there are under ten weights


class PricedScores(NamedTuple):
    """Scores for each row and class, and the penalty for using them at weight 1.

    A pool's price is what its parts cost. Pooling it again with a copy of itself thus gains
    nothing, where a fresh penalty would let it grow bolder and pass that off as signal.
    """

    scores: Scores
    price: float
    sources: frozenset[str]


def priced(name: str, scores: Scores) -> PricedScores:
    scores -= scores.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", scores, scores).mean(dtype=float) / scores.shape[1])
    return PricedScores(scores, _PRICE * float(spread), frozenset([name]))


def pool(parts: Sequence[PricedScores], sample: Sample) -> tuple[PricedScores, Floats]:
    """The pooled scores, and each row's loss in bits, under weights from the other folds."""
    n, n_classes = sample.n_scored, len(sample.sizes)
    pooled, losses = np.zeros((n, n_classes), np.float32), -np.log2(sample.prior[sample.scored])
    parts = [part for part in parts if part.price > 0]
    if not parts:
        return PricedScores(pooled, 0.0, frozenset()), losses
    paid = np.zeros(len(parts))
    for training, held_out in sample.folds:
        training = training[: max(_FEWEST_ROWS_A_FIT, _VALUES_A_FIT // n_classes)]
        weights, noise = _fit(_gather(parts, training), sample.codes[training], sample)
        for rows in np.array_split(held_out, 1 + len(held_out) * n_classes // _VALUES_A_FIT):
            logits = np.tensordot(weights, _gather(parts, rows), 1)
            codes = sample.codes[rows]
            sure = _probabilities(logits, sample)[codes, np.arange(len(rows))]
            losses[rows] = -np.log2((1 - noise) * sure + noise * sample.prior[codes])
            pooled[rows] = logits.T
        paid += weights / len(sample.folds)
    used = [p.sources for p, price in zip(parts, paid, strict=True) if price > 0.05 * paid.sum()]
    return PricedScores(pooled, float(paid.sum()), frozenset().union(*used)), losses


def _gather(parts: Sequence[PricedScores], rows: Indices) -> Floats:
    """(parts, classes, rows), scaled so that a weight of 1 costs 1 nat."""
    return np.array([part.scores[rows].T / part.price for part in parts], np.float64, order="C")


def _probabilities(logits: Floats, sample: Sample) -> Floats:
    return softmax(logits + np.log(sample.prior)[:, None], axis=0)


def _fit(scores: Floats, codes: Indices, sample: Sample) -> tuple[Floats, float]:
    own, base = (codes, np.arange(len(codes))), sample.prior[codes]
    flat = scores.reshape(len(scores), -1)

    def objective(parameters: Floats) -> tuple[float, Floats]:
        weights, noise = parameters[:-1], np.exp(parameters[-1])
        chances = _probabilities((weights @ flat).reshape(scores.shape[1:]), sample)
        sure = chances[own]
        mixed = (1 - noise) * sure + noise * base
        chances[own] -= 1
        chances *= (1 - noise) * sure / mixed
        slopes = np.append(flat @ chances.ravel() + 1, noise * np.sum((sure - base) / mixed))
        return (weights.sum() - np.log(mixed).sum()) / len(codes), slopes / len(codes)

    least = -np.log(len(sample.codes) + 1)
    start = np.append(np.full(len(scores), _PRICE / len(scores)), max(least, np.log(0.01)))
    bounds = [(0, np.inf)] * len(scores) + [(least, np.log(0.5))]
    options = {"maxiter": 100, "ftol": 1e-6}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return best[:-1], float(np.exp(best[-1]))
