"""`predict`: a label for every row."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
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
from .._stats.picking import POOL_ROWS, chance_of_picking
from .._stats.sampling import Inputs, notes_on_rows, stratified_folds
from .._views.words import listed
from .audit import Audit, size_to_audit
from .calibration import Calibration
from .mixture import MOST_LABELS, SAMPLE_ROWS, Mixture, build_spaces
from .prediction import Prediction
from .regression import Regression
from .spaces import Space

_BLOCK_ROWS, _BLOCK_VALUES = 4096, 2**21  # the second bounds a block's rows × classes
_DRAWS = 4000
_FEW_LABELS = 256  # with more, the encoders' weights can hardly fit their noise
# Labels vouch for an accuracy only under this chance of having been picked, and with at most this
# share of them alone in their class. See bench/labelling/README.md.
_SEEMS_RANDOM, _FEW_ALONE = 0.2, 0.1
_AS_A_TYPO, _MOST_TYPOS = 0.8, 20  # difflib's ratio, which one slip in three letters keeps


@watching("encoders")
@blas_threads(1)
def predict(
    encoders: Any,
    y: Any,
    *,
    audit: Any = None,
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
    audit : mapping of row to label, optional
        A person's answers for the rows of ``suggest(random=True)``, with None where they could not
        tell. They test the model and never train it. Without an audit, no row is `safe`.
    precision : float
        The share of the rows marked `safe` that must be right.
    confidence : float
        The level of that guarantee, and of the accuracy's interval. It is for one test of one
        audit: after more labels, draw another.
    unlabeled, metric, seed, threads, progress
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
    answers = None if audit is None else Audit.checked(audit, pool.labels, unlabeled)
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
    calibration = Calibration(held_scores, held_codes, distinct_sizes)
    for start in starts:
        block = slice(start, start + step)
        kernel = regression.kernel(mixture.points(rest[block]))
        scores, variances[block] = regression.scores(kernel), regression.variances(kernel)
        probabilities[rest[block]] = calibration.probabilities(scores)
        odds[block] = calibration.raw_odds(scores)
        advance()

    others = mixture.points(draw.rows[draw.codes < 0][:POOL_ROWS])
    is_random = chance_of_picking(labeled, codes[draw.labeled], others) < _SEEMS_RANDOM

    misfits, nothing = np.zeros((2, pool.n), bool)
    misfits[rest] = regression.fit_no_class(variances)
    result = Prediction(
        labels=classes[probabilities.argmax(axis=1)],
        probabilities=probabilities,
        classes=classes,
        given=codes >= 0,
        safe=nothing,
        fits_no_class=misfits,
        accuracy=None,
        interval=None,
        weights=mixture.weights,
        precision=precision,
        confidence=confidence,
        metric=metric,
        notes=(
            *_notes(pool, distinct_sizes),
            *notes_on_rows(len(draw.copies), mixture.standardized),
        ),
    )
    # The surest first, and last those that fit no class, which are never safe.
    order = np.lexsort([-odds, misfits[rest]])
    if answers is not None:
        return answers.applied_to(result, rest[order], odds[order])
    chances = probabilities.max(axis=1)[rest[order]]
    result = replace(result, n_to_audit=size_to_audit(chances, precision, confidence))
    if not is_random or np.sum(distinct_sizes == 1) > _FEW_ALONE * len(draw.labeled):
        return result
    judged = odds if len(rest) else calibration.raw_odds(held_scores)
    accuracies = calibration.accuracies(judged, _DRAWS, np.random.default_rng(pool.seed))
    accuracy = float(accuracies.mean())
    low, high = central_interval(accuracies, confidence).tolist()
    return replace(result, accuracy=accuracy, interval=(min(low, accuracy), max(high, accuracy)))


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


def _notes(pool: Inputs, distinct_sizes: Integers) -> Iterator[str]:
    names = list(map(str, pool.labels.classes.tolist()))
    alone = [name for name, size in zip(names, distinct_sizes, strict=True) if size < 2]
    if 0 < len(alone) < len(names):
        yield f"Label more of {listed(alone)}: one label each says little."
    for name in alone[:_MOST_TYPOS] if len(alone) < len(names) / 2 else ():
        for close in get_close_matches(name, set(names) - set(alone), 1, _AS_A_TYPO):
            yield f"Is {name!r:.40} a typo for {close!r:.40}? --classes FILE would refuse it."
    if (n_labeled := int(pool.labels.sizes.sum())) > MOST_LABELS:
        yield f"Learned from about {MOST_LABELS:,} of the {n_labeled:,} labels."
