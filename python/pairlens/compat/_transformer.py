"""scikit-learn's graph of nearest neighbours, as an estimator."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import validation

from .._base.arguments import whole_number
from .._base.limits import MAX_ROWS
from .._counting import nearest_neighbors
from ._neighbors import check_mode, metric_of, threads_of

# A method until scikit-learn 1.6.
_validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """``sklearn.neighbors.KNeighborsTransformer``, for a pipeline that ends in t-SNE or Isomap.

    `transform` gives a ``csr_matrix`` with a column for each fitted row. As in scikit-learn, a row
    is its own neighbour, and ``mode="distance"`` holds one more than `n_neighbors`. `metric` is
    Euclidean or "cosine", `n_jobs` is by default every core, and `algorithm` and `leaf_size` are
    ignored.
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "KNeighborsTransformer":
        check_mode(self.mode)
        whole_number(self.n_neighbors, "n_neighbors", MAX_ROWS)
        self.effective_metric_ = metric_of(self.metric, self.p, self.metric_params)
        self._fit_X = _validate_data(self, X)
        self.n_samples_fit_ = self._n_features_out = len(self._fit_X)
        return self

    def transform(self, X: Any) -> Any:
        validation.check_is_fitted(self)
        k = self.n_neighbors + (self.mode == "distance")
        distances, rows = self.kneighbors(X, k)
        values = distances.ravel() if self.mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, k)
        return csr_matrix((values, rows.ravel(), starts), (len(rows), self.n_samples_fit_))

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """(distances, rows), nearest first. Without `X`, each fitted row's among the others."""
        validation.check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if (needed := whole_number(k, "n_neighbors", MAX_ROWS) + (X is None)) > self.n_samples_fit_:
            raise ValueError(
                f"n_neighbors needs {needed} fitted rows, and n_samples = {self.n_samples_fit_}"
            )
        options: dict[str, Any] = {"metric": self.effective_metric_}
        options["threads"] = threads_of(self.n_jobs)
        X = None if X is None else _validate_data(self, X, reset=False)
        if X is None:
            rows, distances = nearest_neighbors(self._fit_X, k=k, **options)
        elif k > 1 and np.array_equal(X, self._fit_X):  # half the work
            others = nearest_neighbors(X, k=k - 1, **options)
            rows = np.column_stack([np.arange(len(X)), others.rows])
            distances = np.pad(others.distances, ((0, 0), (1, 0)))
        else:
            rows, distances = nearest_neighbors(X, k=k, against=self._fit_X, **options)
        return (distances, rows) if return_distance else rows
