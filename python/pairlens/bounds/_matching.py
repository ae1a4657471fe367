"""The lower bound from a matching of near rows that have different labels."""

from typing import Any

import numpy as np

from .._base.arguments import check_confidence, positive_number
from .._base.labels import UNSET, check_labels, require_two_classes
from .._base.matrix import as_matrix
from .._base.types import Floats
from .._base.watch import watching
from .._counting import Neighbors, nearest_neighbors
from ._bound import Bound
from ._checks import as_euclidean
from ._lower import as_lower_bound, forced_loss

# Past this many rows the optimal matching would cost far more than finding the neighbours.
_MOST_ROWS_TO_SOLVE = 5_000
_WEIGHT_STEPS = 2**20
_BATCH = 1024


@watching("X")
def matching_lower_bound(
    X: Any,
    y: Any,
    lipschitz: float,
    *,
    k: int = 32,
    confidence: float | None = None,
    metric: str = "euclidean",
    unlabeled: Any = UNSET,
    threads: int | None = None,
) -> Bound:
    """A lower bound on the mean ramp loss, from disjoint near pairs with different labels.

    It is usually stronger than `loss_lower_bound`, and needs the rows and not only their counts.
    Each row may be matched with its `k` nearest rows of another label. The fractional matching
    is the heaviest possible while at most 5,000 rows have such a neighbour within 2/L, and
    greedy beyond that. Every matching gives a valid bound.

    Parameters
    ----------
    X, y, metric, threads
        As in `count_pairs`.
    unlabeled
        As in `rank`.
    lipschitz, confidence
        As in `loss_lower_bound`.
    k : int
        Raise it for a stronger bound when L is so small that most pairs lie within 2/L.
    """
    lipschitz = positive_number(lipschitz, "lipschitz")
    if confidence is not None:
        check_confidence(confidence)
    matrix = as_matrix(X)
    labels = check_labels(y, len(matrix), unlabeled)
    require_two_classes(labels)
    enemies = nearest_neighbors(
        matrix, labels.codes, k, among="different", metric=metric, unlabeled=-1, threads=threads
    )
    weights = forced_loss(as_euclidean(enemies.distances, metric), lipschitz)
    if np.count_nonzero(weights[:, 0]) <= _MOST_ROWS_TO_SOLVE:
        total = _heaviest_matching(enemies, weights)
    else:
        total = forced_loss(greedy_matching(enemies, metric), lipschitz).sum()
    n = int(labels.sizes.sum())
    return as_lower_bound(total / n, "matching", n, confidence)


def greedy_matching(enemies: Neighbors, metric: str) -> Floats:
    """The Euclidean distances of disjoint pairs, taken nearest first: one matching for every L."""
    distances = enemies.distances.ravel()
    edges = np.argsort(distances, kind="stable")[: np.count_nonzero(np.isfinite(distances))]
    taken, chosen = np.zeros(len(enemies.rows), bool), []
    # Most edges touch a row that an earlier batch took, and are dropped without a Python step.
    for batch in np.split(edges, range(_BATCH, len(edges), _BATCH)):
        starts, ends = batch // enemies.rows.shape[1], enemies.rows.flat[batch]
        for edge, i, j in np.c_[batch, starts, ends][~(taken[starts] | taken[ends])].tolist():
            if not (taken[i] or taken[j]):
                taken[i] = taken[j] = True
                chosen.append(edge)
    return as_euclidean(distances[chosen], metric)


def _heaviest_matching(enemies: Neighbors, weights: Floats) -> float:
    """The heaviest fractional matching is half the heaviest assignment of rows to rows."""
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    starts, places = np.nonzero(weights)
    if not len(starts):
        return 0.0
    rows, (i, j) = _renumbered(starts, enemies.rows[starts, places])
    graph = sparse.csr_matrix((weights[starts, places], (i, j)), shape=(rows, rows))
    graph = graph.maximum(graph.T)
    # Whole-number weights keep the solver's ties exact. Each row gets a spare column, worth 1,
    # that stands for staying unmatched.
    gains = graph.copy()
    gains.data = 1 + np.ceil(_WEIGHT_STEPS * graph.data)
    choices = sparse.hstack([gains, sparse.identity(rows)], format="csr")
    i, j = min_weight_full_bipartite_matching(choices, maximize=True)
    matched = j < rows
    return float(graph[i[matched], j[matched]].sum()) / 2


def _renumbered(starts: Any, ends: Any) -> tuple[int, Any]:
    """Number from 0 the rows that have an edge."""
    rows, numbers = np.unique(np.r_[starts, ends], return_inverse=True)
    return len(rows), numbers.reshape(2, -1)
