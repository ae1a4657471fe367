"""Verification, retrieval and groups from a full table of distances, apart from the package."""

from fractions import Fraction
from math import comb

import numpy as np
from scipy.sparse.csgraph import connected_components

from oracle import kind_masks


def masks(y, y2=None, groups=None):
    """The positives and the negatives of each row. `groups` is a tuple of two; -1 is none."""
    _, same, different = kind_masks(y, y2)
    if groups is not None:
        same = same & ((groups[0][:, None] != groups[1]) | (groups[1] < 0))
    return same, different


def verification(table, same, different, is_one_set, rates, prior=0.01):
    once = np.triu(np.ones(table.shape, bool), 1) if is_one_set else True
    genuine, impostor = np.sort(table[same & once]), np.sort(table[different & once])
    radii = np.append(-1, np.union1d(genuine, impostor))
    s, n = genuine.searchsorted(radii, "right"), impostor.searchsorted(radii, "right")
    misses, false_accepts = 1 - s / len(genuine), n / len(impostor)
    best = {f: s[n <= int(Fraction(str(f)) * len(impostor))].max() for f in rates}
    b = np.argmax(false_accepts >= misses)
    (x0, x1), (y0, y1) = false_accepts[b - 1 : b + 1], misses[b - 1 : b + 1]
    eer = (x1 * y0 - x0 * y1) / (x1 - x0 + y0 - y1)
    return {
        "tar": {f: count / len(genuine) for f, count in best.items()},
        "threshold": {f: genuine[count - 1] if count else np.nan for f, count in best.items()},
        "eer": eer,
        "min_dcf": ((prior * misses + (1 - prior) * false_accepts) / min(prior, 1 - prior)).min(),
    }


def of_one_query(distances, grades, k, depth=np.inf):
    """The means over the orders of ties, from each place's chances."""
    _, tie, sizes = np.unique(distances, return_inverse=True, return_counts=True)
    hits, gains = np.bincount(tie, grades > 0), np.bincount(tie, np.maximum(grades, 0))
    ranks, tie, r = np.arange(1, len(tie) + 1), np.sort(tie), int(hits.sum())
    starts, chances = (sizes.cumsum() - sizes)[tie], (hits / sizes)[tie] * (ranks <= depth)
    others = (ranks - 1 - starts) * ((hits - 1) / np.maximum(sizes - 1, 1))[tie]
    precisions = chances * ((hits.cumsum() - hits)[tie] + 1 + others) / ranks
    first = np.argmax(hits > 0)
    size, m, is_first = int(sizes[first]), int(hits[first]), np.zeros(len(tie))
    is_first[tie == first] = [comb(size - 1 - p, m - 1) / comb(size, m) for p in range(size)]
    discounts = (ranks <= k) / np.log2(ranks + 1)
    return {
        "recall": is_first[:k].sum(),
        "mrr": (is_first / ranks)[:k].sum(),
        "found": chances[:k].sum() / r,
        "ndcg": (gains / sizes)[tie] @ discounts / (np.sort(grades.clip(0))[::-1] @ discounts),
        "r_precision": chances[:r].sum() / r,
        "map_at_r": precisions[:r].sum() / r,
        "mean_average_precision": precisions.sum() / r,
        "first_rank": is_first @ ranks if starts[tie == first][0] < depth else np.inf,
    }


def first_of_group(table, radius):
    component = connected_components(table <= radius, directed=False)[1]
    return (component[:, None] == component).argmax(axis=1)


def copy_of(is_near, table, order, is_known):
    found = np.where(is_known, -1, np.arange(len(table)))
    is_kept = np.zeros(len(table), bool)
    for row in order[~is_known[order]]:
        near = order[(is_near[row] & is_kept)[order]]
        found[row] = near[table[row, near].argmin()] if len(near) else row
        is_kept[row] = not len(near)
    return found


def crossing(is_near, codes):
    differ = (codes[:, None] != codes) & (codes[:, None] >= 0) & (codes >= 0)
    return np.flatnonzero((is_near & differ).any(axis=1))
