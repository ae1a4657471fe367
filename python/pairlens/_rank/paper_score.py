"""Hariharan and Phoo's score, and the pair counts behind it."""

from collections.abc import Iterable

import numpy as np

from .._base.labels import rows_by_class
from .._base.types import Codes, Matrix
from .._counting import count_pairs, pair_distances
from .parts import Evidence


def paper_score(evidence: Evidence) -> float:
    """The negative of the paper's score, so that higher is better."""
    return -(100 * evidence.loss_lower_bound + evidence.excess_loss_probability)


def count_evidence(
    matrix: Matrix, labelings: Iterable[Codes], metric: str, threads: int | None, device: str
) -> list[Evidence]:
    """The evidence under each labelling of the rows, from one pass over the pool's pairs."""
    each = [(codes, smallest_class_diameter(matrix, codes, metric)) for codes in labelings]
    radii = [radius for _, radius in each]
    everything = count_pairs(matrix, radii=radii, metric=metric, threads=threads, device=device)
    found = []
    for (codes, radius), congregation in zip(each, everything.congregation, strict=True):
        known = codes >= 0
        labeled = count_pairs(
            matrix[known], codes[known], radius, metric=metric, threads=threads, device=device
        )
        # With no labelled pair in reach, none has one label.
        alignment, congregation = float(np.nan_to_num(labeled.alignment[0])), float(congregation)
        floor = (1 - alignment) * congregation / 2
        excess = (1 - alignment * congregation) ** labeled.n
        found.append(Evidence(matrix.shape[1], radius, alignment, congregation, floor, excess))
    return found


def smallest_class_diameter(matrix: Matrix, codes: Codes, metric: str) -> float:
    """Over the classes of two rows or more; 0 if there is none.

    It is in the counter's own arithmetic, so that the pair which defines it is counted.
    """
    least = np.inf
    for points in (matrix[rows] for rows in rows_by_class(codes) if len(rows) > 1):
        rows = np.arange(len(points))
        row = int(pair_distances(points, 0, rows, metric).argmax())
        while (reach := float(pair_distances(points, row, rows, metric).max())) < least:
            counts = count_pairs(points, radii=reach, metric=metric, per_point=True, threads=1)
            assert counts.point_total is not None
            row = int(counts.point_total.argmin())  # it has the most rows beyond the reach
            if counts.total[0] == counts.n_pairs:
                least = reach
                break
    return least if np.isfinite(least) else 0.0
