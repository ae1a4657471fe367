"""What the held-out classifier says: its accuracy, the wrong labels, and the rows of no class.

Two predictors, neither of which sees a row's own label, say how well each class fits the row: a
vote of its nearest rows, which follows any shape, and a linear discriminant, which is far less
noisy where classes are blobs. The labels decide how much each counts, and what share of them is
noise. Bayes' rule then gives each row's chance of a wrong label.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._base.types import Floats, Indices, Integers, Singles
from .._counting import Neighbors, nearest_neighbors
from .._stats.discriminant import Discriminant, log_likelihoods
from .._stats.parallel import in_parallel
from .._stats.picking import POOL_ROWS, seems_picked
from .._stats.sampling import Inputs
from .._stats.scaling import Scaler
from .._stats.votes import fit_pool, log_ratios, neighbor_votes, posterior
from .accuracy import measure_accuracy, ridge_of
from .outliers import OUTLYING, cosine_distances, outlier_scores
from .parts import Outliers, Suspects
from .results import Profile
from .swaps import as_record, find_swaps

_PRIOR_VOTES = 0.4  # set by the flipped labels found in digits, cifar10 and banking77
_MOST_COLUMNS = 1024  # wider rows are projected at random, since the cost is cubic in the width
_FITTED_ROWS = 2048  # for the scale and the predictors' weights


def with_judgements(
    profile: Profile, inputs: Inputs, stand_ins: Indices, neighbors: Neighbors
) -> Profile:
    """Only the rows that are their own `stand_ins` are learnt from, and have `neighbors`.

    A copy is seen as its stand-in is, and then its own label is judged.
    """
    matrix, labels, n = inputs.matrices["X"], inputs.labels, inputs.n
    distinct = np.flatnonzero((stand_ins == np.arange(n)) & (labels.codes >= 0))
    classes = np.flatnonzero(np.bincount(labels.codes[distinct]) > 1)
    suspicion, suggested = np.full(n, np.nan), np.full(n, -1)

    def with_suspects(**others: Any) -> Profile:
        rows = _highest_first(suspicion, 0.5)
        given, names = labels.codes[rows].astype(np.int64), labels.classes[suggested[rows]]
        suspects = Suspects(rows, suspicion[rows], given, suggested[rows], suggested_labels=names)
        return replace(profile, suspicion=suspicion, suspects=suspects, **others)

    if len(classes) < 2:
        return with_suspects()
    rng = np.random.default_rng(inputs.seed)
    seen = rng.permutation(distinct)[:_FITTED_ROWS]
    scaler = Scaler(matrix[seen], inputs.metric, labels.codes[seen])
    cosines = cosine_distances(matrix, distinct, neighbors, inputs.metric)
    if scaler.is_standardizing:  # raw distances hear only the loud columns, and angles mean nothing
        points, cosines = scaler.apply(matrix, distinct), 0 * cosines
        neighbors = nearest_neighbors(points, k=cosines.shape[1], threads=inputs.threads)

    # Codes and places count only the classes and rows that are judged.
    code_of, place_of = np.full(len(labels.classes) + 1, -1), np.full(n, -1)
    code_of[classes] = np.arange(len(classes))
    given = code_of[labels.codes]
    is_judged = given[distinct] >= 0
    rows = distinct[is_judged]
    place_of[rows] = np.arange(len(rows))
    asked = np.flatnonzero((given >= 0) & (place_of[stand_ins] >= 0))
    near, places = place_of[distinct[neighbors.rows[is_judged]]], place_of[stand_ins[asked]]

    fitted = Discriminant(_narrowed(scaler.apply(matrix, rows), rng), given[rows], inputs.threads)
    weight, predicted, nearest, chances, rivals = _judge(fitted, near, places, given[asked], rng)
    own = asked.searchsorted(rows)
    settled = np.where(chances[own] > 0.5, rivals[own], fitted.codes)
    jobs: list[Any] = [
        partial(measure_accuracy, fitted, predicted[own], weight, profile.confidence, rng),
        partial(find_swaps, fitted, near, predicted[own], settled),
    ]
    accuracy, swapped = in_parallel(lambda job: job(), jobs, inputs.threads)
    for pair in swapped:
        pair.raise_suspicion(chances, rivals, places, given[asked])
    suspicion[asked], suggested[asked] = chances, classes[rivals]

    per_class, scores = np.full(len(labels.classes), np.nan), np.zeros(n)
    per_class[classes] = accuracy.per_class
    scores[rows] = outlier_scores(nearest[own], cosines[is_judged], fitted.codes)
    scores = np.where(labels.codes >= 0, scores[stand_ins], 0)
    outlying = _highest_first(scores, OUTLYING)
    pool = rng.permutation(np.flatnonzero((stand_ins == np.arange(n)) & (labels.codes < 0)))
    labeled, others = (scaler.apply(matrix, part) for part in (seen, pool[:POOL_ROWS]))
    # At even odds, since it costs less to withhold an accuracy than to state a wrong one.
    is_picked = len(pool) > 0 and seems_picked(labeled, labels.codes[seen], others, limit=0.5)
    return with_suspects(
        accuracy=None if is_picked else replace(accuracy, per_class=per_class),
        seems_picked=is_picked,
        swaps=as_record(swapped, fitted.codes, classes),
        outliers=Outliers(outlying, scores[outlying]),
        standardized=scaler.is_standardizing,
    )


def _narrowed(points: Singles, rng: np.random.Generator) -> Singles:
    if 2 * len(points) < min(points.shape[1], 2 * _MOST_COLUMNS):  # the same rows, turned
        return np.transpose(np.linalg.qr(points.T, mode="r"))
    if points.shape[1] > _MOST_COLUMNS:
        return points @ rng.standard_normal((points.shape[1], _MOST_COLUMNS), np.float32) / 32
    return points


def _judge(
    fitted: Discriminant, near: Integers, places: Indices, given: Integers, rng: np.random.Generator
) -> tuple[float, Integers, Floats, Floats, Integers]:
    """The discriminant's weight against the prior. Then, for each of `places`: its class by that,
    its distance to the nearest class, its chance of a wrong label, and the likeliest other one."""
    codes, prior = fitted.codes, fitted.sizes / len(fitted.codes)
    distances = fitted.leave_one_out(ridge_of(fitted.scatter, len(codes)))
    voters = np.append(codes, -1)[near]

    def evidence(places: Indices) -> tuple[Singles, Floats]:
        squares, votes = distances(places), neighbor_votes(voters[places], len(prior))
        scores = np.array([log_likelihoods(squares).T, log_ratios(votes, prior, _PRIOR_VOTES).T])
        return scores, squares.min(axis=1)

    sample = fitted.blocks(rng.permutation(len(codes)))[0][:_FITTED_ROWS]
    scores, _ = evidence(sample)
    weights, noise = fit_pool(scores, codes[sample], prior)
    (alone,), _ = fit_pool(scores[:1], codes[sample], prior) if np.ptp(prior) else ((1.0,), 0)

    def judged(block: Indices) -> tuple[Integers, Floats, Floats, Integers]:
        (scores, nearest), own = evidence(places[block]), (given[block], np.arange(len(block)))
        predicted = (alone * scores[0].T + np.log(prior)).argmax(axis=1)
        chances = posterior(np.tensordot(weights, scores, 1), prior)
        fit, at_random, chances[own] = chances[own], noise * prior[given[block]], -1
        wrong = at_random * (1 - fit) / (at_random + (1 - noise) * fit)
        return predicted, nearest, wrong, chances.argmax(axis=0)

    parts = in_parallel(judged, fitted.blocks(np.arange(len(places))), fitted.threads)
    predicted, nearest, wrong, rivals = map(np.concatenate, zip(*parts, strict=True))
    return alone, predicted, nearest, wrong, rivals


def _highest_first(scores: Floats, limit: float) -> Integers:
    rows = np.flatnonzero(scores > limit)
    return rows[np.argsort(-scores[rows], kind="stable")]
