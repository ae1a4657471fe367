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
    """What would be dropped if the rows that are kept were searched again, more loosely."""

    radius: float
    similarity: float | None  # 1 - radius, where distances are cosine or all rows have length 1
    n_dropped: int  # in all
    examples: Integers  # (E, 2) dropped rows and their stand-ins, the farthest apart


def levels_of(job: Job, kept: Indices, turns: Indices, passes: Passes) -> list[Level]:
    """`job` has X, and perhaps `against`."""
    if len(kept) < 2:
        return []
    matrix = selected(job.sets[0].matrix, kept, passes.is_frugal)
    is_cosine = job.metric == "cosine" or all(_has_unit_rows(rows.matrix) for rows in job.sets)
    metric, radii = "cosine" if is_cosine else job.metric, 1 - np.array(_SIMILARITIES)
    if not is_cosine:  # as for unit rows in all directions, of which a typical two have no likeness
        radii = np.array([float(f"{r:.2g}") for r in radii**0.5 * typical_distance(matrix, metric)])
    step = 1 + len(kept) // _SAMPLED_ROWS
    sampled = count_pairs(matrix[::step], None, radii, metric=metric, threads=passes.threads).total
    if not len(radii := radii[2 * step**2 * sampled <= most_pairs(len(kept))]):
        return []
    to_known = np.full(len(kept), np.nan)
    for rows in job.sets[1:]:
        across = labeled_job(matrix, None, rows.matrix, metric, None)[0]
        to_known = distances_to_second_set(across, radii[-1], passes, 0.5)
    pairs = near_pairs(labeled_job(matrix, None, None, metric, None)[0], radii[-1], passes)
    if pairs is None:
        return []
    levels = []
    for radius, similarity in zip(radii.tolist(), _SIMILARITIES, strict=False):
        keeper = Keeper(turns[kept], to_known <= radius)
        near = Pairs(*(column[pairs.distance <= radius] for column in pairs))
        keeper.drop(near)
        keeper.assign(near)
        farthest = np.argsort(-keeper.distances, kind="stable")[:_EXAMPLES]
        farthest = farthest[keeper.distances[farthest] > 0]
        examples = kept[np.column_stack([farthest, keeper.copy_of[farthest]])]
        n_dropped = job.n_rows - int(keeper.is_kept.sum())
        levels.append(Level(radius, similarity if is_cosine else None, n_dropped, examples))
    return levels


def _has_unit_rows(matrix: Matrix) -> bool:
    lengths = (row_lengths(np.asarray(block, np.float64)) for _, block in row_blocks(matrix))
    return all((abs(each - 1) < 0.01).all() for each in lengths)
