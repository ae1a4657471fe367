"""Exact error rates of accepting pairs within a distance."""

import math
import os
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from .._base.arguments import check_confidence, real_number
from .._base.labels import UNSET
from .._base.types import Progress
from .._base.watch import watching
from .._counting import Passes, refuse_cuda
from .curve import Curve, Questions
from .protocol import Protocol, protocol_of
from .thresholds import Thresholds
from .uncertainty import Roc, Units, cost_interval, eer_interval, tar_interval
from .verification_result import Verification

RATES = 1e-2, 1e-3, 1e-4, 1e-5, 1e-6
_MOST_RATES = 256
_CURVE_ENDS = 0, 1, 3, 10  # false accepts: exact points at which the curve begins


@watching("X", "against")
def verification(
    X: Any,
    y: Any,
    *,
    far: Any = RATES,
    against: Any = None,
    groups: Any = None,
    prior: float = 0.01,
    confidence: float = 0.95,
    resample: str | None = None,
    metric: str = "euclidean",
    unlabeled: Any = UNSET,
    ignore: Any = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    memory_limit: float | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Verification:
    """The true accept rate at each false accept rate, the EER and minDCF, over all labelled pairs.

    A pair is accepted if it lies within a threshold. The figures are exact, in linear memory.

    Parameters
    ----------
    X, y, against, metric, threads, progress, memory_limit, checkpoint, client
        As in `count_pairs`; `against` is the tuple (X2, y2).
    far : float or sequence
        False accept rates, from 0 to 1.
    groups : (n,) array-like, or with `against` a tuple of two, optional
        Each row's camera, recording or source. A same-label pair within one group is dropped.
    prior : float
        The chance of a same-label pair, in the detection cost.
    confidence : float
    resample : {"classes", "rows"}, optional
        What the intervals take as drawn at random: the classes, or rows of fixed classes.
        By default, classes if 20 or more have a same-label pair.
    unlabeled
        As in `rank`.
    ignore : optional
        A label whose rows do not exist, such as the junk label -1 of Market-1501.
    device : {"cpu"}

    Examples
    --------
    >>> result = verification([0, 1, 2, 4, 5, 8], list("aababb"), far=0.25)
    >>> round(result.tar[0.25], 3), result.threshold[0.25]
    (0.167, 1.0)
    """
    refuse_cuda(device, "verification")
    rates, confidence = check_rates(far), check_confidence(confidence)
    if not 0 < (prior := real_number(prior, "prior")) < 1:
        raise ValueError(f"prior must lie between 0 and 1, such as 0.01, not {prior}")
    if resample not in (None, "classes", "rows"):
        raise ValueError(f"resample must be 'classes' or 'rows', not {resample!r}")
    passes = Passes(threads, progress, memory_limit, checkpoint, client)
    protocol = protocol_of(X, y, against, groups, metric, unlabeled, ignore)
    return verified(protocol, rates, passes, prior, confidence, resample)


def verified(
    protocol: Protocol,
    rates: list[float],
    passes: Passes,
    prior: float = 0.01,
    confidence: float = 0.95,
    resample: str | None = None,
) -> Verification:
    result = _measured(protocol, rates, prior, confidence, resample, passes)
    # The figures are those of these pairs. But a copy is no new evidence, so the intervals also
    # span those of the distinct rows.
    if distinct := protocol.without_copies(passes):
        units = result.resample if distinct.classes_with_positives > 2 else "rows"
        result = _spanning(result, _measured(distinct, rates, prior, confidence, units, passes))
    passes.finish()
    return result


def _spanning(result: Verification, other: Verification) -> Verification:
    def hull(*intervals: tuple[float, float]) -> tuple[float, float]:
        return float(np.min(intervals)), float(np.max(intervals))  # NaN if either is

    return replace(
        result,
        tar_interval={
            f: hull(ends, other.tar_interval[f]) for f, ends in result.tar_interval.items()
        },
        eer_interval=hull(result.eer_interval, other.eer_interval),
        min_dcf_interval=hull(result.min_dcf_interval, other.min_dcf_interval),
    )


def _measured(
    protocol: Protocol,
    rates: list[float],
    prior: float,
    confidence: float,
    resample: str | None,
    passes: Passes,
) -> Verification:
    units, n_same, n_different = Units.of(protocol, resample), protocol.n_same, protocol.n_different

    # As the rate is written: in floats, 0.29 of 100 pairs would be 28.
    allowed = {rate: math.floor(Fraction(repr(rate)) * n_different) for rate in rates}
    questions = Questions(sorted({*allowed.values(), *_CURVE_ENDS}), prior, n_same, n_different)
    job = protocol.job.tagged("unit", *units.of_rows)
    search = Thresholds(protocol, job, units.ends.shape[1], questions, passes)
    curve = search.curve
    places = {rate: questions.at_rate(curve, allowed[rate]) for rate in rates}
    crossing, cheapest = questions.at_equal_error(curve), questions.at_least_cost(curve)
    step = slice(crossing - 1, crossing + 1)
    accepts, rejects = curve.different[step] / n_different, 1 - curve.same[step] / n_same
    errors = np.maximum(accepts, rejects)
    balanced, eer = crossing - int(errors[0] < errors[1]), float(errors.min())
    if np.ptp(accepts) and np.ptp(rejects):  # pairs of both kinds tie: follow the line through them
        eer = float(np.interp(0, accepts - rejects, accepts))
    min_dcf = float(questions.cost(curve.same[cheapest], curve.different[cheapest]))

    resolved = [rate for rate in rates if 0 < allowed[rate] < n_different]
    cuts = [curve.just_within(places[rate]) for rate in resolved]
    cuts += [curve.radii[crossing - 1], curve.radii[cheapest - 1] if cheapest else -1]
    *at_rates, at_crossing, at_cheapest = (
        units.rates(ends, confidence) for ends in search.around_units(cuts)
    )
    radii, same, different = _points(search.outline, curve, questions)
    roc = _roc(same / n_same, different, n_different)
    intervals = {rate: (1.0, 1.0) if rate == 1 else (math.nan, math.nan) for rate in rates}
    intervals.update(zip(resolved, (tar_interval(*both, roc) for both in at_rates), strict=True))
    return Verification(
        tar={rate: float(curve.same[place] / n_same) for rate, place in places.items()},
        threshold={rate: curve.last_same(place) for rate, place in places.items()},
        eer=eer,
        min_dcf=min_dcf,
        tar_interval=intervals,
        eer_interval=eer_interval(eer, *at_crossing, roc),
        min_dcf_interval=cost_interval(min_dcf, *at_cheapest, prior),
        eer_threshold=float(
            curve.radii[crossing - 1] if balanced == crossing else curve.just_within(balanced)
        ),
        min_dcf_threshold=curve.last_same(cheapest),
        radii=radii,
        same=same,
        different=different,
        n=protocol.job.n_rows,
        n_against=None if protocol.is_one_set else len(job.sets[1].codes),
        n_classes=len(protocol.labels.classes),
        prior=prior,
        confidence=confidence,
        resample="classes" if units.are_classes else "rows",
        metric=job.metric,
    )


def check_rates(far: Any) -> list[float]:
    given = [far] if isinstance(far, str) or not np.iterable(far) else list(far)
    if len(given) > _MOST_RATES:
        raise ValueError(f"far has {len(given):,} rates; the limit is {_MOST_RATES}")
    rates = [real_number(rate, "each rate of far") for rate in given]
    for rate in rates:
        if not 0 <= rate <= 1:
            raise ValueError(f"far must hold rates from 0 to 1, such as 0.001, not {rate}")
    return list(dict.fromkeys(rates))


def _points(outline: Curve, curve: Curve, questions: Questions) -> tuple[Any, Any, Any]:
    """Radii and the pairs within them, chosen alike however many passes were needed."""
    places = [questions.at_rate(curve, allowed) for allowed in questions.allowed]
    exact = [curve.just_within(place) for place in places if place < len(curve.radii)]
    radii = np.union1d(outline.radii, [radius for radius in exact if radius >= 0])
    within = curve.radii.searchsorted(radii, "right")
    return radii, curve.same[within], curve.different[within]


def _roc(tar: Any, different: Any, n_different: int) -> Roc:
    """The best true accept rate for each number of false accepts, with none taken as a half."""
    last = np.append(np.diff(different) > 0, True)
    return Roc(np.maximum(different[last], 0.5) / n_different, tar[last])
