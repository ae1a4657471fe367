"""The definition again, written apart from the package: a full table of distances, then masks."""

import numpy as np


def distance_table(X, X2=None, metric="euclidean"):
    def points(rows):
        rows = np.array(rows, np.float64)
        if metric == "euclidean":
            return rows
        squares = np.zeros(len(rows))
        for column in rows.T:
            squares += column * column
        return rows / np.sqrt(squares)[:, None]

    with np.errstate(over="ignore", under="ignore"):
        a, b = points(X), points(X if X2 is None else X2)
        total = np.zeros((len(a), len(b)))
        for mine, theirs in zip(a.T, b.T, strict=True):
            total += (mine[:, None] - theirs) ** 2
        return np.sqrt(total) if metric == "euclidean" else np.minimum(0.5 * total, 2)


def kind_masks(y, y2=None):
    """Which entries of the table are pairs at all, of one label, and of two. -1 is no label."""
    other = y if y2 is None else y2
    pairs = np.ones((len(y), len(other)), bool)
    if y2 is None:
        np.fill_diagonal(pairs, False)
    labeled = pairs & (y[:, None] >= 0) & (other >= 0)
    return pairs, labeled & (y[:, None] == other), labeled & (y[:, None] != other)


def within(distances, radii):
    return np.sort(distances).searchsorted(radii, "right")


def point_counts(table, radii, y, y2=None):
    """(3, n, R): total, same and different around each row."""
    counts = [
        [within(row[chosen], radii) for row, chosen in zip(table, mask, strict=True)]
        for mask in kind_masks(y, y2)
    ]
    return np.array(counts, np.int64).reshape(3, len(y), len(radii))


def class_counts(table, radii, classes, y, y2=None):
    other = y if y2 is None else y2
    pairs = kind_masks(y, y2)[0]
    counts = np.zeros((len(classes), len(classes), len(radii)), np.int64)
    for i, a in enumerate(classes):
        for j, b in enumerate(classes):
            block = np.ix_(y == a, other == b)
            found = within(table[block][pairs[block]], radii)
            counts[i, j] = found // 2 if y2 is None and a == b else found
    return counts


def nearest(table, mask, k):
    rows, distances = np.full((len(table), k), -1), np.full((len(table), k), np.inf)
    for i, (row, chosen) in enumerate(zip(table, mask, strict=True)):
        best = np.flatnonzero(chosen)[np.argsort(row[chosen], kind="stable")][:k]
        rows[i, : len(best)], distances[i, : len(best)] = best, row[best]
    return rows, distances
