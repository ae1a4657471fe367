"""The experiment of Hariharan and Phoo's section 8.1, on any encoders."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

from .._base.arguments import (
    check_confidence,
    positive_number,
    whole_number,
)
from .._base.blas import blas_threads
from .._base.encoders import check_encoders
from .._base.intervals import central_interval
from .._base.labels import UNSET, require_two_classes, with_sizes
from .._base.types import Floats
from .._base.watch import watching
from .._stats.sampling import Inputs
from .results import BoundCorrelations, Correlation
from .trials import ScaledEncoder, draw_tasks

_COMPARED = (
    ("published_lower", "training_loss"),
    ("knapsack_lower", "training_loss"),
    ("published_lower", "test_loss"),
    ("knapsack_lower", "test_loss"),
    ("published_excess", "gap"),
    ("corrected_excess", "gap"),
    ("published_rademacher", "gap"),
    ("classical_rademacher", "gap"),
    ("centered_rademacher", "gap"),
)
_RESAMPLES = 2000


@watching("encoders")
def correlate_bounds(
    encoders: Mapping[str, Any],
    y: Any,
    *,
    shots: int = 10,
    trials: int = 10,
    tasks: int = 45,
    C: float = 1.0,
    confidence: float = 0.95,
    unlabeled: Any = UNSET,
    metric: str = "euclidean",
    seed: int = 0,
    threads: int | None = None,
) -> BoundCorrelations:
    """Train linear probes on several encoders, and correlate each bound with their losses.

    A task is a pair of classes. Each encoder is scaled so that its largest row has norm 1. Each
    trial trains a linear SVM, the same rows for every encoder, and takes the bounds at its weight
    norm W and at the radius 1/W, from the pairs of held-out rows. Correlations are taken across
    encoders, within a task, between means over the trials.

    The intervals resample tasks as if independent. Tasks that share a class are not, so read the
    intervals as a little narrow.

    Parameters
    ----------
    encoders : mapping of name to (n, width) array-like
        Three or more representations of the same rows.
    y, unlabeled, metric, threads
        As in `rank`.
    shots : int
        Training rows a class. Classes with no more than twice as many rows are left out.
    trials : int
        Probes for each task and encoder.
    tasks : int
        The most pairs of classes to use; they are drawn at random where there are more.
    C : float
        As in scikit-learn's `SVC`: higher is less regularised.
    confidence : float
    seed : int
    """
    counted = {"shots": shots, "trials": trials, "tasks": tasks}
    shots, trials, tasks = (whole_number(value, name, 2**31) for name, value in counted.items())
    C, confidence = positive_number(C, "C"), check_confidence(confidence)
    matrices = check_encoders(encoders, metric)
    if len(matrices) < 3:
        raise ValueError(f"a correlation needs at least 3 encoders, not {len(matrices)}")
    inputs = Inputs(matrices, y, unlabeled, metric, seed, threads)
    labels, seed, threads = inputs.labels, inputs.seed, inputs.threads
    require_two_classes(labels)
    measured = []
    # The products are tiny, and idle BLAS threads would spin against the counting threads.
    with blas_threads(1):
        codes = np.full_like(labels.codes, -1)  # one row of each item keeps its label
        sample = inputs.sample(len(codes), 0)
        codes[sample.rows] = sample.codes
        drawn = draw_tasks(with_sizes(codes, labels.classes), tasks, shots, trials, seed)
        for matrix in matrices.values():
            encoder = ScaledEncoder(matrix, labels, metric, threads)
            measured.append([encoder.measure(task, C) for task in drawn])
    values = {
        name: np.transpose([[of_task[name] for of_task in of_encoder] for of_encoder in measured])
        for name in measured[0][0]
    }
    rng = np.random.default_rng(seed)
    correlations = tuple(
        Correlation(bound, loss, name, *_mean_and_interval(per_task, confidence, rng), per_task)
        for bound, loss in _COMPARED
        for name, per_task in _coefficients(values[bound], values[loss]).items()
    )
    pairs = labels.classes[np.array([task.classes for task in drawn])]
    return BoundCorrelations(
        tuple(matrices), pairs, values, correlations, shots, trials, C, confidence
    )


def _coefficients(bounds: Floats, losses: Floats) -> dict[str, Floats]:
    """Each coefficient for each task; NaN where a side is constant, up to rounding."""
    tests = {"spearman": stats.spearmanr, "kendall": stats.kendalltau, "pearson": stats.pearsonr}
    varies = [np.ptp(side, axis=1) > 1e-9 * np.abs(side).max(axis=1) for side in (bounds, losses)]
    result = {name: np.full(len(bounds), np.nan) for name in tests}
    for task in np.flatnonzero(np.logical_and(*varies)):
        for name, test in tests.items():
            result[name][task] = test(bounds[task], losses[task]).statistic
    return result


def _mean_and_interval(
    per_task: Floats, confidence: float, rng: np.random.Generator
) -> tuple[float, tuple[float, float]]:
    defined = per_task[~np.isnan(per_task)]
    if len(defined) < 2:
        return float(defined[0]) if len(defined) else np.nan, (np.nan, np.nan)
    means = rng.choice(defined, (_RESAMPLES, len(defined))).mean(axis=1)
    low, high = central_interval(means, confidence)
    return float(defined.mean()), (float(low), float(high))
