"""Copies and near-copies: finding them, and taking them out of counts and lists of neighbours."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.types import Indices, Matrix
from .._counting import Neighbors, PairCounts, count_pairs, nearest_neighbors, pair_distances
from .._stats.copies import END_OF_GAP, Copies, equal_rows, find_copies, typical_distance
from .._stats.items import are_items, first_copies, stand_ins
from .._stats.sampling import Inputs
from .parts import Duplicates

_ORDINARY_ROWS = 256  # join a search among few rows, to show what distance is typical


def find_duplicates(inputs: Inputs, counts: PairCounts) -> tuple[Duplicates, Indices]:
    """The groups, and for each row the one that stands in for its group: as a rule, itself."""
    matrix, metric, codes = inputs.matrices["X"], inputs.metric, counts.codes
    assert counts.point_total is not None
    median = counts.radii[counts.total.searchsorted(counts.n_pairs / 2)]
    reach = median * END_OF_GAP ** (2 if metric == "cosine" else 1)
    is_searched = counts.point_total[:, counts.radii.searchsorted(reach)] > 0
    is_searched[:: 1 + len(matrix) // _ORDINARY_ROWS] = True
    rows, places = np.flatnonzero(is_searched), np.arange(len(matrix))
    first = places.copy()
    first[rows] = rows[first_copies([matrix], rows, len(counts.classes), metric, inputs.threads)]
    if typical_distance(matrix, metric) * END_OF_GAP**2 > median:  # one item fills most rows
        found = find_copies(matrix, metric, inputs.threads).first
        first = found if are_items(found, len(counts.classes), [matrix], places) else first
    standing, later = stand_ins(first, codes), np.flatnonzero(first != places)
    if not len(later):  # discrete values are no copies, but are listed
        first[rows] = rows[equal_rows(matrix[rows])]
    radius = float(pair_distances(matrix, later, first[later], metric).max(initial=0))
    copies = Copies(first, radius)
    rows, starts = copies.by_group(np.flatnonzero(copies.in_a_group()))
    groups = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
    return Duplicates(rows, groups, copies.in_conflict(codes)[rows[starts]], radius), standing


def counts_among(
    kept: Indices, matrix: Matrix, counts: PairCounts, threads: int | None
) -> PairCounts:
    """The counts of some rows: those of all, less their pairs with the rows that are dropped."""
    if len(kept) == counts.n:
        return counts
    dropped, codes = np.setdiff1d(np.arange(counts.n), kept), counts.codes[kept]
    across = count_pairs(
        matrix[kept],
        codes,
        counts.radii,
        against=(matrix[dropped], counts.codes[dropped]),
        per_point=True,
        unlabeled=-1,
        metric=counts.metric,
        threads=threads,
    )
    fields: dict[str, Any] = {}
    for name in ("total", "same", "different"):
        around = getattr(counts, f"point_{name}")[kept] - getattr(across, f"point_{name}")
        fields |= {f"point_{name}": around, name: around.sum(axis=0) // 2}
    sizes = np.bincount(codes[codes >= 0], minlength=len(counts.classes))
    return replace(counts, n=len(kept), codes=codes, class_sizes=sizes, **fields)


def neighbors_among(inputs: Inputs, stand_ins: Indices, known: Neighbors) -> Neighbors | None:
    """Those of the distinct labelled rows among themselves, from the `known` ones with copies."""
    matrix, rows = inputs.matrices["X"], np.flatnonzero(inputs.labels.codes >= 0)
    if len(kept := np.flatnonzero(stand_ins[rows] == rows)) < 2:
        return None
    if len(kept) == len(rows):
        return known
    k, place = min(known.rows.shape[1], len(kept) - 1), np.full(len(rows), -1)
    place[kept] = np.arange(len(kept))
    near, distances = place[known.rows[kept, :k]], known.distances[kept, :k]
    stale, points = np.flatnonzero((near < 0).any(axis=1)), matrix[rows[kept]]
    if len(stale):
        # No two of these rows coincide, so each finds itself first.
        found = nearest_neighbors(
            points[stale], k=k + 1, against=points, metric=inputs.metric, threads=inputs.threads
        )
        near[stale], distances[stale] = found.rows[:, 1:], found.distances[:, 1:]
    return Neighbors(near, distances)
