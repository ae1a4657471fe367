"""The Rademacher complexity of linear scores, and the generalisation bound that follows."""

import math
from typing import Any

import numpy as np

from .._base.arguments import (
    check_confidence,
    check_method,
    check_seed,
    positive_number,
    real_number,
    whole_number,
)
from .._base.matrix import as_matrix, require_finite
from .._base.types import Floats, Matrix
from .._counting import PairCounts
from ._bound import Bound
from ._checks import (
    as_euclidean,
    column_at_or_below,
    increasing_grid,
    require_one_set,
    training_rows,
)

_MOST_ROWS_TO_ENUMERATE = 16
_BLOCK = 1024
_EMPIRICAL = ("exact", "monte_carlo")


def empirical_rademacher(
    X: Any, weight_norm: float = 1.0, *, center: bool = False, draws: int = 1024, seed: int = 0
) -> Bound:
    """The Rademacher complexity, on these rows, of scores ``w @ x`` with ``norm(w) <= W``.

    That is W/m times the mean, over random signs, of the norm of the signed sum of the m rows.
    It is exact for up to 16 rows, and beyond that an unbiased estimate with a standard error.

    Parameters
    ----------
    X : (m, width) array-like
    weight_norm : float
        W. The scores have no intercept.
    center : bool
        Subtract the mean row first. The result is then an estimate, since the theory needs a
        centre that was fixed before the rows were seen.
    draws, seed : int
        The number of random sign vectors, and their seed.

    Examples
    --------
    >>> print(empirical_rademacher([[3, 0], [0, 4]], weight_norm=0.1))
    0.25 (exact, guarantee)
    """
    weight_norm = positive_number(weight_norm, "weight_norm")
    draws, seed = whole_number(draws, "draws", 2**24, least=2), check_seed(seed)
    matrix = as_matrix(X)
    m = len(matrix)
    if not m:
        raise ValueError("X has no rows; pass at least one")
    require_finite(matrix)
    origin = matrix.mean(axis=0, dtype=np.float64) if center else np.zeros(matrix.shape[1])
    # Work in units of the largest value, so that no square overflows or vanishes.
    unit = float(np.abs([matrix.min(axis=0) - origin, matrix.max(axis=0) - origin]).max()) or 1.0
    exact = m <= _MOST_ROWS_TO_ENUMERATE
    if exact:
        mean, error = _enumerated_norm((matrix - origin) / unit), 0.0
    else:
        mean, error = _sampled_norm(matrix, origin, unit, draws, np.random.default_rng(seed))
    scale = weight_norm * unit / m
    method = "exact" if exact else "monte_carlo"
    value = scale * mean
    return Bound(value, method, exact and not center, 2 * value >= 1, standard_error=scale * error)


def _enumerated_norm(rows: Floats) -> float:
    m = len(rows)
    # The same inner products in at most m columns.
    left, singular, _ = np.linalg.svd(rows, full_matrices=False)
    narrow = left * singular
    signs = 1 - 2 * ((np.arange(2 ** (m - 1))[:, None] >> np.arange(m)) & 1)
    return float(np.linalg.norm(signs @ narrow, axis=1).mean())


def _sampled_norm(
    matrix: Matrix, origin: Floats, unit: float, draws: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The mean norm of the signed sum, and its standard error."""
    norms = []
    for first in range(0, draws, _BLOCK):
        sums, squares = np.zeros((min(_BLOCK, draws - first), matrix.shape[1])), 0.0
        for start in range(0, len(matrix), _BLOCK):
            rows = (matrix[start : start + _BLOCK] - origin) / unit
            sums += rng.choice([-1.0, 1.0], (len(sums), len(rows))) @ rows
            squares += float(np.vdot(rows, rows))
        norms.append(np.linalg.norm(sums, axis=1))
    if not squares:
        return 0.0, 0.0
    # The mean squared norm is known: `squares`. As a control variate it removes most of the
    # variance, and keeps the estimate below its root, as the true value is.
    root = math.sqrt(squares)
    samples = root - (np.concatenate(norms) - root) ** 2 / (2 * root)
    return float(samples.mean()), float(samples.std(ddof=1)) / math.sqrt(draws)


def rademacher_bound(
    counts: PairCounts,
    m: int,
    weight_norm: float = 1.0,
    method: str = "centered",
    *,
    max_norm: float | None = None,
    radius: float | None = None,
) -> Bound:
    """An upper bound on the Rademacher complexity of linear scores, for `m` training rows.

    Only "classical" is a guarantee. The others put the counted congregation in place of the
    population's, and so are estimates.

    Parameters
    ----------
    counts : PairCounts
        Within one set. Labels take no part.
    m : int
    weight_norm : float
        W, the largest ``norm(w)``. The scores have no intercept.
    method : {"centered", "classical", "published", "published_appendix"}
        "centered" is for scores ``w @ (x - mean)``, and falls as the rows congregate. The rest
        are for ``w @ x``. "classical" is W B / sqrt(m). "published" is the form in the paper's
        main text, which can be below the truth. "published_appendix" is valid, and never below
        "classical".
    max_norm : float
        B, the largest norm that a row can have. Required, except for cosine counts: there it is 1.
    radius : float, optional
        Use this one radius, rounded down to a counted one. By default "centered" uses the whole
        histogram, and the published forms use the radius that gives the least value.
    """
    check_method(method, ("centered", "classical", "published", "published_appendix"))
    require_one_set(counts)
    if counts.n < 2:
        raise ValueError("the counts hold no pair; count at least two rows")
    scale = positive_number(weight_norm, "weight_norm") / math.sqrt(training_rows(m))
    max_norm = _check_max_norm(counts, max_norm)
    if radius is None:
        _, columns = increasing_grid(counts)
    else:
        column = column_at_or_below(counts, radius)
        columns = np.array([] if column is None else [column], np.intp)
    counted, share = counts.radii[columns], counts.congregation[columns]
    if not len(columns):
        counted, share = np.zeros(1), np.zeros(1)  # nothing is known to be near
    # In units of B. No pair is further apart than 2B.
    radii = np.minimum(as_euclidean(counted, counts.metric) / max_norm, 2)
    if method == "classical":
        factor, used = 1.0, None
    elif method == "centered":
        mean_square = np.diff(share, prepend=0) @ radii**2 + 4 * (1 - share[-1])
        factor, used = math.sqrt(mean_square / 2), None if radius is None else float(counted[0])
    else:
        rest = 1 - (share if method == "published" else share / 2)
        factors = radii * np.sqrt(share / 2) / 2 + np.sqrt(rest + 2 * rest**2)
        factor, used = float(factors.min()), float(counted[factors.argmin()])
    value = scale * max_norm * factor
    return Bound(value, method, method == "classical", 2 * value >= 1, radius=used)


def _check_max_norm(counts: PairCounts, max_norm: float | None) -> float:
    if max_norm is None and counts.metric != "cosine":
        raise ValueError("pass max_norm, the largest row norm: np.linalg.norm(X, axis=1).max()")
    max_norm = 1.0 if max_norm is None else positive_number(max_norm, "max_norm")
    # The margin forgives a norm that was computed in float16.
    beyond = as_euclidean(counts.radii, counts.metric) > 2.01 * max_norm
    if (counts.total[beyond] < counts.n_pairs).any():
        raise ValueError(
            f"max_norm={max_norm:g} is too small, since some rows are more than twice that apart; "
            "pass np.linalg.norm(X, axis=1).max()"
        )
    return max_norm


def generalization_bound(
    training_loss: float, complexity: Bound | float, m: int, *, confidence: float = 0.95
) -> Bound:
    """An upper bound on the population's mean ramp loss, for two classes and a linear score.

    The weight norm must have been fixed before the rows were seen. With a fitted norm or an
    intercept, read the result as an estimate whatever it says.

    Parameters
    ----------
    training_loss : float
        The mean ramp loss on the `m` training rows.
    complexity : Bound or float
        From `empirical_rademacher` on the training rows, or from `rademacher_bound`. A plain
        number is taken for the population's complexity, and makes the result an estimate.
    m : int
    confidence : float
    """
    training_loss = real_number(training_loss, "training_loss")
    if not 0 <= training_loss <= 1:
        raise ValueError(f"training_loss must be a ramp loss, from 0 to 1, not {training_loss}")
    rademacher = real_number(complexity, "complexity")
    if not rademacher >= 0:
        raise ValueError(f"complexity must be 0 or more, not {rademacher}")
    m, confidence = training_rows(m), check_confidence(confidence)
    if isinstance(complexity, Bound) and complexity.method in _EMPIRICAL:
        method, slack = "empirical", 3 * math.sqrt(math.log(2 / (1 - confidence)) / (2 * m))
    else:
        method, slack = "population", math.sqrt(math.log(1 / (1 - confidence)) / (2 * m))
    value = training_loss + 2 * rademacher + slack
    guarantee = isinstance(complexity, Bound) and complexity.guarantee
    return Bound(value, method, guarantee, value >= 1, confidence)
