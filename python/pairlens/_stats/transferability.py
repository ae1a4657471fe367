"""The formulas of H-score, TransRate and LogME.

Each takes `codes`, a class for every row with -1 for none. H-score and TransRate then take their
total covariance from all rows, and their class terms from the labelled ones.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._base.labels import rows_by_class
from .._base.types import Codes, Floats, Indices
from .components import Spectrum, squared_singular_values

TRANSRATE_EPS = 1e-4


def one_hot(codes: Codes | Indices) -> Any:
    """A sparse (classes, rows) matrix. An unlabelled row's column is empty."""
    rows = np.flatnonzero(codes >= 0)
    shape = (codes.max() + 1, len(codes))
    return sparse.csr_array((np.ones(len(rows)), (codes[rows], rows)), shape=shape)


def centered(points: Floats) -> Floats:
    shifted = points - points[0]  # exactly zero in a constant column, which the mean is not
    return shifted - shifted.mean(axis=0)


def _between_share(total: Spectrum, codes: Codes) -> Floats:
    """The between-class share of the variance along each principal direction."""
    sizes = np.bincount(codes[codes >= 0])
    means = total.left(one_hot(codes)) / sizes[:, None]
    shares = sizes / sizes.sum()
    return len(codes) * shares @ (means - shares @ means) ** 2


def h_score(total: Spectrum, codes: Codes) -> float:
    """tr(pinv(S_T) S_B), from the spectrum of the centered rows."""
    if len(total.values) == len(codes) - 1:
        # The rows span every labelling. Rounding error must not pass for a difference.
        return float(codes.max() * len(codes) / (codes >= 0).sum())
    return float(_between_share(total, codes).sum())


def ledoit_wolf_shrinkage(total: Spectrum) -> float:
    n, width = total.points.shape
    trace = total.values.sum()
    concentration = ((total.values / trace) ** 2).sum()
    lengths = np.einsum("ij,ij->i", total.points, total.points) / trace
    noise, distance = (lengths**2).sum() - concentration / n, concentration - 1 / width
    return float(np.clip(noise / distance, 0, 1)) if distance > 0 else 0.0


def regularized_h_score(total: Spectrum, codes: Codes) -> float:
    """(1 − a) tr(pinv((1 − a) S + a μ I) S_B), from the spectrum of the centered rows."""
    if not len(total.values):
        return 0.0
    n, width = total.points.shape
    shrinkage = ledoit_wolf_shrinkage(total)
    kept = (1 - shrinkage) * total.values
    weights = kept / (kept + shrinkage * total.values.sum() / width)
    return float(n / (n - 1) * weights @ _between_share(total, codes))


def coding_rate(points: Floats, eps: float = TRANSRATE_EPS) -> float:
    """½ logdet(I + ZᵀZ / (rows × eps))."""
    return float(np.log1p(squared_singular_values(points) / (len(points) * eps)).sum() / 2)


def class_coding_rate(points: Floats, codes: Codes, eps: float = TRANSRATE_EPS) -> float:
    """The unweighted mean of the classes' coding rates."""
    return float(np.mean([coding_rate(points[rows], eps) for rows in rows_by_class(codes)]))


def log_evidence(spectrum: Spectrum, targets: Any) -> tuple[float, Floats]:
    """LogME for a (columns, rows) matrix of targets, and each column's weights in the basis V."""
    values, n = spectrum.values, len(spectrum.points)
    projections, energies = spectrum.left(targets), (targets * targets).sum(axis=1)
    squares = projections**2
    outside = (energies - squares.sum(axis=1)).clip(0) * (len(values) < n)
    ratios, betas = np.ones(len(squares)), np.empty(len(squares))  # α/β, and β
    weights, moving = np.empty_like(projections), np.arange(len(squares))
    for _ in range(11):
        ratio = ratios[moving, None]
        fitted, left_over = values / (values + ratio), ratio / (values + ratio)
        weights[moving] = np.sqrt(values) * projections[moving] / (values + ratio)
        # The floors keep a perfect fit, and no fit at all, finite.
        residuals = (outside[moving] + (left_over**2 * squares[moving]).sum(axis=1)).clip(1e-100)
        betas[moving] = (n - len(values) + left_over.sum(axis=1)) / residuals
        alphas = fitted.sum(axis=1).clip(1e-100) / (weights[moving] ** 2).sum(axis=1).clip(1e-200)
        ratios[moving] = (alphas / betas[moving]).clip(1e-100, 1e100)
        moving = moving[np.abs(ratios[moving] - ratio[:, 0]) >= 0.01 * ratio[:, 0]]
        if not len(moving):
            break
    # With α and β just updated, the two quadratic terms of the evidence add up to n.
    log_determinants = np.log1p(values / ratios[:, None]).sum(axis=1)
    return float(np.mean(np.log(betas / (2 * np.pi)) - 1 - log_determinants / n) / 2), weights
