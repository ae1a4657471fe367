"""Ranking by a published score, with the jackknife for its uncertainty."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .._base.points import as_points
from .._base.types import Codes, Floats, Matrix
from .._counting import nearest_neighbors
from .._stats import transferability as formulas
from .._stats.components import Spectrum
from .._stats.parallel import raise_if_cancelled
from .paper_score import count_evidence, paper_score
from .task import Task

# With "_pool", the total covariance comes from the unlabelled rows as well.
METHODS: tuple[str, ...] = (
    "paper",
    "logme",
    "h_score",
    "h_score_pool",
    "regularized_h_score",
    "regularized_h_score_pool",
    "transrate",
    "transrate_pool",
    "knn",
)
_GROUPS = 10
_NEIGHBORS = 5
_LEAST_SPREAD = 0.01  # of the largest value


def jackknifed_scores(method: str, matrix: Matrix, task: Task) -> list[float]:
    """One encoder's score, and then its score with each of up to ten groups of labels hidden."""
    rows = task.held_out
    labelings = [task.codes]
    for group in range(min(_GROUPS, len(rows))):
        labelings.append(task.codes.copy())
        labelings[-1][rows[group::_GROUPS]] = -1
    return published_scores(method, matrix[task.rows], labelings, task.metric)


def is_flat(method: str, matrix: Matrix, task: Task) -> bool:
    """Whether the labelled rows all look alike. Several scores are then high, and never vary."""
    points = as_points(matrix[task.rows[: task.n_labeled]], task.metric)
    # LogME does not centre, so to it an offset that dwarfs the spread is a perfect intercept.
    least = _LEAST_SPREAD * np.abs(points).max() if method == "logme" else 0
    return bool(np.ptp(points, axis=0).max() <= least)


def jackknife_draws(scores: Floats, n_draws: int, random: np.random.Generator) -> Floats:
    """(draws, encoders) of plausible scores, from their (encoders, labelings) values."""
    groups = scores.shape[1] - 1
    deviations = scores[:, 1:] - scores[:, 1:].mean(axis=1, keepdims=True)
    # Student's t, since so few groups estimate the covariance.
    noise = random.normal(size=(n_draws, groups))
    noise *= (groups - 1) / np.sqrt(groups * random.chisquare(groups - 1, (n_draws, 1)))
    return scores[:, 0] + noise @ deviations.T


def published_scores(
    method: str, matrix: Matrix, labelings: Sequence[Codes], metric: str
) -> list[float]:
    """One encoder's score under each labelling of its rows, on one thread."""

    def paced() -> Iterator[Codes]:
        for codes in labelings:
            raise_if_cancelled()
            yield codes

    if method == "paper":
        return [paper_score(found) for found in count_evidence(matrix, paced(), metric, 1, "cpu")]
    formula = method.removesuffix("_pool")
    if formula != method:
        return _by_formula(formula, as_points(matrix, metric), paced())
    labeled = ((matrix[codes >= 0], codes[codes >= 0]) for codes in paced())
    if method == "knn":
        class_sizes = np.bincount(labelings[0] + 1)[1:]
        k = int(np.clip(np.median(class_sizes) - 1, 1, _NEIGHBORS))
        return [_knn_accuracy(rows, codes, k, metric) for rows, codes in labeled]
    return [_by_formula(formula, as_points(rows, metric), [codes])[0] for rows, codes in labeled]


def _by_formula(formula: str, points: Floats, labelings: Iterable[Codes]) -> list[float]:
    if formula == "logme":
        spectrum = Spectrum(points)
        return [formulas.log_evidence(spectrum, formulas.one_hot(codes))[0] for codes in labelings]
    points = formulas.centered(points)
    if formula == "transrate":
        rate = formulas.coding_rate(points)
        return [rate - formulas.class_coding_rate(points, codes) for codes in labelings]
    spectrum = Spectrum(points)
    score = formulas.h_score if formula == "h_score" else formulas.regularized_h_score
    return [score(spectrum, codes) for codes in labelings]


def _knn_accuracy(matrix: Matrix, codes: Codes, k: int, metric: str) -> float:
    """Leave one out. A tied vote goes to the class of the nearer row."""
    k = min(k, len(matrix) - 1)
    votes = codes[nearest_neighbors(matrix, k=k, metric=metric, threads=1).rows]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return float(np.mean(votes[np.arange(len(votes)), support.argmax(axis=1)] == codes))
