"""Help in choosing a radius: what each of several would drop, from one search."""

from dataclasses import dataclass

import numpy as np

from .._base.matrix import row_blocks
from .._base.points import row_lengths
from .._base.types import Indices, Integers, Matrix
from .._counting import Job, Pairs, Passes, count_pairs, labeled_job
from .._counting.scale import selected
from .._stats.copies import typical_distance
from .near import Keeper, distances_to_second_set, most_pairs, near_pairs

_SIMILARITIES = 0.99, 0.98, 0.95, 0.9, 0.85, 0.8
_SAMPLED_ROWS = 4096  # their pairs show which levels have few enough to list
_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Level:
    """What a looser radius would drop."""

    radius: float
    similarity: float | None  # 1 - radius, where distances are cosine or all rows have length 1
    n_dropped: int
    examples: Integers  # (E, 2) dropped rows and their stand-ins, the farthest apart


def levels_of(job: Job, copy_of: Indices, turns: Indices, passes: Passes) -> list[Level]:
    """`job` has X, and perhaps `against`."""
    rows, sizes = np.arange(job.n_rows), np.bincount(copy_of + 1)[1:]
    if sizes @ (sizes - 1) > most_pairs(job.n_rows) / 2:  # a mass of copies would fill the list
        rows = np.flatnonzero(copy_of == rows)
    if len(rows) < 2:
        return []
    matrix = selected(job.sets[0].matrix, rows, passes.is_frugal)
    is_cosine = job.metric == "cosine" or all(_has_unit_rows(own.matrix) for own in job.sets)
    metric, radii = "cosine" if is_cosine else job.metric, 1 - np.array(_SIMILARITIES)
    if not is_cosine:  # as for unit rows in all directions, of which a typical two have no likeness
        radii = np.array([float(f"{r:.2g}") for r in radii**0.5 * typical_distance(matrix, metric)])
    size = min(len(rows), _SAMPLED_ROWS)
    sample = matrix[np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))]
    sampled = count_pairs(sample, None, radii, metric=metric, threads=passes.threads).total
    if not len(radii := radii[2 * (len(rows) / size) ** 2 * sampled <= most_pairs(len(rows))]):
        return []
    to_known = np.full(len(rows), np.nan)
    for other in job.sets[1:]:
        across = labeled_job(matrix, None, other.matrix, metric, None)[0]
        to_known = distances_to_second_set(across, radii[-1], passes, 0.5)
    pairs = near_pairs(labeled_job(matrix, None, None, metric, None)[0], radii[-1], passes)
    if pairs is None:
        return []
    levels = []
    for radius, similarity in zip(radii.tolist(), _SIMILARITIES, strict=False):
        keeper = Keeper(turns[rows], to_known <= radius)
        near = Pairs(*(column[pairs.distance <= radius] for column in pairs))
        keeper.drop(near)
        keeper.assign(near)
        farthest = np.argsort(-keeper.distances, kind="stable")[:_EXAMPLES]
        farthest = farthest[keeper.distances[farthest] > 0]
        examples = rows[np.column_stack([farthest, keeper.copy_of[farthest]])]
        n_dropped = job.n_rows - int(keeper.is_kept.sum())
        levels.append(Level(radius, similarity if is_cosine else None, n_dropped, examples))
    return levels


def _has_unit_rows(matrix: Matrix) -> bool:
    lengths = (row_lengths(np.asarray(block, np.float64)) for _, block in row_blocks(matrix))
    return all((abs(each - 1) < 0.01).all() for each in lengths)
