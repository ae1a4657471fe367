"""Rows that belong to no class.

Two measures, since each misses what the other sees. Damaged rows lie far from every class, in
directions in which the classes hardly vary. Rows about something else often lie near the middle of
the data, and so near everything, but point away from even their nearest rows.
"""

import numpy as np

from .._base.matrix import row_blocks
from .._base.types import Floats, Indices, Integers, Matrix
from .._counting import Neighbors
from .._stats.out_of_distribution import scores_by_class

# In robust standard deviations. It trades planted rows found against clean rows listed, and was set
# on cifar10 and banking77 with bench/wrong_labels.py.
OUTLYING = 3.5
# Guards, not tuned. In few dimensions an angle says only how near a row is to the origin.
_WIDTH_FOR_ANGLES, _LEAST_COSINE_DISTANCE = 32, 0.01
_FEWEST_ROWS = 20


def outlier_scores(to_nearest_class: Floats, cosines: Floats, codes: Integers) -> Floats:
    """How far out each row is, by its squared distance to a class and `cosine_distances`."""
    if len(codes) < _FEWEST_ROWS:
        return np.zeros(len(codes))
    # The further half of the list, so that a few strays cannot vouch for one another.
    angles = np.sqrt(cosines[:, cosines.shape[1] // 2 :]).mean(axis=1)
    by_angle = scores_by_class(angles, codes) * (angles**2 > _LEAST_COSINE_DISTANCE)
    return np.maximum(by_angle, scores_by_class(np.sqrt(to_nearest_class.clip(0)), codes))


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
