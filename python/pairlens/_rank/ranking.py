"""`rank`: check the arguments, score every encoder, and put them in order."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._base.arguments import check_confidence, check_method, whole_number
from .._base.blas import blas_threads
from .._base.caller import warn_caller
from .._base.encoders import check_encoders
from .._base.intervals import central_interval
from .._base.labels import UNSET, require_classes_to_learn
from .._base.limits import MAX_ROWS
from .._base.types import Floats, Matrix, Progress
from .._base.watch import watching
from .._stats.parallel import in_parallel, steps_of
from .._stats.sampling import Inputs, notes_on_rows
from . import notes, published
from .advice import chances_near_best, chances_of_winning, labels_to_decide
from .auto import Estimate, estimate_accuracies
from .encoder_fit import fit_encoder
from .paper_score import count_evidence
from .parts import DECISIVE, Evidence
from .result import Ranking
from .task import Task

METHODS = ("auto", *published.METHODS)
_DRAWS = 6000


@watching("encoders")
@blas_threads(1)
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

    Examples
    --------
    >>> sides = [0, 1, 2, 3, 10, 11, 12, 13]
    >>> mixed = [0, 11, 2, 13, 10, 1, 12, 3]
    >>> rank({"mixed": mixed, "sides": sides}, ["a", "a", "a", "", "b", "b", "b", ""]).best
    'sides'
    """
    check_method(method, METHODS)
    confidence = check_confidence(confidence)
    max_rows = whole_number(max_rows, "max_rows", MAX_ROWS)
    # By name, so that the order in which encoders are given changes nothing.
    matrices = dict(sorted(check_encoders(encoders, metric).items()))
    inputs = Inputs(matrices, y, unlabeled, metric, seed, threads)
    step, threads = steps_of(progress, 2 * len(matrices)), inputs.threads
    require_classes_to_learn(inputs.labels)
    task, evidence, random = Task(inputs, max_rows), {}, np.random.default_rng(inputs.seed)
    _check_task(task, method, matrices)
    for name, X in matrices.items():
        (evidence[name],) = count_evidence(X[task.rows], [task.codes], metric, threads, device)
        step()
    standings = partial(_as_ranking, evidence, method, confidence, task)
    if method == "auto":
        fits = in_parallel(partial(fit_encoder, task=task), matrices.values(), threads, step)
        estimate = estimate_accuracies(fits, task, _DRAWS, random)
        ranking = standings(estimate.scores, estimate.draws, estimate.contests)
        scaled = [name for name, fit in zip(matrices, fits, strict=True) if fit.is_standardized]
        return _with_accuracies(ranking, estimate, task, scaled, random)
    score = partial(published.jackknifed_scores, method, task=task)
    table = np.array(in_parallel(score, matrices.values(), threads, step))
    flat = [name for name, X in matrices.items() if published.is_flat(method, X, task)]
    flat *= len(flat) < len(matrices)
    draws = published.jackknife_draws(table, _DRAWS, random)
    ranking = standings(table[:, 0], draws, np.where(np.isin(list(matrices), flat), -np.inf, draws))
    return replace(ranking, notes=(*ranking.notes, *notes.about_score(method, flat)))


def _check_task(task: Task, method: str, matrices: dict[str, Matrix]) -> None:
    if not len(task.held_out) and not (method == "auto" and task.n_pool):
        copies = " and its copies" if (task.copies >= 0).any() else ""
        raise ValueError(
            f"every class in y has one labelled row{copies}, "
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
    task: Task,
    scores: Floats,
    draws: Floats,
    contests: Floats,
) -> Ranking:
    """An encoder whose `contests` are -inf comes last."""
    labels, chances, is_last = task.labels, chances_of_winning(contests), np.isneginf(contests[0])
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
        notes=(*notes.about_sampling(task), *notes_on_rows(len(task.copies), [])),
        n_copies=len(task.copies),
    )


def _with_accuracies(
    ranking: Ranking, estimate: Estimate, task: Task, scaled: list[str], random: np.random.Generator
) -> Ranking:
    """Add what only the auto method knows. `scaled` are the encoders that it standardised."""
    places = {name: sorted(ranking.scores).index(name) for name in ranking.scores}
    near_best, low = chances_near_best(estimate.contests), ranking.intervals[ranking.best][0]
    by_class = estimate.class_accuracies[:, task.code_of_class]
    available = ranking.n - ranking.n_labeled
    is_open = near_best.max() < DECISIVE and len(task.held_out)
    said = *ranking.notes, *notes_on_rows(0, scaled), *notes.about_estimate(estimate, low, task)
    return replace(
        ranking,
        notes=said,
        probability_near_best={name: float(near_best[place]) for name, place in places.items()},
        class_accuracy={name: by_class[place] for name, place in places.items()},
        class_shares=estimate.class_shares[task.code_of_class],
        foreign_share=estimate.chance_foreign * estimate.foreign_share,
        labels_to_decide=labels_to_decide(estimate, available, random) if is_open else None,
    )
