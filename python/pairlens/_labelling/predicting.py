"""`predict`: a label for every row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._base.arguments import check_confidence, real_number
from .._base.blas import blas_threads
from .._base.encoders import one_or_more
from .._base.intervals import central_interval
from .._base.labels import UNSET, require_classes_to_learn
from .._base.limits import require_memory
from .._base.types import Codes, Floats, Indices, Integers, Progress
from .._base.watch import watching
from .._stats.parallel import steps_of
from .._stats.picking import POOL_ROWS, SEEMS_PICKED, chance_of_picking
from .._stats.sampling import Inputs, notes_on_rows, stratified_folds
from .._views.words import listed
from .calibration import Calibration
from .mixture import MOST_LABELS, SAMPLE_ROWS, Mixture, build_spaces
from .prediction import Prediction
from .regression import Regression
from .spaces import Space

_BLOCK_ROWS, _BLOCK_VALUES = 4096, 2**21  # the second bounds a block's rows × classes
_DRAWS = 4000
_FEW_LABELS = 256  # with more, the encoders' weights can hardly fit their noise


@watching("encoders")
@blas_threads(1)
def predict(
    encoders: Any,
    y: Any,
    *,
    precision: float = 0.95,
    unlabeled: Any = UNSET,
    metric: str = "euclidean",
    confidence: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Prediction:
    """Label every row from a few labels, all the encoders and the shape of the pool.

    Parameters
    ----------
    encoders : mapping of str to (n, width) array-like, or one such matrix
        Embeddings of the same rows, in one order. Poor encoders get little or no weight.
    y : (n,) array-like
        Hashable labels of at least two classes. None, NaN and "" mean no label.
    precision : float
        The share of the rows marked `safe` that should be right.
    unlabeled, metric, confidence, seed, threads, progress
        As in `rank`.

    Examples
    --------
    >>> predict([0, 1, 2, 10, 11, 12], ["a", "", "", "", "", "b"]).labels.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """
    confidence = check_confidence(confidence)
    if not 0 < (precision := real_number(precision, "precision")) < 1:
        raise ValueError(f"precision must lie between 0 and 1, such as 0.95, not {precision}")
    pool = Inputs(one_or_more(encoders, metric), y, unlabeled, metric, seed, threads)
    require_classes_to_learn(pool.labels)
    codes, classes, _ = pool.labels
    what = f"the probabilities of {len(classes):,} classes for {pool.n:,} rows"
    require_memory(8 * pool.n * len(classes), what, "predict a part of the rows at a time")

    given, rest = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
    step = min(_BLOCK_ROWS, _BLOCK_VALUES // len(classes))
    starts = range(0, len(rest), step)
    advance = steps_of(progress, len(pool.matrices) + len(starts))
    probabilities = np.zeros((pool.n, len(classes)))
    probabilities[given, codes[given]] = 1
    odds, variances = np.empty((2, len(rest)))
    draw = pool.sample(MOST_LABELS, SAMPLE_ROWS)
    spaces = build_spaces(pool, draw, advance)
    mixture = Mixture(spaces, draw.labeled, pool)
    labeled = mixture.points(draw.labeled)
    regression = Regression(labeled, codes[draw.labeled], len(classes))
    if len(spaces) > 1 and len(draw.labeled) <= _FEW_LABELS:
        held_scores, held_codes = _held_out_of_weights(spaces, draw.labeled, pool)
    else:
        held_scores, held_codes = regression.held_out(step)
    distinct_sizes = np.bincount(codes[draw.labeled], minlength=len(classes))
    others = mixture.points(draw.rows[draw.codes < 0][:POOL_ROWS])
    chance_picked = chance_of_picking(labeled, codes[draw.labeled], others)
    pool_scores = regression.scores(regression.kernel(others))
    calibration = Calibration(held_scores, held_codes, distinct_sizes, pool_scores, chance_picked)
    for start in starts:
        block = slice(start, start + step)
        kernel = regression.kernel(mixture.points(rest[block]))
        scores, variances[block] = regression.scores(kernel), regression.variances(kernel)
        probabilities[rest[block]] = calibration.probabilities(scores)
        odds[block] = calibration.raw_odds(scores)
        advance()

    misfits, safe = np.zeros((2, pool.n), bool)
    misfits[rest] = regression.fit_no_class(variances)
    safe[rest] = calibration.safe(odds, ~misfits[rest], precision)
    judged = odds if len(rest) else calibration.raw_odds(held_scores)
    accuracies = calibration.accuracies(judged, _DRAWS, np.random.default_rng(pool.seed))
    low, high = central_interval(accuracies, confidence).tolist()
    accuracy = float(accuracies.mean())
    return Prediction(
        labels=classes[probabilities.argmax(axis=1)],
        probabilities=probabilities,
        classes=classes,
        given=codes >= 0,
        safe=safe,
        fits_no_class=misfits,
        accuracy=accuracy,
        interval=(min(low, accuracy), max(high, accuracy)),
        weights=mixture.weights,
        precision=precision,
        confidence=confidence,
        metric=metric,
        notes=(
            *_notes(pool, distinct_sizes, chance_picked),
            *notes_on_rows(len(draw.copies), mixture.standardized),
        ),
    )


def _held_out_of_weights(
    spaces: list[Space], labeled: Indices, pool: Inputs
) -> tuple[Floats, Codes]:
    """Each labelled row's scores when neither the regression nor the weights have seen its label.

    Weights that were fitted to a few labels flatter them.
    """
    codes, n_classes = pool.labels.codes[labeled], len(pool.labels.classes)
    folds, scores = stratified_folds(codes), np.empty((len(codes), n_classes))
    for fold in np.unique(folds):
        points = Mixture(spaces, labeled[folds != fold], pool).points(labeled)
        held, _ = Regression(points, codes, n_classes).held_out(len(codes))
        scores[folds == fold] = held[folds == fold]
    return scores, codes


def _notes(pool: Inputs, distinct_sizes: Integers, chance_picked: float) -> Iterator[str]:
    alone = pool.labels.classes[distinct_sizes < 2].tolist()
    if len(alone) == len(distinct_sizes):
        yield "Nothing can check one label a class, so the accuracy is a guess. Label more rows."
    elif alone:
        yield f"Label more of {listed(alone)}: one label each cannot be checked."
    if chance_picked > SEEMS_PICKED:
        yield (
            "The labels seem picked, as by suggest, so the interval is wider, and the truth is "
            "often in its lower half. To be surer, check 50 of the new labels at random."
        )
    if (n_labeled := int(pool.labels.sizes.sum())) > MOST_LABELS:
        yield f"Learned from about {MOST_LABELS:,} of the {n_labeled:,} labels."
