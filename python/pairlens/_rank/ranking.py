"""`rank`: check the arguments, score every encoder, and put them in order."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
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
from .._base.caller import warn_caller
from .._base.encoders import check_encoders
from .._base.intervals import central_interval
from .._base.labels import UNSET, Labels, check_labels, require_classes_to_learn
from .._base.limits import MAX_ROWS
from .._base.types import Floats, Matrix, Progress
from .._base.watch import watching
from .._stats.parallel import for_each_encoder
from . import notes, published
from .advice import chances_near_best, chances_of_winning, labels_to_decide
from .auto import Estimate, estimate_accuracies
from .opinions import form_opinion
from .paper_score import count_evidence
from .parts import DECISIVE, Evidence
from .result import Ranking
from .task import Task, sample_task

METHODS = ("auto", *published.METHODS)
_DRAWS = 10_000
_T = TypeVar("_T")


@watching("encoders")
def rank(
    encoders: Mapping[str, Any],
    y: Any,
    method: str = "auto",
    *,
    unlabeled: Any = UNSET,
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
        are the pool. It may be empty, lopsided, or hold rows of other classes. Copies count once.
    method : str
        "auto" estimates the accuracy of a logistic regression trained on the labelled rows. The
        encoders vote on the pool's labels, so each score depends a little on the other encoders.

        The published scores are "paper" (Hariharan and Phoo's, negated), "logme", "h_score",
        "regularized_h_score", "transrate", the last three also with "_pool" appended to take the
        total covariance from all rows, and "knn" (leave-one-out accuracy). For these, intervals
        and probabilities speak of the score under other labelled rows, not of accuracy.
    unlabeled : optional
        One more label value that means no label, such as -1. None makes -1 a class. Without
        either, -1 beside two or more classes, none of them negative, is an error.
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
    require_classes_to_learn(labels)
    # By name, so that the order in which encoders are given changes nothing.
    matrices = dict(sorted(matrices.items()))
    done, total = itertools.count(1), 2 * len(matrices)

    def step() -> None:
        report(next(done), total)

    def each(function: Callable[[Matrix], _T]) -> list[_T]:
        return for_each_encoder(function, matrices.values(), threads, step, task.stopped.set)

    random = np.random.default_rng(seed)
    with blas_threads(1):
        task = sample_task(list(matrices.values()), labels, max_rows, metric, seed, threads)
        _check_task(task, method, matrices)
        evidence = {}
        for name, X in matrices.items():
            evidence[name] = count_evidence(X[task.rows], [task.codes], metric, threads, device)[0]
            step()
        standings = partial(_as_ranking, evidence, method, confidence, labels, task)
        if method == "auto":
            opinions = each(partial(form_opinion, task=task))
            estimate = estimate_accuracies(opinions, task, _DRAWS, random)
            ranking = standings(estimate.scores, estimate.draws, [])
            return _with_accuracies(ranking, list(matrices), estimate, labels, task, random)
        table = np.array(each(partial(published.jackknifed_scores, method, task=task)))
    flat = [name for name, X in matrices.items() if published.is_flat(method, X, task)]
    flat *= len(flat) < len(matrices)
    ranking = standings(table[:, 0], published.jackknife_draws(table, _DRAWS, random), flat)
    return replace(ranking, notes=(*ranking.notes, *notes.about_score(method, flat)))


def _check_task(task: Task, method: str, matrices: dict[str, Matrix]) -> None:
    if not len(task.held_out) and not (method == "auto" and task.n_pool):
        raise ValueError(
            f"every class in y has one labelled row{' and its copies' * bool(task.n_copies[0])}, "
            "so nothing can be checked; label a second row of each, or use the auto method with "
            "unlabelled rows"
        )
    n = {"h_score": task.n_labeled, "h_score_pool": len(task.rows)}.get(method)
    if wide := [name for name, matrix in matrices.items() if n and n <= matrix.shape[1] + 1]:
        warn_caller(
            f"H-score cannot rank {', '.join(map(repr, wide))} from {n} rows: it is constant "
            f"unless there are more rows than columns; use regularized_{method}"
        )


def _as_ranking(
    evidence: dict[str, Evidence],
    method: str,
    confidence: float,
    labels: Labels,
    task: Task,
    scores: Floats,
    draws: Floats,
    last: list[str],
) -> Ranking:
    is_last = np.array([name in last for name in evidence])
    chances = chances_of_winning(np.where(is_last, -np.inf, draws))
    order = np.lexsort((-scores, is_last))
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
        notes=tuple(notes.about_rows(labels, task)),
        n_copies=sum(task.n_copies),
    )


def _with_accuracies(
    ranking: Ranking,
    names: list[str],
    estimate: Estimate,
    labels: Labels,
    task: Task,
    random: np.random.Generator,
) -> Ranking:
    """Add what only the auto method knows. `names` are in the order of the estimate."""
    near_best = chances_near_best(estimate.draws)
    by_class = estimate.class_accuracies[:, task.code_of_class]
    low = ranking.intervals[ranking.best][0]
    is_open = near_best.max() < DECISIVE and len(task.held_out)
    available = len(labels.codes) - ranking.n_labeled
    return replace(
        ranking,
        notes=(*ranking.notes, *notes.about_estimate(estimate, low, labels, task)),
        probability_near_best={
            name: float(near_best[names.index(name)]) for name in ranking.scores
        },
        class_accuracy={name: by_class[names.index(name)] for name in ranking.scores},
        class_shares=estimate.class_shares[task.code_of_class],
        foreign_share=estimate.chance_foreign * estimate.foreign_share,
        labels_to_decide=labels_to_decide(estimate, available, random) if is_open else None,
    )
