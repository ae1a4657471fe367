"""Picking the rows that bring most of the doubtful pool near a label.

This is greedy facility location under a Gaussian kernel, as in MaxHerding (Bae, Noh and Sutherland
2024), with each row of the pool weighted by the doubt about its class.
"""

from collections.abc import Iterator

import numpy as np

from .._base.types import Floats, Indices, Singles
from .._counting import nearest_neighbors
from .._stats.distances import squared_distances
from .._stats.sampling import Inputs

# Set by the error in bench/labelling on cifar10, banking77, sentiment and offensive.
_SHARPNESS = 2.0
_MARGIN_SCALE = 0.4  # doubt falls by e over this share of the mean margin
# A block of candidates × targets is the largest array. More picks take a fresh block.
_CANDIDATES, _TARGETS, PICKS_A_BLOCK = 512, 6144, 64


def doubts(scores: Singles) -> Floats:
    """From 1, where two classes tie, down to 0."""
    top = np.partition(scores.astype(np.float64), -2, axis=1)
    margins = top[:, -1] - top[:, -2]
    return np.exp(-margins / (_MARGIN_SCALE * margins.mean() + 1e-12)) + 1e-9


def gaps_to(labeled: Singles, points: Singles, pool: Inputs) -> Floats:
    """Each point's distance to the nearest of `labeled`; infinite if there is none."""
    if not len(labeled) or not len(points):
        return np.full(len(points), np.inf)
    return nearest_neighbors(points, k=1, against=labeled, threads=pool.threads).distances[:, 0]


def herd(
    points: Singles, gaps: Floats, weights: Floats, free: Indices, n: int, pool: Inputs
) -> Iterator[int]:
    """`n` of the places `free`, best first.

    `points` are in random order, and `gaps` are their distances to the nearest label.
    """
    random, targets = np.random.default_rng(pool.seed), points[:_TARGETS]
    nearness = np.exp(-_SHARPNESS * np.square(gaps)).astype(np.float32)
    covered, doubt = nearness[:_TARGETS].copy(), weights[:_TARGETS].astype(np.float32)
    for start in range(0, n, PICKS_A_BLOCK):
        # A weighted sample, which leans to doubtful rows that are far from every label.
        appeal = np.sqrt(weights[free]) * (1.001 - nearness[free])
        lots = random.exponential(size=len(free)) / appeal
        candidates = free[np.argsort(lots)[:_CANDIDATES]]
        kernel = np.exp(-_SHARPNESS * squared_distances(points[candidates], targets))
        gains, picked = np.maximum(kernel - covered, 0) @ doubt, []
        for _ in range(min(PICKS_A_BLOCK, n - start)):
            # Gains only fall, so a best one that stays best when brought up to date is the best.
            fresh = -1
            while (best := int(gains.argmax())) != fresh:
                gains[best], fresh = np.maximum(kernel[best] - covered, 0) @ doubt, best
            yield int(candidates[best])
            covered, gains[best] = np.maximum(covered, kernel[best]), -1
            picked.append(candidates[best])
        nearness[:_TARGETS], free = covered, free[~np.isin(free, picked)]
