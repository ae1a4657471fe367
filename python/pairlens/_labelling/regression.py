"""Kernel ridge regression of the classes, which is the Gaussian process's mean.

It is exact up to `_LANDMARKS` labels. Past that, the kernel is the Nyström approximation from that
many of them, and every label still takes part in the fit.
"""

import numpy as np
from scipy.linalg import solve_triangular

from .._base.types import Codes, Floats, Mask, Singles
from .._stats.distances import squared_distances
from .._stats.out_of_distribution import standard_scores
from .._stats.sampling import places_in_class
from .._stats.transferability import one_hot
from .mixture import NOISE, OFFSET

_LANDMARKS = 1024
_JITTER = 1e-3  # above the rounding of a kernel in float32
# The kernel's sharpness is chosen by its evidence, for classes that wind around each other.
_SHARPNESSES, _SHARPNESS_COST = (0.3, 2.0, 8.0), 3.0  # the second in nats, for each step
_LABELS_FOR_SHARPNESS = 256
# Set on cifar10, banking77, digits and Gaussian classes, each with one class left unlabelled. Tight
# classes have a tail too, but it ends within this much, or this many medians.
_OUTLYING, _USUAL_SHARE, _LEAST_EXCESS, _LEAST_MEDIANS = 2.4, 0.97, 0.1, 3.0


class Regression:
    def __init__(
        self, points: Singles, codes: Codes, n_classes: int, is_rough: bool = False
    ) -> None:
        """A rough one has half the landmarks, which is enough to tell where the doubt is."""
        marks = np.argsort(places_in_class(codes) > 0, kind="stable")[
            : _LANDMARKS // (1 + is_rough)
        ]
        self._landmarks = points[marks]
        squares = squared_distances(points, self._landmarks)
        few = marks[:_LABELS_FOR_SHARPNESS]
        self._sharpness = _likeliest_sharpness(squares[few, : len(few)], codes[few])
        kernel = self._kernel(squares)
        root = np.linalg.cholesky(kernel[marks] + _JITTER * np.eye(len(marks)))
        whitening = solve_triangular(root, np.eye(len(marks)), lower=True).T
        features = kernel @ whitening
        inverse = np.linalg.inv(features.T @ features + NOISE * np.eye(len(marks)))

        self._level = 1 / n_classes
        loads = np.zeros((len(marks), n_classes))
        loads[:, : codes.max() + 1] = (one_hot(codes) @ features).T
        self._weights = inverse @ (loads - self._level * features.sum(axis=0)[:, None])
        self._dual, self._codes, self._features = whitening @ self._weights, codes, features
        self._leverage = np.einsum("ij,ij->i", features @ inverse, features)
        self._precision = np.linalg.inv(kernel[marks] + NOISE * np.eye(len(marks)))
        self._usual = (1 / self._precision.diagonal() - NOISE)[np.bincount(codes)[codes[marks]] > 1]

    def kernel(self, points: Singles) -> Floats:
        """(rows, landmarks)."""
        return self._kernel(squared_distances(points, self._landmarks))

    def scores(self, kernel: Floats) -> Singles:
        """(rows, classes): about the chance of each class, less 1 / classes."""
        return (kernel @ self._dual).astype(np.float32)

    def variances(self, kernel: Floats) -> Floats:
        """What the process has left at each row. Unlike the distance to the nearest label, it is
        low between two classes, and high in a direction that none takes."""
        return 1 + OFFSET - np.einsum("ij,ij->i", kernel @ self._precision, kernel)

    def fit_no_class(self, variances: Floats) -> Mask:
        """The labelled rows, each left out in turn, show what is usual; or else these rows do."""
        if not len(variances):
            return np.zeros(0, bool)
        usual = self._usual if len(self._usual) else variances
        median, highest = np.median(usual), np.quantile(usual, _USUAL_SHARE, method="higher")
        least = max(highest, median + min(_LEAST_EXCESS, _LEAST_MEDIANS * median))
        return (standard_scores(variances, usual) > _OUTLYING) & (variances > least)

    def held_out(self, most: int) -> tuple[Floats, Codes]:
        """The scores of the first labelled rows, each as if it had no label, and their classes."""
        codes, leverage = self._codes[:most], self._leverage[:most, None]
        scores = self._features[:most] @ self._weights + leverage * self._level
        scores[np.arange(len(codes)), codes] -= leverage[:, 0]
        return scores / (1 - leverage), codes

    def _kernel(self, squares: Singles) -> Floats:
        return np.exp(-self._sharpness * squares).astype(np.float64) + OFFSET


def _likeliest_sharpness(squares: Singles, codes: Codes) -> float:
    targets = 1.0 * (codes[:, None] == np.unique(codes))
    m, n_classes = targets.shape
    if n_classes > m / 2:  # where few rows have a classmate, a kernel that links none looks best
        return _SHARPNESSES[0]
    merits = []
    for place, sharpness in enumerate(_SHARPNESSES):
        kernel = np.exp(-sharpness * squares.astype(np.float64)) + OFFSET + NOISE * np.eye(m)
        fit = np.vdot(targets - 1 / n_classes, np.linalg.solve(kernel, targets - 1 / n_classes))
        evidence = -(m * np.log(fit + 1e-12) + np.linalg.slogdet(kernel)[1]) / 2
        merits.append(evidence - place * _SHARPNESS_COST)
    return _SHARPNESSES[int(np.argmax(merits))]
