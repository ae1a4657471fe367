"""The bounds, drawn out over a range of Lipschitz constants and of shots."""

import numpy as np

from .._base.types import Floats
from .._counting import Neighbors, PairCounts
from ..bounds._checks import around_rows, as_euclidean
from ..bounds._excess import miss_probabilities, upper_limits
from ..bounds._lower import forced_loss, lower_bound_curve, population_floor
from ..bounds._matching import greedy_matching
from .parts import LowerBounds, ShotCurve

_LIPSCHITZ_POINTS = 33
_EPSILON = 0.5
_SHOT_CONGREGATIONS = (0.01, 0.1, 0.5)
_SHOTS = np.array([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000])


def loss_curves(
    counts: PairCounts,
    distinct: PairCounts,
    enemies: Neighbors,
    with_shots: bool,
    confidence: float,
) -> tuple[LowerBounds, tuple[ShotCurve, ...]]:
    """Needs increasing radii. `enemies` are the labelled rows' nearest rows of another label.

    What is said of new rows goes by the counts of the `distinct` rows.
    """
    grid = _lipschitz_grid(counts, enemies)
    columns = _shot_columns(distinct) if with_shots else []
    of_shots = _EPSILON / as_euclidean(counts.radii[columns], counts.metric)
    # One call serves both sets of constants, since the knapsack's sorting is most of the work.
    lipschitz = np.r_[grid, of_shots]
    published = lower_bound_curve(counts, lipschitz, "published")
    knapsack = lower_bound_curve(counts, lipschitz, "knapsack")
    matched = greedy_matching(enemies, counts.metric)
    matching = np.array([forced_loss(matched, at).sum() for at in lipschitz]) / counts.n_labeled
    best = np.maximum.reduce([published, knapsack, matching])
    population = population_floor(best, distinct.n_labeled, confidence)
    curves = (published, knapsack, matching, best, population)
    shot_curves = tuple(
        _shot_curve(distinct, column, float(at), float(floor), confidence)
        for column, at, floor in zip(columns, of_shots, best[len(grid) :], strict=True)
    )
    return LowerBounds(grid, *(curve[: len(grid)] for curve in curves)), shot_curves


def _lipschitz_grid(counts: PairCounts, enemies: Neighbors) -> Floats:
    """From where most different-label pairs force a full loss, to where few force any."""
    nearest = as_euclidean(enemies.distances[:, 0], counts.metric)
    nearest = nearest[(nearest > 0) & np.isfinite(nearest)]
    typical = counts.radii[counts.different.searchsorted(0.9 * counts.different[-1])]
    far = float(as_euclidean(typical, counts.metric)) or 1.0
    near = min(float(np.quantile(nearest, 0.01)), far) if len(nearest) else far
    return np.geomspace(1 / far, 2 / near, _LIPSCHITZ_POINTS)


def _shot_columns(counts: PairCounts) -> list[int]:
    wanted = np.array(_SHOT_CONGREGATIONS) * counts.total[-1]
    return [int(k) for k in np.unique(counts.total.searchsorted(wanted)) if counts.radii[k] > 0]


def _shot_curve(
    counts: PairCounts, column: int, lipschitz: float, lower_bound: float, confidence: float
) -> ShotCurve:
    same, _ = around_rows(counts, "profile")
    labeled = counts.codes >= 0
    sizes = counts.class_sizes[counts.codes[labeled]]
    # Stop before a twentieth of the rows are in classes with too few rows to draw from.
    shots = _SHOTS[: max(1, _SHOTS.searchsorted(np.quantile(sizes, 0.05, method="lower")))]
    probability = miss_probabilities(same[labeled, column], sizes, shots)
    upper = upper_limits(probability, int(sizes.min()), shots, confidence)
    radius, congregation = float(counts.radii[column]), float(counts.congregation[column])
    return ShotCurve(
        radius, congregation, _EPSILON, lipschitz, lower_bound, shots, probability, upper
    )
