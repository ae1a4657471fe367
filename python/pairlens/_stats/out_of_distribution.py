"""Which rows are unlike every class? A distance says how far out each is, and these how unusual."""

import numpy as np

from .._base.intervals import normal_reach
from .._base.labels import rows_by_class
from .._base.types import Codes, Floats, Indices

_ROWS_FOR_A_CLASS_SCALE = 10
_LEAST_SPREAD = 0.01  # of the median
_QUARTILE_ERROR = 1.65  # of the spread of n normal values, relative, times the root of n


def standard_scores(distances: Floats, usual: Floats) -> Floats:
    """In robust standard deviations of `usual` distances, by their median and upper quartile."""
    middle, upper = np.quantile(usual, [0.5, 0.75])
    spread = max((upper - middle) / normal_reach(0.5), _LEAST_SPREAD * middle)
    spread *= 1 + _QUARTILE_ERROR / len(usual) ** 0.5  # few rows often seem tighter than they are
    return (distances - middle) / spread if spread else np.zeros(len(distances))


def scores_by_class(distances: Floats, codes: Codes | Indices) -> Floats:
    """Standard scores among these rows, once a loose class is drawn in to the usual size."""
    usual, distances = np.median(distances), distances.copy()
    for rows in rows_by_class(codes):
        if len(rows) >= _ROWS_FOR_A_CLASS_SCALE and (own := np.median(distances[rows])) > usual:
            distances[rows] *= usual / own
    return standard_scores(distances, distances)
