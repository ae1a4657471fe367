"""The radius within which a label speaks for a row: where near pairs still agree on the class."""

import numpy as np

from .._base.types import Floats, Indices, Singles
from .._counting import count_pairs
from .._stats.distances import squared_distances
from .._stats.sampling import Inputs

# Definitions, not fitted. Agreement is Cohen's kappa between the predicted classes of a pair.
_AGREEMENT = 0.9
_CONGREGATIONS = np.geomspace(0.02, 0.5, 15)  # the least holds until two classes are known
_ROWS, _ROWS_FOR_RADII = 1024, 256
_ROUNDING = 1e-2  # of a distance that comes from float32 products


def trusted_radius(points: Singles, guesses: Indices | None, pool: Inputs) -> float:
    """`points` are in random order, and `guesses` are their predicted classes."""
    half = min(len(points) // 2, _ROWS_FOR_RADII)
    if not half:
        return _ROUNDING
    squares = squared_distances(points[:half], points[half : 2 * half])
    radii: Floats = np.sqrt(np.quantile(squares.astype(np.float64), _CONGREGATIONS)).clip(_ROUNDING)
    if guesses is None:
        return float(radii[0])
    by_chance = np.square(np.bincount(guesses[:_ROWS]) / len(guesses[:_ROWS])).sum()
    counts = count_pairs(points[:_ROWS], guesses[:_ROWS], radii, threads=pool.threads)
    agree = counts.alignment - by_chance > _AGREEMENT * (1 - by_chance)
    return float(radii[agree].max(initial=radii[0]))
