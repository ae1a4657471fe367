"""Rows that belong to no class.

Two measures, since each misses what the other sees. Damaged rows lie far from every class, in
directions in which the classes hardly vary. Rows about something else often lie near the middle of
the data, and so near everything, but point away from even their nearest rows.
"""

import numpy as np

from .._base.intervals import normal_reach
from .._base.labels import rows_by_class
from .._base.matrix import row_blocks
from .._base.types import Floats, Indices, Integers, Matrix
from .._counting import Neighbors

# In robust standard deviations. It trades planted rows found against clean rows listed, and was set
# on cifar10 and banking77 with bench/wrong_labels.py.
STRANGE = 3.5
# Guards, not tuned. In few dimensions an angle says only how near a row is to the origin.
_WIDTH_FOR_ANGLES, _LEAST_COSINE_DISTANCE = 32, 0.01
_ROWS_FOR_A_CLASS_SCALE, _FEWEST_ROWS, _LEAST_SPREAD = 10, 20, 0.01
_QUARTILE_ERROR = 1.65  # of the spread of n normal values, relative, times the root of n


def strangeness(to_nearest_class: Floats, cosines: Floats, codes: Integers) -> Floats:
    """How far out each row is, by its squared distance to a class and `cosine_distances`."""
    if len(codes) < _FEWEST_ROWS:
        return np.zeros(len(codes))
    # The further half of the list, so that a few strays cannot vouch for one another.
    angles = np.sqrt(cosines[:, cosines.shape[1] // 2 :]).mean(axis=1)
    by_angle = _standard_scores(angles, codes) * (angles**2 > _LEAST_COSINE_DISTANCE)
    return np.maximum(by_angle, _standard_scores(np.sqrt(to_nearest_class.clip(0)), codes))


def cosine_distances(matrix: Matrix, rows: Indices, neighbors: Neighbors, metric: str) -> Floats:
    """From `rows` to their neighbours, by the law of cosines; 0 where they mean nothing."""
    if matrix.shape[1] < _WIDTH_FOR_ANGLES:
        return np.zeros_like(neighbors.distances)
    if metric == "cosine":
        return neighbors.distances
    blocks = row_blocks(np.broadcast_to(rows[:, None], (len(rows), matrix.shape[1])), 2**16)
    with np.errstate(
        all="ignore"
    ):  # a row of zeros has no direction, and counts as at a right angle
        points = (matrix[block[:, 0]].astype(np.float64) for _, block in blocks)
        norms = np.sqrt(np.concatenate([np.einsum("ij,ij->i", part, part) for part in points]))
        own, theirs = norms[:, None], norms[neighbors.rows]
        apart = (neighbors.distances**2 - (own - theirs) ** 2) / (2 * own * theirs)
    return np.where(np.isfinite(apart), apart, 1).clip(0, 2)


def _standard_scores(lengths: Floats, codes: Integers) -> Floats:
    """By the median and the upper quartile. A loose class is first drawn in to the usual size."""
    usual, lengths = np.median(lengths), lengths.copy()
    for rows in rows_by_class(codes):
        if len(rows) >= _ROWS_FOR_A_CLASS_SCALE and (own := np.median(lengths[rows])) > usual:
            lengths[rows] *= usual / own
    middle, upper = np.quantile(lengths, [0.5, 0.75])
    spread = max((upper - middle) / normal_reach(0.5), _LEAST_SPREAD * middle)
    spread *= 1 + _QUARTILE_ERROR / len(lengths) ** 0.5  # few rows often seem tighter than they are
    return (lengths - middle) / spread if spread else np.zeros(len(lengths))
