"""Estimators of H(Y | blocks). Each gives a loss in bits for every row, whose mean is the estimate.

Signals are differences of these losses, so every estimator obeys the chain rule exactly.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from .._base.types import Floats, Mask
from .._counting import PairCounts, count_pairs, default_radii, nearest_neighbors
from .blocks import Block, joint_cells, refine, side_by_side
from .pool import PricedScores, pool, priced
from .predictors import predictions
from .sample import Sample

_PROBE_STRENGTHS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
_ROSS_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Fit:
    """What some blocks say about the labels."""

    blocks: tuple[Block, ...]
    losses: Floats
    model: str
    hits: Mask | None = None  # whether each row's likeliest class is its own
    pooled: PricedScores | None = None

    @property
    def entropy(self) -> float:
        return float(self.losses.mean())


Extend = Callable[[Fit, Block], Fit]


def no_features(sample: Sample) -> Fit:
    codes = sample.scored
    return Fit((), -np.log2(sample.prior[codes]), "class sizes", codes == sample.prior.argmax())


def estimator(method: str, sample: Sample) -> Extend:
    """The function that adds one more block to a fit."""
    if method == "auto":
        return _Pooled(sample).extend

    def extend(fit: Fit, block: Block) -> Fit:
        blocks = (*fit.blocks, block)
        if method == "probe":
            return _probe(blocks, sample)
        return Fit(blocks, _LOSSES[method](blocks, sample), method)

    return extend


class _Pooled:
    """The default: pool what the old blocks say, what the new one says, and what all say at once.

    Every held-out cross-entropy bounds the entropy from above, so the least one is kept. The old
    fit is among them, and so a signal is never negative.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._alone: dict[Block, Fit] = {}

    def extend(self, fit: Fit, block: Block) -> Fit:
        if any(old.spans(block) for old in fit.blocks):
            return fit
        if block not in self._alone:
            self._alone[block] = self._pool((block,), [])
        blocks, candidates = (*fit.blocks, block), [fit, self._alone[block]]
        if fit.blocks:
            candidates.append(self._pool(blocks, [c.pooled for c in candidates if c.pooled]))
        best = min(candidates, key=lambda candidate: candidate.entropy)
        return replace(best, blocks=blocks)

    def _pool(self, blocks: tuple[Block, ...], known: list[PricedScores]) -> Fit:
        fresh = [priced(*found) for found in predictions(blocks, self._sample)]
        pooled, losses = pool([*known, *fresh], self._sample)
        hits = (pooled.scores + np.log(self._sample.prior)).argmax(axis=1) == self._sample.scored
        return Fit(
            blocks, losses, " + ".join(sorted(pooled.sources)) or "class sizes", hits, pooled
        )


def neighbor_losses(counts: PairCounts, k: int) -> Floats:
    """-log2 of the smoothed share of a row's own label, at the first radius that holds k rows.

    `counts` has per-point counts of labelled rows, at increasing radii.
    """
    assert counts.point_same is not None and counts.point_total is not None
    enough = counts.point_total >= np.minimum(k, counts.point_total[:, -1:])
    at = np.arange(counts.n), enough.argmax(axis=1)
    prior = counts.class_sizes[counts.codes] / (counts.n - 1 + len(counts.classes))
    return -np.log2((counts.point_same[at] + prior) / (counts.point_total[at] + 1))


def _neighbors(blocks: Sequence[Block], sample: Sample) -> Floats:
    columns = side_by_side(blocks)
    radii = np.append(0, default_radii(columns, threads=sample.threads))
    counts = count_pairs(
        columns, sample.codes, radii, per_point=True, threads=sample.threads, device=sample.device
    )
    return neighbor_losses(counts, sample.k)


def _ross(blocks: Sequence[Block], sample: Sample) -> Floats:
    """Ross (2014), with every tied row counted, so that it also holds for discrete features."""
    columns, codes = side_by_side(blocks), sample.codes
    n, sizes = len(codes), sample.sizes[codes]
    k = min(sample.k, int(sizes.max()) - 1)
    found = nearest_neighbors(columns, codes, k, among="same", threads=sample.threads)
    reach = found.distances[np.arange(n), np.minimum(k, sizes - 1) - 1]
    nats = digamma(n) - digamma(sizes)
    # Each row has a radius of its own: count a batch at all of its radii, and keep the diagonal.
    for rows in np.array_split(np.argsort(reach), 1 + n // _ROSS_ROWS):
        radii, position = np.unique(reach[rows], return_inverse=True)
        counts = count_pairs(
            columns[rows],
            codes[rows],
            radii,
            against=(columns, codes),
            per_point=True,
            threads=sample.threads,
            device=sample.device,
        )
        assert counts.point_same is not None and counts.point_total is not None
        at = np.arange(len(rows)), position
        nats[rows] += digamma(counts.point_same[at] - 1) - digamma(counts.point_total[at] - 1)
    return no_features(sample).losses - nats / np.log(2)


def _probe(blocks: tuple[Block, ...], sample: Sample) -> Fit:
    """Out-of-fold logistic regression, weakening its penalty for as long as that helps."""
    columns, codes = side_by_side(blocks), sample.codes
    probes = [LogisticRegression(warm_start=True, max_iter=200) for _ in sample.folds]
    best = Fit(blocks, np.full(len(codes), np.inf), "probe")
    for strength in _PROBE_STRENGTHS:
        chances, hits = np.empty(len(codes)), np.empty(len(codes), bool)
        for probe, (training, held_out) in zip(probes, sample.folds, strict=True):
            with warnings.catch_warnings():
                # A probe that stopped early still gives a valid held-out loss.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")  # said already
                probe.set_params(C=strength).fit(columns[training], codes[training])
            predicted = probe.predict_proba(columns[held_out])
            chances[held_out] = predicted[np.arange(len(held_out)), codes[held_out]]
            hits[held_out] = predicted.argmax(axis=1) == codes[held_out]
        losses = -np.log2((len(codes) * chances + sample.prior[codes]) / (len(codes) + 1))
        if losses.mean() >= best.entropy:
            break
        best = Fit(blocks, losses, "probe", hits)
    return best


def _exact(blocks: Sequence[Block], sample: Sample) -> Floats:
    """The conditional entropy of the table itself, each distinct row being one value."""
    cells = joint_cells(blocks)
    with_label = refine(cells, sample.codes)
    return np.log2(np.bincount(cells)[cells] / np.bincount(with_label)[with_label])


_LOSSES = {"neighbors": _neighbors, "ross": _ross, "exact": _exact}
METHODS = ("auto", "neighbors", "ross", "probe", "exact")
