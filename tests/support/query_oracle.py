"""Verification, retrieval and groups from a full table of distances, apart from the package."""

from fractions import Fraction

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
    return {
        "tar": {f: count / len(genuine) for f, count in best.items()},
        "threshold": {f: genuine[count - 1] if count else np.nan for f, count in best.items()},
        "eer": np.maximum(misses, false_accepts).min(),
        "min_dcf": ((prior * misses + (1 - prior) * false_accepts) / min(prior, 1 - prior)).min(),
    }


def retrieval(table, same, different):
    """For each query: its row, first rank, R-precision, MAP@R and average precision."""
    found = []
    for row in np.flatnonzero(same.any(axis=1)):
        gallery = np.flatnonzero(same[row] | different[row])
        ranks = 1 + np.flatnonzero(
            same[row, gallery[np.argsort(table[row, gallery], kind="stable")]]
        )
        precisions, top = np.arange(1, len(ranks) + 1) / ranks, ranks <= len(ranks)
        found.append([row, ranks[0], top.mean(), (precisions * top).mean(), precisions.mean()])
    return np.array(found).T


def first_of_group(table, radius):
    component = connected_components(table <= radius, directed=False)[1]
    return (component[:, None] == component).argmax(axis=1)


def copy_of(is_near, table, order, is_known):
    found = np.where(is_known, -1, np.arange(len(table)))
    kept = []
    for row in order[~is_known[order]]:
        near = [other for other in kept if is_near[row, other]]
        found[row] = min(near, key=table[row].__getitem__, default=row)
        kept += [] if near else [row]
    return found


def crossing(is_near, codes):
    differ = (codes[:, None] != codes) & (codes[:, None] >= 0) & (codes >= 0)
    return np.flatnonzero((is_near & differ).any(axis=1))
