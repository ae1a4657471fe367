"""The linear probe whose accuracy `rank` estimates.

It is scikit-learn's ``LogisticRegression(C=10)`` on rows that are centered and scaled to a mean
squared length of 1. The fits of all folds are solved here as one problem, since with a handful of
labels a call to scikit-learn is nearly all overhead.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from .._base.points import as_points
from .._base.types import Codes, Floats, Mask, Matrix, Singles
from .components import Spectrum

_C = 10.0
# A row is pulled in to this many times the distance within which nine rows in ten lie.
_FARTHEST = 4.0


def standardized(matrix: Matrix, metric: str) -> Singles:
    """Centered rows of mean squared length 1, on which a few far outliers have little say."""
    points = as_points(matrix, metric)
    points -= np.median(points[:: len(points) // 32 + 1], axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    if not lengths.any():
        return np.zeros(points.shape, np.float32)
    limit = _FARTHEST * np.quantile(lengths[lengths > 0], 0.9, method="lower")
    points /= np.maximum(lengths, limit)[:, None]
    singles = points.astype(np.float32)
    singles -= points.mean(axis=0).astype(np.float32)
    singles /= np.sqrt(np.einsum("ij,ij->i", singles, singles).mean())
    return singles


class Probes:
    """Logistic regressions on subsets of the labelled rows, which are the first of `points`."""

    def __init__(self, points: Singles, codes: Codes) -> None:
        self._codes, self._n_classes = codes, int(codes.max()) + 1
        # Two classes share one weight vector in scikit-learn, which doubles its penalty.
        penalty = (2 if self._n_classes == 2 else 1) / _C
        # The weights lie in the span of the labelled rows. Its principal axes, scaled by a guess at
        # the curvature along each, make the problem small and well conditioned.
        labeled = points[: len(codes)].astype(np.float64)
        mean = labeled.mean(axis=0)
        spectrum = Spectrum(labeled - mean)
        curvature = 0.25 / self._n_classes
        scales = 1 / np.sqrt(curvature * spectrum.values + penalty)
        axes = (spectrum.right() * scales).astype(np.float32)
        intercept = np.full((len(points), 1), 1 / np.sqrt(curvature * len(codes)), np.float32)
        self._features = np.hstack([points @ axes - (mean @ axes).astype(np.float32), intercept])
        self._penalties = np.append(penalty * scales**2, 0)

    def logits(self, trained: Mask, between_steps: Callable[[], None] = lambda: None) -> Singles:
        """(probes, classes, rows), from one probe for each row of the (probes, labelled) mask."""
        labeled, rows = self._features[: len(self._codes)], np.arange(len(self._codes))
        shape = (len(trained), self._n_classes, -1)

        def loss_and_gradient(flat: Floats) -> tuple[Any, Floats]:
            between_steps()
            weights = flat.reshape(-1, labeled.shape[1])
            logits = (weights.astype(np.float32) @ labeled.T).reshape(shape)
            logits -= logits.max(axis=1, keepdims=True)
            errors = np.exp(logits)
            totals = errors.sum(axis=1)
            loss = (np.log(totals) - logits[:, self._codes, rows])[trained].sum(dtype=np.float64)
            errors *= (trained / totals)[:, None]
            errors[:, self._codes, rows] -= trained
            pull = weights * self._penalties
            gradient = errors.reshape(len(weights), -1) @ labeled + pull
            return loss + np.vdot(pull, weights) / 2, gradient.ravel()

        start = np.zeros(len(trained) * self._n_classes * labeled.shape[1])
        options = {"gtol": 1e-3, "ftol": 1e-7, "maxcor": 5, "maxiter": 200}
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        weights = best.astype(np.float32).reshape(-1, labeled.shape[1])
        return (weights @ self._features.T).reshape(shape)
