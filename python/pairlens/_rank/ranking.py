"""`rank`: check the arguments, score every encoder, and put them in order."""

import itertools
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .._base.arguments import (
    check_confidence,
    check_method,
    check_metric,
    check_progress,
    check_seed,
    check_threads,
    whole_number,
)
from .._base.blas import blas_threads
from .._base.encoders import check_encoders
from .._base.intervals import central_interval
from .._base.labels import Labels, check_labels, require_two_classes
from .._base.limits import MAX_ROWS
from .._base.types import Floats, Matrix, Progress
from .._counting import default_threads
from . import auto, published
from .paper_score import count_evidence
from .parts import Evidence
from .result import Ranking
from .task import Task, sample_task

METHODS = ("auto", *published.METHODS)
_DRAWS = 10_000
_T = TypeVar("_T")


def rank(
    encoders: Mapping[str, Any],
    y: Any,
    method: str = "auto",
    *,
    unlabeled: Any = None,
    metric: str = "euclidean",
    confidence: float = 0.95,
    max_rows: int = 5000,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Ranking:
    """Say which encoder will classify best, from a few labelled rows and a pool of unlabelled ones.

    Parameters
    ----------
    encoders : mapping of str to (n, width) array-like
        Each encoder's embeddings of the same rows, in one order. Widths and scales may differ.
    y : (n,) array-like
        Hashable labels of at least two classes. None, NaN and "" mean no label, and such rows
        are the pool. It may be empty, and should hold only rows of the labelled classes.
    method : str
        "auto" estimates the accuracy of a logistic regression trained on the labelled rows. The
        encoders vote on the pool's labels, so each score depends a little on the other encoders.

        The published scores are "paper" (Hariharan and Phoo's, negated), "logme", "h_score",
        "regularized_h_score", "transrate", the last three also with "_pool" appended to take the
        total covariance from all rows, and "knn" (leave-one-out accuracy). For these, intervals
        and probabilities speak of the score under other labelled rows, not of accuracy.
    unlabeled : optional
        One more label value that means no label, such as -1.
    metric : {"euclidean", "cosine"}
        With "cosine", every method sees the rows scaled to unit length.
    confidence : float
        The level of the intervals.
    max_rows : int
        Read at most about this many labelled rows, and this many of the pool, chosen at random.
    seed : int
        Fixes that choice, the folds, and the draws behind intervals and probabilities.
    threads : int, optional
    device : {"cpu", "cuda"}
        Where the pairs of the evidence are counted.
    progress : callable, optional
        Called with (steps done, steps in all).

    Returns
    -------
    Ranking

    Examples
    --------
    >>> sides = [0, 1, 2, 3, 10, 11, 12, 13]
    >>> mixed = [0, 11, 2, 13, 10, 1, 12, 3]
    >>> rank({"mixed": mixed, "sides": sides}, ["a", "a", "a", "", "b", "b", "b", ""]).best
    'sides'
    """
    check_method(method, METHODS)
    confidence, report = check_confidence(confidence), check_progress(progress)
    max_rows, threads = whole_number(max_rows, "max_rows", MAX_ROWS), check_threads(threads)
    seed = check_seed(seed)
    matrices = check_encoders(encoders, check_metric(metric))
    labels = check_labels(y, len(next(iter(matrices.values()))), unlabeled)
    require_two_classes(labels)
    task = sample_task(labels, max_rows, metric, seed)
    _check_task(task, method, matrices)

    done, total = itertools.count(1), 2 * len(matrices)

    def step(result: _T) -> _T:
        report(next(done), total)
        return result

    # By name, so that the order in which encoders are given changes nothing.
    matrices = dict(sorted(matrices.items()))
    random = np.random.default_rng(seed)
    # One encoder a thread: the matrices are too small for BLAS to share out well.
    with blas_threads(1), ThreadPoolExecutor(threads or default_threads()) as executor:
        evidence = {
            name: step(count_evidence(matrix[task.rows], [task.codes], metric, threads, device)[0])
            for name, matrix in matrices.items()
        }
        if method == "auto":
            opinions = executor.map(partial(auto.form_opinion, task=task), matrices.values())
            scores, draws = auto.estimate_accuracies([*map(step, opinions)], task, _DRAWS, random)
        else:
            score = partial(published.jackknifed_scores, method, task=task)
            table = np.array([*map(step, executor.map(score, matrices.values()))])
            scores, draws = table[:, 0], published.jackknife_draws(table, _DRAWS, random)
    return _as_ranking(evidence, scores, draws, method, confidence, labels, task)


def _check_task(task: Task, method: str, matrices: dict[str, Matrix]) -> None:
    if not task.can_hold_out.any() and not (method == "auto" and task.n_pool):
        raise ValueError(
            "every class in y has one labelled row, so nothing can be checked; label a second row "
            "of each, or use the auto method with unlabelled rows"
        )
    n = {"h_score": task.n_labeled, "h_score_pool": len(task.rows)}.get(method)
    if wide := [name for name, matrix in matrices.items() if n and n <= matrix.shape[1] + 1]:
        warnings.warn(
            f"H-score cannot rank {', '.join(map(repr, wide))} from {n} rows: it is constant "
            f"unless there are more rows than columns; use regularized_{method}",
            stacklevel=3,
        )


def _as_ranking(
    evidence: dict[str, Evidence],
    scores: Floats,
    draws: Floats,
    method: str,
    confidence: float,
    labels: Labels,
    task: Task,
) -> Ranking:
    # Encoders that differ only by rounding, such as exact copies, share the win.
    top = draws.max(axis=1, keepdims=True)
    winners = draws >= top - 1e-7 * np.abs(top)
    chances = (winners / winners.sum(axis=1, keepdims=True)).mean(axis=0)
    order = np.argsort(-scores, kind="stable")
    low, high = central_interval(draws, confidence)
    columns = np.array([scores, np.minimum(low, scores), np.maximum(high, scores), chances])
    if method in ("auto", "knn"):
        columns = columns.clip(0, 1)
    scores, low, high, chances = columns[:, order]
    names = [list(evidence)[index] for index in order]
    return Ranking(
        best=names[0],
        scores=dict(zip(names, scores.tolist(), strict=True)),
        intervals=dict(zip(names, zip(low.tolist(), high.tolist(), strict=True), strict=True)),
        probability_best=dict(zip(names, chances.tolist(), strict=True)),
        evidence={name: evidence[name] for name in names},
        method=method,
        metric=task.metric,
        confidence=confidence,
        n=len(labels.codes),
        n_labeled=int(labels.sizes.sum()),
        n_labeled_used=task.n_labeled,
        n_pool_used=task.n_pool,
        classes=labels.classes,
        class_sizes=labels.sizes,
        notes=_notes(method, labels, task),
    )


def _notes(method: str, labels: Labels, task: Task) -> tuple[str, ...]:
    n_labeled, notes = labels.sizes.sum(), []
    for used, given, kind in (
        (task.n_labeled, n_labeled, "labelled"),
        (task.n_pool, len(labels.codes) - n_labeled, "unlabelled"),
    ):
        if used < given:
            notes.append(f"Used a random {used:,} of the {given:,} {kind} rows; see max_rows.")
    if method != "auto":
        notes.append(f"The probabilities are of having the highest {method} score, not accuracy.")
    elif not task.n_pool and task.n_labeled < 100:
        notes.append("There are no unlabelled rows. A few hundred would make the choice far surer.")
    return tuple(notes)
