"""Published transferability scores, with the signatures and values of ``tllib.ranking``.

Higher is better. Features may have any real dtype, and more columns than rows. Labels are any
hashable values; a row whose label is None, NaN or "" is left out. To compare encoders, and to use
unlabelled rows, see `pairlens.rank`.
"""

import warnings as _warnings
from typing import Any as _Any

import numpy as _np

from ._base import labels as _labels
from ._base import matrix as _matrix
from ._base.types import Codes as _Codes
from ._base.types import Floats as _Floats
from ._base.watch import watching as _watching
from ._stats import transferability as _formulas
from ._stats.components import Spectrum as _Spectrum

__all__ = ["h_score", "log_maximum_evidence", "regularized_h_score", "transrate"]


@_watching("features")
def h_score(features: _Any, labels: _Any) -> float:
    """H-score (Bao et al. 2019): tr(pinv(total covariance) × between-class covariance).

    Parameters
    ----------
    features : (n, width) array-like
    labels : (n,) array-like

    Warns
    -----
    UserWarning
        If n <= width + 1. Rows in general position then score the number of classes less one,
        whatever they hold.
    """
    points, codes = _labeled(features, labels, "labels")
    n, width = points.shape
    if n <= width + 1:
        _warnings.warn(
            f"H-score cannot rank {n} rows of width {width}: it is constant unless there are more "
            "rows than columns; use regularized_h_score",
            stacklevel=2,
        )
    return _formulas.h_score(_Spectrum(_formulas.centered(points)), codes)


@_watching("features")
def regularized_h_score(features: _Any, labels: _Any) -> float:
    """Shrinkage H-score (Ibrahim et al. 2022): H-score with the Ledoit–Wolf covariance.

    Parameters
    ----------
    features : (n, width) array-like
    labels : (n,) array-like
    """
    points, codes = _labeled(features, labels, "labels")
    return _formulas.regularized_h_score(_Spectrum(_formulas.centered(points)), codes)


@_watching("features")
def transrate(features: _Any, labels: _Any, eps: float = _formulas.TRANSRATE_EPS) -> float:
    """TransRate (Huang et al. 2022): the coding rate of all rows less the classes' mean rate.

    Parameters
    ----------
    features : (n, width) array-like
    labels : (n,) array-like
    eps : float
        The distortion, in squared units of the features: the score depends on their scale.
    """
    if not 0 < eps < _np.inf:
        raise ValueError(f"eps must be a positive number, not {eps!r}")
    points, codes = _labeled(features, labels, "labels")
    points = _formulas.centered(points)
    return _formulas.coding_rate(points, eps) - _formulas.class_coding_rate(points, codes, eps)


@_watching("features")
def log_maximum_evidence(
    features: _Any, targets: _Any, regression: bool = False, return_weights: bool = False
) -> _Any:
    """LogME (You et al. 2021): the log evidence, a row, of a Bayesian linear regression.

    The features are not centered, and the result is the mean over the targets' columns.

    Parameters
    ----------
    features : (n, width) array-like
    targets : (n,) array-like, or (n, columns) with `regression`
        Labels, which become one-hot columns.
    regression : bool
        Read `targets` as real numbers.
    return_weights : bool

    Returns
    -------
    score : float
    weights : (columns, width) ndarray
        The posterior mean weights; only with `return_weights`.
    """
    if regression:
        points, columns = _finite(features, "features"), _finite(targets, "targets").T
        if columns.shape[1] != len(points) or not len(points):
            raise ValueError(f"targets has {columns.shape[1]} rows for {len(points)} of features")
    else:
        points, codes = _labeled(features, targets, "targets")
        columns = _formulas.one_hot(codes)
    spectrum = _Spectrum(points)
    score, weights = _formulas.log_evidence(spectrum, columns)
    return (score, weights @ spectrum.right().T) if return_weights else score


def _finite(values: _Any, name: str) -> _Floats:
    matrix = _matrix.as_matrix(values, name)
    _matrix.require_finite(matrix, name)
    return matrix.astype(_np.float64, copy=False)


def _labeled(features: _Any, labels: _Any, name: str) -> tuple[_Floats, _Codes]:
    points = _finite(features, "features")
    encoded = _labels.encode_labels(labels, len(points), name=name)
    _labels.require_two_classes(encoded, name)
    known = encoded.codes >= 0
    return (points, encoded.codes) if known.all() else (points[known], encoded.codes[known])
