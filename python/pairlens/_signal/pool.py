"""Combine predictors into one calibrated predictor, and score it on rows that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.types import Floats, Indices, Singles
from .._stats.parallel import in_parallel
from .._stats.votes import fit_pool, posterior
from .sample import Sample

# Nats of training loss that it costs to add scores of unit spread. It matters with few labels.
_PRICE = 0.5
_VALUES_A_FIT, _FEWEST_ROWS_A_FIT = 500_000, 128  # bound the time; there are under ten weights


class PricedScores(NamedTuple):
    """Scores for each row and class, and the penalty for using them at weight 1.

    A pool's price is what its parts cost. Pooling it again with a copy of itself thus gains
    nothing, where a fresh penalty would let it grow bolder and pass that off as signal.
    """

    scores: Singles
    price: float
    sources: frozenset[str]


def priced(name: str, scores: Singles) -> PricedScores:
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
    folds, step = np.unique(sample.folds), max(_FEWEST_ROWS_A_FIT, _VALUES_A_FIT // n_classes)

    def gathered(rows: Indices) -> Floats:
        """(parts, classes, rows), scaled so that a weight of 1 costs 1 nat."""
        return np.array([part.scores[rows].T / part.price for part in parts], np.float64, order="C")

    def hold_out(fold: int) -> Floats:
        training = np.flatnonzero(sample.folds != fold)[:step]
        weights, noise = fit_pool(gathered(training), sample.codes[training], sample.prior)
        held_out = np.flatnonzero(sample.folds == fold)
        for rows in np.array_split(held_out, 1 + len(held_out) // step):
            logits, codes = np.tensordot(weights, gathered(rows), 1), sample.codes[rows]
            sure = posterior(logits, sample.prior)[codes, np.arange(len(rows))]
            losses[rows] = -np.log2((1 - noise) * sure + noise * sample.prior[codes])
            pooled[rows] = logits.T
        return weights

    paid = np.mean(in_parallel(hold_out, folds, sample.threads), axis=0)
    used = [p.sources for p, price in zip(parts, paid, strict=True) if price > 0.05 * paid.sum()]
    return PricedScores(pooled, float(paid.sum()), frozenset().union(*used)), losses
