"""Alignment among the nearest pairs: as one figure, and class by class."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.intervals import share_interval
from .._base.labels import Labels
from .._base.types import Floats, Integers
from .._counting import Neighbors, PairCounts, ratio
from ..bounds._checks import around_rows
from .parts import ClassTable, Headline

_PARTNERS = 3


class NearestPairs(NamedTuple):
    """The nearest labelled pairs, read between two counted radii. Arrays are per labelled row."""

    radius: float
    same: Floats
    total: Floats
    edge_alignment: float  # of the pairs between those two radii


def _nearest_count(same_label_pairs: NDArray[np.floating] | float, least: int) -> Floats:
    """How many pairs are "nearest": a tenth as many as share a label.

    A fixed share of all pairs would cap the alignment once the classes are many. Small sets take
    more, up to all that share a label, so as to have at `least` one pair for each row.
    """
    return np.minimum(same_label_pairs, np.maximum(same_label_pairs / 10, least))


def _same_label_pairs(counts: PairCounts) -> float:
    return float(counts.class_sizes @ (counts.class_sizes - 1.0)) / 2


def nearest_pairs(counts: PairCounts, least: int | None = None) -> NearestPairs:
    """Needs increasing radii whose last covers every pair, and a class with two rows."""
    wanted = _nearest_count(_same_label_pairs(counts), least or counts.n_labeled)
    pairs, same = np.r_[0, counts.same + counts.different], np.r_[0, counts.same]
    above = min(int(pairs.searchsorted(wanted)), len(pairs) - 1)
    added = max(int(pairs[above] - pairs[above - 1]), 1)
    step = min(float(wanted - pairs[above - 1]) / added, 1)

    def between(values: NDArray[np.int64] | Floats) -> Floats:
        below = values[..., above - 2] if above > 1 else 0
        return below + step * (values[..., above - 1] - below)

    near_same, near_different = (
        between(values)[counts.codes >= 0] for values in around_rows(counts, "profile")
    )
    edge = (same[above] - same[above - 1]) / added
    return NearestPairs(float(between(counts.radii)), near_same, near_same + near_different, edge)


def headline(counts: PairCounts, near: NearestPairs, confidence: float) -> Headline:
    """`near` holds at least one pair for each row.

    In a small set those reach further out than a large set's nearest pairs would, and agree less.
    So the interval is that of the nearest tenth, as in a large set, stretched to the score.
    """
    found = _score(counts, near, counts.n_labeled, confidence)
    if _same_label_pairs(counts) / 10 >= counts.n_labeled:
        return found
    ends = found.score, *_score(counts, nearest_pairs(counts, 1), 1, confidence).interval
    return replace(found, interval=(min(ends), max(ends)))


def _score(counts: PairCounts, near: NearestPairs, least: int, confidence: float) -> Headline:
    n, same_label = counts.n_labeled, _same_label_pairs(counts)
    all_pairs, pairs = n * (n - 1) / 2, float(near.total.sum()) / 2
    alignment, chance = float(ratio(near.same.sum(), near.total.sum())), same_label / all_pairs

    # The jackknife. Without one row, the radius moves until it holds the wanted pairs again.
    same_label_left = same_label - (counts.class_sizes[counts.codes[counts.codes >= 0]] - 1)
    wanted = _nearest_count(same_label_left, max(least - 1, 1))
    regained = near.edge_alignment * (wanted - (pairs - near.total))
    alignment_left = ratio(near.same.sum() / 2 - near.same + regained, wanted)
    chance_left = same_label_left / (all_pairs - (n - 1))
    with np.errstate(invalid="ignore"):
        error = ratio(alignment_left - chance_left, 1 - chance_left).std() * np.sqrt(n - 1)

    rows = np.count_nonzero(near.total)
    ends = share_interval(alignment, error * (1 - chance), pairs, rows, confidence)
    score, low, high = ((float(value) - chance) / (1 - chance) for value in (alignment, *ends))
    return Headline(score, (low, high), alignment, chance, pairs / all_pairs, near.radius)


def class_table(
    labels: Labels, near: NearestPairs | None, neighbors: Neighbors | None
) -> ClassTable:
    """`near` and `neighbors` are of the labelled rows, and None where they would say nothing."""
    codes, n_classes = labels.codes[labels.codes >= 0].astype(np.int64), len(labels.classes)
    alignment = np.full(n_classes, np.nan)
    if near is not None:
        alignment = ratio(
            *(np.bincount(codes, around, n_classes) for around in (near.same, near.total))
        )
    partners, shares = np.full((n_classes, _PARTNERS), -1), np.zeros((n_classes, _PARTNERS))
    if neighbors is not None:
        own, other, share = _mixing(codes, labels.sizes, neighbors)
        place = np.arange(len(own)) - own.searchsorted(own)
        top = place < _PARTNERS
        partners[own[top], place[top]], shares[own[top], place[top]] = other[top], share[top]
    chance = ratio((labels.sizes - 1).clip(0), len(codes) - 1)
    return ClassTable(labels.classes, labels.sizes, alignment, chance, partners, shares)


def _mixing(
    codes: Integers, sizes: Integers, neighbors: Neighbors
) -> tuple[Integers, Integers, Floats]:
    """Each class, another class, and its share of the neighbours; by class, then falling share.

    A row looks at no more neighbours than it has classmates, or a small class would seem mixed
    even if it stood far from all others.
    """
    looked_at = np.clip(sizes - 1, 1, neighbors.rows.shape[1])
    rows, places = np.nonzero(np.arange(neighbors.rows.shape[1]) < looked_at[codes, None])
    own, other = codes[rows], codes[neighbors.rows[rows, places]]
    keys, found = np.unique((own * len(sizes) + other)[own != other], return_counts=True)
    own, other = np.divmod(keys, len(sizes))
    order = np.lexsort((-found, own))
    return own[order], other[order], (found / (sizes * looked_at)[own])[order]
