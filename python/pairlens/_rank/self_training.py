"""One encoder's guesses at the pool's labels (pseudo-labels), and the weight of each.

A guess starts from a probe's predictions. It is then improved by self-training: regress the
guessed classes on the principal components of all rows, and give each row the class that the other
rows predict for it. Where classes are clusters, that moves the boundary into the gap between them.
"""

import numpy as np
from scipy.special import log_softmax

from .._base.types import Codes, Floats, Indices, Mask, Singles
from .._stats.components import leading_directions

# All were set by the accuracy lost in tasks from cifar10, banking77, sentiment and offensive.
_ROUNDS = 3  # each moves the guess toward the clusters, and away from the labels
# The regression damps a component that holds less of the variance than this, over the classes.
_RIDGE = 0.01
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 64, 256  # between these, two a class; more only cost time

# The log of a guess's weight is a sum of these terms.
_SEPARATION = 24.0  # × the share of the variance that lies between the guessed classes
_LABEL_FIT = 3.0  # × the mean log probability of the known labels
_NARROW_LABEL_FIT = 18.0  # × the same, over the degrees of freedom
_FREEDOM = 0.8  # × the log of the degrees of freedom
_LABEL_NOISE = 0.05  # the share of labels taken to be random, which bounds the cost of one
_LEAST_NOISE = 1e-3  # of the fit's variance, or classes that are points would be infinitely sure
_NO_VOTE = -1e6  # a log weight


class Smoother:
    """Ridge regression on the leading principal components: its hat matrix is basis @ basis.T."""

    def __init__(self, points: Singles, n_classes: int, seed: int) -> None:
        size = min(int(np.clip(2 * n_classes, _FEWEST_COMPONENTS, _MOST_COMPONENTS)), len(points))
        directions, values = leading_directions(points, size, seed)
        kept = values / (values + len(points) * _RIDGE / n_classes)
        self.basis: Singles = directions * np.sqrt(kept).astype(np.float32)
        largest = values[-_FEWEST_COMPONENTS:]
        lengths = np.sqrt(len(points) * largest / (largest.sum() or 1)).astype(np.float32)
        self.components: Singles = directions[:, -_FEWEST_COMPONENTS:] * lengths
        self.degrees_of_freedom = float(kept.sum())
        self._leverage = np.einsum("ij,ij->i", self.basis, self.basis)

    def from_others(self, targets: Singles) -> Singles:
        """The fitted values along the last axis, less each row's own part in its value."""
        flat = targets.reshape(-1, targets.shape[-1])
        return (flat @ self.basis @ self.basis.T - flat * self._leverage).reshape(targets.shape)


def self_train(
    smoother: Smoother, logits: Singles, codes: Codes, known: Mask
) -> tuple[Codes, Floats, Floats]:
    """For each probe: a class for every row, the log of that guess's weight, and its separation.

    `logits` is (probes, classes, rows). `known` is (probes, labelled): the labels each may use.
    """
    n_classes, m = logits.shape[1], len(codes)
    guesses = logits.argmax(axis=1)
    if not smoother.degrees_of_freedom:  # a constant encoder deals the classes out in turn
        guesses[:] = np.arange(guesses.shape[1]) % n_classes
        return guesses.astype(np.int32), np.full(len(guesses), _NO_VOTE), np.zeros(len(guesses))
    for _ in range(_ROUNDS):
        members, shares = _members(guesses, codes, known, n_classes)
        fitted = smoother.from_others(members - shares)
        gaps, middles, noise = _class_gaps(fitted, members, shares)
        # Linear discriminants with equal priors: priors from the guess itself would feed on a
        # lopsided guess.
        logits = gaps * (fitted - middles) * ((n_classes - 1) / noise)[:, None, None]
        guesses = logits.argmax(axis=1)

    members, shares = _members(guesses, codes, known, n_classes)
    gaps, _, noise = _class_gaps(fitted, members, shares)
    # Weighted by the classes' shares, this favors even splits; unweighted, stray tails. Take both.
    even = (n_classes - 1) / n_classes**2
    between = (gaps**2 * (shares * (1 - shares) + even) / 2).sum(axis=(1, 2))
    chances = np.exp(log_softmax(logits[:, :, :m], axis=1)[:, codes, np.arange(m)])
    fit = np.log((1 - _LABEL_NOISE) * chances + _LABEL_NOISE / n_classes)
    # In a few directions any split looks clean, but cannot be bent to fit the labels. Among many,
    # any labels can be fitted, but a clean split is no accident.
    freedom = smoother.degrees_of_freedom
    separations = (between / (between + noise)).astype(np.float64).clip(0, 1 - _LEAST_NOISE)
    log_weights = (
        _SEPARATION * separations
        + (_LABEL_FIT + _NARROW_LABEL_FIT / freedom) * fit.mean(axis=1, where=known)
        + _FREEDOM * np.log(freedom)
    )
    return guesses.astype(np.int32), log_weights, separations


def _members(
    guesses: Indices, codes: Codes, known: Mask, n_classes: int
) -> tuple[Singles, Singles]:
    """One-hot guesses, with the known labels put back, and each class's share of the rows."""
    guesses = guesses.copy()
    np.copyto(guesses[:, : len(codes)], codes, where=known)
    members = (guesses[:, None] == np.arange(n_classes)[:, None]).astype(np.float32)
    return members, members.mean(axis=2, keepdims=True)


def _class_gaps(
    fitted: Singles, members: Singles, shares: Singles
) -> tuple[Singles, Singles, Singles]:
    """Each class's mean fit inside less that outside, their midpoint, and the variance left."""
    n = fitted.shape[2]
    mean = fitted.mean(axis=2, keepdims=True)
    inside = np.einsum("pcn,pcn->pc", fitted, members)[:, :, None] / (n * shares)
    gaps = (inside - mean) / (1 - shares)
    total = np.einsum("pcn,pcn->p", fitted, fitted) / n - (mean**2).sum(axis=(1, 2))
    between = (gaps**2 * shares * (1 - shares)).sum(axis=(1, 2))
    return gaps, inside - gaps / 2, np.maximum(total - between, _LEAST_NOISE * total + 1e-20)
