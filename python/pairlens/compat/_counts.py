"""Pair counts with the conventions of SciPy and scikit-learn, and a scikit-learn scorer.

Those libraries count ordered pairs, and pair a row with itself when both sets are the same.
`pairlens.count_pairs` counts each unordered pair once, and never a row with itself.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.labels import encode_labels
from .._base.matrix import as_matrix, require_finite
from .._base.watch import watching
from .._counting import count_pairs


def count_neighbors(
    X: ArrayLike,
    X2: ArrayLike,
    r: ArrayLike,
    p: float = 2.0,
    weights: Any = None,
    cumulative: bool = True,
    *,
    threads: int | None = None,
    device: str = "cpu",
) -> int | NDArray[np.int64]:
    """What ``KDTree(X).count_neighbors(KDTree(X2), r)`` of ``scipy.spatial`` returns.

    Parameters
    ----------
    X, X2 : (n, d) and (n2, d) array_like
        The points themselves, not trees. All n × n2 pairs count.
    r : float or 1-D array_like
        Radii, none negative, in any order.
    p, weights
        Only SciPy's defaults are supported: Euclidean distance, and no weights.
    cumulative : bool
        If false, count the pairs with ``r[i - 1] < distance <= r[i]``; `r` must not decrease.
    threads, device
        As in `pairlens.count_pairs`.

    Returns
    -------
    int, or an int64 array like `r`

    Notes
    -----
    A pair counts if its distance is at most r. SciPy compares the squared distance with
    ``r * r``, so the two can differ for a pair within rounding of a radius: at ``r = sqrt(3)``
    SciPy leaves out opposite corners of the unit cube, and this function counts them.
    """
    if p != 2:
        raise NotImplementedError(f"p={p} is not supported: distances are Euclidean (p=2)")
    if any(side is not None for side in (weights if isinstance(weights, tuple) else [weights])):
        raise NotImplementedError("weights are not supported: every pair counts once")
    radii = _as_radii(r)
    if (radii < 0).any():
        raise ValueError(f"r must not be negative, but it holds {radii.min()}")
    if not cumulative and (radii[1:] < radii[:-1]).any():
        raise ValueError("r must not decrease when cumulative=False")
    counts = _count_ordered_pairs(X, X2, radii, threads, device)
    if np.ndim(r) == 0:
        return int(counts[0])
    return counts if cumulative else np.diff(counts, prepend=0)


def two_point_correlation(
    X: ArrayLike,
    X2: ArrayLike,
    r: ArrayLike,
    dualtree: bool = False,
    *,
    threads: int | None = None,
    device: str = "cpu",
) -> NDArray[np.int64]:
    """What ``KDTree(X).two_point_correlation(X2, r)`` of ``sklearn.neighbors`` returns.

    Parameters
    ----------
    X, X2 : (n, d) and (n2, d) array_like
        The points themselves, not trees. All n × n2 pairs count, by Euclidean distance.
    r : float or 1-D array_like
        Radii.
    dualtree : bool
        Ignored: it chooses between two algorithms of scikit-learn's that give the same counts.
    threads, device
        As in `pairlens.count_pairs`.

    Returns
    -------
    int64 array
        The pairs within each radius. As in scikit-learn, it is an array for one radius too,
        and runs **from the smallest radius to the largest**, whatever the order of `r`.
    """
    radii = np.sort(_as_radii(r))
    counts = np.zeros(len(radii), dtype=np.int64)
    counts[radii >= 0] = _count_ordered_pairs(X, X2, radii[radii >= 0], threads, device)
    return counts


@watching("X")
def alignment_scorer(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    congregation: float | None = None,
    metric: str = "euclidean",
    unlabeled: object = None,
    threads: int | None = None,
    device: str = "cpu",
) -> float:
    """Score a fitted transformer by the share of its closest pairs that have the same label.

    Pass it as ``scoring=`` to ``GridSearchCV`` or ``cross_val_score``, through
    `functools.partial` to set an option. Every candidate is judged on the same share of the
    pairs, not at the same radius, so shrinking or stretching the features gains nothing.

    Parameters
    ----------
    estimator
        A fitted transformer, or a pipeline. If a pipeline ends in a step that cannot
        transform, such as a classifier, the features that reach that step are scored.
    X, y
        The rows to transform and their labels. Rows without a label are left out.
    congregation : float in (0, 1], optional
        The share of the pairs to look at, closest first. By default, as many pairs as have
        the same label.
    metric, unlabeled, threads, device
        As in `pairlens.count_pairs`.

    Returns
    -------
    float
        From 0 to 1, higher is better. Useless features score the share of all pairs that have
        the same label. The share is interpolated between exact counts at two close radii, so
        pairs that tie at the cut count in proportion.
    """
    if congregation is not None and not 0 < congregation <= 1:
        raise ValueError(f"congregation must be above 0 and at most 1, not {congregation}")
    features = _transform(estimator, X)
    labels = encode_labels(y, len(features), unlabeled)
    same_pairs = int((labels.sizes * (labels.sizes - 1) // 2).sum())
    if len(labels.classes) < 2 or same_pairs == 0:
        raise ValueError(
            "y needs two classes, and two rows of one of them, in every fold; "
            "use cv=StratifiedKFold(), since scikit-learn does not stratify for a transformer"
        )
    labeled = labels.codes >= 0
    features, codes = features[labeled], labels.codes[labeled]
    n_pairs = len(codes) * (len(codes) - 1) // 2
    closest = same_pairs if congregation is None else congregation * n_pairs

    options: dict[str, Any] = {"metric": metric, "threads": threads, "device": device}
    coarse = count_pairs(features, codes, **options)
    cut = int(np.searchsorted(coarse.total, closest))
    around_cut = np.linspace(coarse.radii[cut - 1] if cut else 0, coarse.radii[cut], 64)
    fine = count_pairs(features, codes, around_cut, **options)
    return float(np.interp(closest, [0, *fine.total], [0, *fine.same]) / closest)


def _transform(estimator: Any, X: Any) -> NDArray[Any]:
    if not hasattr(estimator, "transform") and len(getattr(estimator, "steps", ())) > 1:
        estimator = estimator[:-1]
    if not hasattr(estimator, "transform"):
        raise TypeError(f"alignment scores a transformer, and {estimator!r} has no transform()")
    features = estimator.transform(X)
    dense = features.toarray() if hasattr(features, "toarray") else features
    return as_matrix(dense, "the transformed X")


def _as_radii(r: ArrayLike) -> NDArray[np.float64]:
    radii = np.atleast_1d(np.asarray(r, dtype=np.float64))
    if radii.ndim > 1:
        raise ValueError(f"r must be one radius or a 1-D array, but its shape is {radii.shape}")
    if np.isnan(radii).any():
        raise ValueError("r must not hold NaN")
    return radii


def _as_points(points: ArrayLike, name: str) -> NDArray[Any]:
    if hasattr(points, "count_neighbors") or hasattr(points, "two_point_correlation"):
        raise TypeError(f"{name} is a tree; pass the points that it was built from")
    matrix = as_matrix(points, name)
    require_finite(matrix, name)
    return matrix


def _count_ordered_pairs(
    X: ArrayLike, X2: ArrayLike, radii: NDArray[np.float64], threads: int | None, device: str
) -> NDArray[np.int64]:
    first, second = _as_points(X, "X"), _as_points(X2, "X2")
    if first.shape[1] != second.shape[1]:
        raise ValueError(f"X has {first.shape[1]} columns, but X2 has {second.shape[1]}")
    if not (len(first) and len(second) and len(radii)):
        return np.zeros(len(radii), dtype=np.int64)
    if X is X2 and len(first) > 1:  # half the work: each pair twice, and each row with itself
        within = count_pairs(first, radii=radii, threads=threads, device=device)
        return 2 * within.total + len(first)
    between = count_pairs(first, radii=radii, against=second, threads=threads, device=device)
    return between.total.copy()
