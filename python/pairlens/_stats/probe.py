"""The linear probe whose accuracy `rank` estimates.

It is scikit-learn's ``LogisticRegression(C=10)`` on rows that are centered and scaled to a mean
squared length of 1. The fits of all folds are solved here as one problem, since with a handful of
labels a call to scikit-learn is nearly all overhead.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from .._base.types import Codes, Floats, Indices, Mask, Singles
from .components import Spectrum
from .parallel import raise_if_cancelled

# Past this a logistic regression takes minutes, and the nearest class centre stands in for it.
MOST_CLASSES_TO_FIT = 256


class Probes:
    """Logistic regressions on subsets of the labelled rows, which are the first of `points`."""

    def __init__(self, points: Singles, codes: Codes | Indices, C: float = 10.0) -> None:
        self._codes, self._n_classes = codes, int(codes.max()) + 1
        # Two classes share one weight vector in scikit-learn, which doubles its penalty.
        penalty = (2 if self._n_classes == 2 else 1) / C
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
        self._axes, self._mean = axes, mean

    def coefficients(self) -> tuple[Floats, Floats]:
        """The (classes, width) weights and the intercepts of the probe that has every label."""
        fitted = self._fit(np.ones((1, len(self._codes)), bool)).astype(np.float64)
        weights = fitted[:, :-1] @ self._axes.T
        return weights, fitted[:, -1] * self._features[0, -1] - weights @ self._mean

    def logits(self, trained: Mask) -> Singles:
        """(probes, classes, rows), from one probe for each row of the (probes, labelled) mask."""
        logits = self._fit(trained) @ self._features.T
        return logits.reshape(len(trained), self._n_classes, -1)

    def _fit(self, trained: Mask) -> Singles:
        labeled, rows = self._features[: len(self._codes)], np.arange(len(self._codes))
        shape = (len(trained), self._n_classes, -1)

        def loss_and_gradient(flat: Floats) -> tuple[Any, Floats]:
            raise_if_cancelled()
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
        return best.astype(np.float32).reshape(-1, labeled.shape[1])
