"""The probe as a scikit-learn estimator. It lies apart, since scikit-learn is slow to import."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from .._base.arguments import check_metric
from .._base.labels import (
    UNSET,
    Labels,
    check_labels,
    refuse_measurements,
    require_classes_to_learn,
)
from .._base.matrix import column_names, from_tensor, require_same_columns, row_blocks
from .._base.points import require_countable
from .._base.types import Floats, Matrix
from .._base.watch import watching
from .centers import CenterSimilarities
from .probe import MOST_CLASSES_TO_FIT, Probes
from .scaling import Scaler

# Cosines to centres, times this, are logits: the usual scale of a cosine classifier.
_COSINE_SCALE = 20.0


class Probe(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The classifier whose accuracy `rank` estimates, as a scikit-learn estimator.

    It centres all the rows given to `fit`, labelled or not, pulls in far outliers, and scales them
    to a mean squared length of 1. On the labelled ones it fits ``LogisticRegression(C=10)``. With
    over 256 classes, a row gets the class whose centre is nearest by cosine.

    Parameters
    ----------
    metric : {"euclidean", "cosine"}
        With "cosine", rows are first scaled to unit length.
    unlabeled
        As in `rank`.

    Attributes
    ----------
    classes_ : (classes,) ndarray
    n_features_in_, feature_names_in_
        As in scikit-learn. A table must keep the columns of `fit`, in their order.
    standardized_ : bool
        Whether the columns' scales differed so widely that each was standardised first.

    Examples
    --------
    >>> probe = Probe().fit([[0], [1], [2], [8], [9]], ["low", None, None, None, "high"])
    >>> probe.predict([[3], [7]]).tolist()
    ['low', 'high']
    """

    def __init__(self, metric: str = "euclidean", unlabeled: Any = UNSET) -> None:
        self.metric = metric
        self.unlabeled = unlabeled

    @watching("X")
    def fit(self, X: Any, y: Any) -> "Probe":
        """Learn the centre and scale from every row, and the classes from those with a label."""
        matrix = self._checked(X)
        if y is None:
            raise ValueError("Probe requires y to be passed, but the target y is None")
        labels = self._labels(y, len(matrix))
        try:
            refuse_measurements(labels)
        except ValueError as error:  # In the words by which scikit-learn knows this fault.
            raise ValueError(f"Unknown label type: {error}") from None
        require_classes_to_learn(labels)
        self._scaler = Scaler(matrix, self.metric, labels.codes)
        labeled = np.flatnonzero(labels.codes >= 0)
        points, codes = self._scaler.apply(matrix, labeled), labels.codes[labeled]
        if len(labels.classes) > MOST_CLASSES_TO_FIT:
            self._weights: Matrix = _COSINE_SCALE * CenterSimilarities(points, codes).centers
            self._intercepts: Floats | None = None
        else:
            self._weights, self._intercepts = Probes(points, codes).coefficients()
        self.classes_, self.n_features_in_ = labels.classes, matrix.shape[1]
        self.standardized_, self._columns = self._scaler.is_standardizing, column_names(X)
        return self

    @property
    def feature_names_in_(self) -> Any:
        if not self._columns or not all(isinstance(name, str) for name in self._columns):
            raise AttributeError("Probe was fitted on columns without names")
        return np.array(self._columns, object)

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row."""
        codes = [logits.argmax(axis=1) for logits in self._logits(X)]
        return self.classes_[np.concatenate(codes)]

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes). With few labels these are too flat: `predict` gives calibrated ones."""
        return np.concatenate([softmax(logits, axis=1) for logits in self._logits(X)])

    @watching("X")
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled rows that are predicted right."""
        guesses = self.predict(X)
        labels = self._labels(y, len(guesses))
        if not (known := labels.codes >= 0).any():
            raise ValueError("no row has a label to score against")
        hits = guesses[known].astype(object) == labels.classes[labels.codes[known]].astype(object)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(hits, weights=weights))

    def _logits(self, X: Any) -> Iterator[Floats]:
        check_is_fitted(self)
        require_same_columns(column_names(X), self._columns, "the rows given to fit")
        matrix = self._checked(X)
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but Probe is expecting "
                f"{self.n_features_in_} features as input"
            )
        for _, block in row_blocks(matrix):
            points = self._scaler.apply(block).astype(np.float64)
            if self._intercepts is None:
                lengths = np.linalg.norm(points, axis=1, keepdims=True)
                yield points @ self._weights.T / np.where(lengths > 0, lengths, 1)
            else:
                yield points @ self._weights.T + self._intercepts

    def _labels(self, y: Any, n: int) -> Labels:
        if getattr(y, "shape", ())[1:] == (1,) or not isinstance(y, Iterable):
            y = column_or_1d(y, warn=True)
        return check_labels(y, n, self.unlabeled)

    def _checked(self, X: Any) -> Matrix:
        with config_context(assume_finite=True):  # our own check names the row
            matrix = check_array(from_tensor(X))
        require_countable(matrix, check_metric(self.metric))
        return matrix
