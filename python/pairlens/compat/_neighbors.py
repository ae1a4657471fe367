"""Neighbour searches in the forms that scikit-learn and pytorch-metric-learning ask for."""

import os
import sys
from typing import Any

import numpy as np

from .._base.arguments import check_threads, whole_number
from .._base.limits import MAX_ROWS
from .._base.matrix import as_matrix
from .._base.watch import watching
from .._counting import MAX_PAIRS, labeled_job, nearest_neighbors, pairs_within, ranks_of_listed


def knn(
    query: Any,
    k: int,
    reference: Any,
    ref_includes_query: bool = False,
    *,
    metric: str = "euclidean",
    threads: int | None = None,
) -> tuple[Any, Any]:
    """The ``knn_func`` of pytorch-metric-learning's ``AccuracyCalculator``.

    Parameters
    ----------
    query, reference : (n, d) and (n2, d) tensors or arrays
    k : int
    ref_includes_query : bool
        The queries are the first rows of `reference`, and none is its own neighbour.
    metric, threads
        As in `pairlens.count_pairs`.

    Returns
    -------
    distances, indices : (n, k)
        Nearest first; tensors on the device of `query`, if that is a tensor. The distances are
        not squared, as those of faiss are. Past the last row, they are inf and -1.
    """
    first, second = as_matrix(query, "query"), as_matrix(reference, "reference")
    k = whole_number(k, "k", MAX_ROWS)
    options: dict[str, Any] = {"metric": metric, "threads": threads}
    if not ref_includes_query:
        rows, distances = nearest_neighbors(first, k=k, against=second, **options)
    elif np.array_equal(first, second):  # half the work
        rows, distances = nearest_neighbors(first, k=k, **options)
    else:
        found = nearest_neighbors(first, k=k + 1, against=second, **options)
        is_self = found.rows == np.arange(len(first))[:, None]
        is_self[:, -1] |= ~is_self.any(axis=1)  # hidden behind its copies
        rows, distances = (part[~is_self].reshape(-1, k) for part in found)
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(query, torch.Tensor):
        return distances, rows
    dtype = torch.promote_types(query.dtype, torch.float32)
    return torch.from_numpy(distances).to(query.device, dtype), torch.from_numpy(rows).to(
        query.device
    )


def radius_neighbors_graph(
    X: Any,
    radius: float,
    *,
    mode: str = "connectivity",
    metric: str = "minkowski",
    p: float = 2,
    metric_params: None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
    max_pairs: int = MAX_PAIRS,
) -> Any:
    """What ``sklearn.neighbors.radius_neighbors_graph`` returns: an (n, n) ``csr_matrix``.

    Each row is sorted by distance, as DBSCAN with ``metric="precomputed"`` wants it. Equal rows are
    stored as explicit zeros in ``mode="distance"``. `metric` is Euclidean or "cosine", `n_jobs` is
    by default every core, and `max_pairs` is as in `pairlens.pairs_within`.
    """
    from scipy.sparse import csr_matrix

    check_mode(mode)
    job, _ = labeled_job(X, None, None, metric_of(metric, p, metric_params), None)
    options: dict[str, Any] = {"metric": job.metric, "threads": threads_of(n_jobs)}
    pairs, n = pairs_within(job.sets[0].matrix, radius, max_pairs=max_pairs, **options), job.n_rows
    with_self = mode == "connectivity" if include_self == "auto" else bool(include_self)
    own = np.arange(n * with_self)
    i, j = np.r_[own, pairs.j, pairs.i], np.r_[own, pairs.i, pairs.j]
    distances = np.r_[np.zeros(len(own)), pairs.distance, pairs.distance]
    order = np.lexsort((distances, i))
    values = distances[order] if mode == "distance" else np.ones(len(order))
    return csr_matrix((values, j[order], np.r_[0, np.bincount(i, minlength=n).cumsum()]), (n, n))


@watching("X")
def trustworthiness(
    X: Any,
    X_embedded: Any,
    *,
    n_neighbors: int = 5,
    metric: str = "euclidean",
    threads: int | None = None,
) -> float:
    """What ``sklearn.manifold.trustworthiness`` returns, without its n × n matrices.

    From 0 to 1: how near in X each row's neighbours in `X_embedded` are (Venna and Kaski, 2001).
    `metric` is that of X, Euclidean or "cosine". Of two rows at one distance the lower is nearer.
    """
    job, _ = labeled_job(as_matrix(X), None, None, metric_of(metric), None)
    embedded, n = as_matrix(X_embedded, "X_embedded"), job.n_rows
    k = whole_number(n_neighbors, "n_neighbors", MAX_ROWS)
    if len(embedded) != n:
        raise ValueError(f"X_embedded has {len(embedded):,} rows, and X has {n:,}")
    if k >= n / 2:
        raise ValueError(f"n_neighbors ({k}) should be less than n_samples / 2 ({n / 2})")
    neighbors = nearest_neighbors(embedded, k=k, threads=threads).rows
    excess = np.maximum(ranks_of_listed(job, neighbors, check_threads(threads)) - k, 0).sum()
    return float(1 - excess * (2 / (n * k * (2 * n - 3 * k - 1))))


def check_mode(mode: str) -> None:
    if mode not in ("connectivity", "distance"):
        raise ValueError(f"mode must be 'connectivity' or 'distance', not {mode!r}")


def metric_of(metric: str, p: float = 2, metric_params: None = None) -> str:
    """Ours, from scikit-learn's names."""
    is_euclidean = metric in ("euclidean", "l2") or (metric == "minkowski" and p == 2)
    if metric_params or not (is_euclidean or metric == "cosine"):
        raise ValueError(
            f"metric={metric!r} with p={p} and metric_params={metric_params} is not supported: "
            "distances are plain Euclidean or cosine"
        )
    return "euclidean" if is_euclidean else "cosine"


def threads_of(n_jobs: int | None) -> int | None:
    """As in joblib, -2 is all cores but one."""
    if n_jobs is None or n_jobs >= -1:
        return n_jobs
    return max(1, (os.cpu_count() or 1) + 1 + n_jobs)
