"""Estimators of H(Y | blocks). Each gives a loss in bits for every row, whose mean is the estimate.

Signals are differences of these losses, so every estimator obeys the chain rule exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import digamma, softmax

from .._base.caller import warn_caller
from .._base.limits import require_memory
from .._base.types import Floats, Mask
from .._counting import PairCounts, count_pairs, default_radii, nearest_neighbors
from .._stats.copies import equal_in_all
from .._stats.probe import Probes
from .._stats.sampling import FOLDS
from .blocks import Block, joint_cells, side_by_side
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


class Estimator:
    """The default pools what the old blocks say, what the new one says, and what all say at once.

    Every held-out cross-entropy bounds the entropy from above, so the least one is kept. The old
    fit is among them, and so a signal is never negative.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample, self._alone = sample, cache(lambda block: _pooled((block,), [], sample))

    def extend(self, fit: Fit, block: Block) -> Fit:
        blocks, method = (*fit.blocks, block), self._sample.method
        if method == "probe":
            return _probe(blocks, self._sample)
        if method != "auto":
            return Fit(blocks, _LOSSES[method](blocks, self._sample), method)
        if any(old.spans(block) for old in fit.blocks):
            return fit
        fits = [fit, self._alone(block)]
        if fit.blocks:
            fits.append(
                _pooled(blocks, [each.pooled for each in fits if each.pooled], self._sample)
            )
        return replace(min(fits, key=lambda each: each.entropy), blocks=blocks)


def no_features(sample: Sample) -> Fit:
    codes = sample.scored
    return Fit((), -np.log2(sample.prior[codes]), "class sizes", codes == sample.prior.argmax())


def _pooled(blocks: tuple[Block, ...], known: list[PricedScores], sample: Sample) -> Fit:
    fresh = [priced(*found) for found in predictions(blocks, sample)]
    pooled, losses = pool([*known, *fresh], sample)
    hits = (pooled.scores + np.log(sample.prior)).argmax(axis=1) == sample.scored
    return Fit(blocks, losses, " + ".join(sorted(pooled.sources)) or "class sizes", hits, pooled)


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
    what = f"scores for {len(codes):,} rows in {len(sample.sizes):,} classes"
    require_memory(32 * FOLDS * len(codes) * len(sample.sizes), what, "use the method 'auto'")
    best, rows = Fit(blocks, np.full(len(codes), np.inf), "probe"), np.arange(len(codes))
    trained = sample.folds != np.arange(sample.folds.max() + 1)[:, None]
    for strength in _PROBE_STRENGTHS:
        logits = Probes(columns, codes, strength).logits(trained)[sample.folds, :, rows]
        chances, hits = softmax(logits, axis=1)[rows, codes], logits.argmax(axis=1) == codes
        losses = -np.log2((len(codes) * chances + sample.prior[codes]) / (len(codes) + 1))
        if losses.mean() >= best.entropy:
            break
        best = Fit(blocks, losses, "probe", hits)
    return best


def _exact(blocks: Sequence[Block], sample: Sample) -> Floats:
    """The conditional entropy of the table itself, each distinct row being one value."""
    cells = joint_cells(blocks)
    with_label, sizes = equal_in_all([cells, sample.codes]), np.bincount(cells)[cells]
    if (alone := np.sum(sizes == 1)) > max(len(cells) / 2, 16):
        warn_caller(
            f"{alone:,} of {len(cells):,} rows equal no other row, so method 'exact' "
            "reads their labels off the table; use 'auto' unless the features are discrete"
        )
    return np.log2(sizes / np.bincount(with_label)[with_label])


_LOSSES = {"neighbors": _neighbors, "ross": _ross, "exact": _exact}
METHODS = ("auto", "neighbors", "ross", "probe", "exact")
