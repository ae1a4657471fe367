"""`suggest`: the next rows to label."""

from collections.abc import Iterator, Set
from typing import Any

import numpy as np

from .._base.arguments import whole_number
from .._base.blas import blas_threads
from .._base.encoders import one_or_more
from .._base.labels import UNSET, require_classes_to_learn
from .._base.limits import MAX_ROWS
from .._base.types import Codes, Floats, Indices, Progress, Singles
from .._base.watch import watching
from .._counting import nearest_neighbors
from .._stats.copies import equal_in_all, equal_rows
from .._stats.parallel import steps_of
from .._stats.picking import POOL_ROWS
from .._stats.sampling import Inputs, Sample, notes_on_rows
from .._views.words import counted, shortened
from .audit import draw_audit
from .coverage import trusted_radius
from .far_rows import far_rows
from .guarantee import AUDIT_ROWS, fewest_to_audit
from .herding import PICKS_A_BLOCK, doubts, gaps_to, herd
from .mixture import MOST_LABELS, SAMPLE_ROWS, Mixture, build_spaces
from .regression import Regression
from .suggestion import Suggestion

_BATCH, _GUESSES = 20, 4
_PICKS_A_FAR_ROW = 10  # so that junk, which is far too, wastes little of a batch
_ROWS_A_PICK = 2  # a large batch is chosen from a sample at least this many times as large
_TORN = 0.25  # two classes whose scores are nearer than this are both named as the reason


@watching("encoders")
@blas_threads(1)
def suggest(
    encoders: Any,
    y: Any = None,
    n: int | None = None,
    *,
    random: bool = False,
    skip: Any = None,
    last: Any = None,
    unlabeled: Any = UNSET,
    metric: str = "euclidean",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Suggestion:
    """Pick the `n` unlabelled rows whose labels would teach most about the others.

    Parameters
    ----------
    encoders : mapping of str to (rows, width) array-like, or one such matrix
        Embeddings of the same rows, in one order.
    y : (rows,) array-like, optional
        The labels so far, of any number of classes. None, NaN and "" mean no label.
    n : int, optional
        20 by default, and 300 for an audit. Fewer come back, with a note, if fewer rows are left.
    random : bool
        Draw an audit for `predict`: unlabelled rows, all equally likely.
    skip : array-like of int, optional
        Rows that a person could not label. Neither they nor their copies are picked.
    last : array-like of int, optional
        The rows of the last batch, to say what it gained. By default `n` labelled rows, taken at
        random, stand in for it. It has no bearing on which rows are picked.
    unlabeled, metric, seed, threads, progress
        As in `rank`.

    Examples
    --------
    >>> sorted(suggest([0, 1, 2, 10, 11, 12], None, 2).rows.tolist())
    [1, 4]
    """
    wanted = (AUDIT_ROWS if random else _BATCH) if n is None else whole_number(n, "n", MAX_ROWS)
    pool = Inputs(one_or_more(encoders, metric), y, unlabeled, metric, seed, threads)
    codes, classes, sizes = pool.labels
    if len(classes) > 1:
        require_classes_to_learn(pool.labels)
    if random:
        if skip is not None:
            raise ValueError(
                "skip cannot go with random=True: an audit draws from skipped rows too"
            )
        steps_of(progress, 1)()
        return _audit(pool, wanted)
    last_rows = None if last is None else _check_rows(last, pool.n, "last")
    skipped = np.setdiff1d(
        _check_rows(() if skip is None else skip, pool.n, "skip"), np.flatnonzero(codes >= 0)
    )
    draw, free = _draw_enough(pool, wanted, skipped)
    n = min(wanted, len(free))
    advance = steps_of(progress, len(pool.matrices) + n // PICKS_A_BLOCK + 1)
    mixture = Mixture(build_spaces(pool, draw, advance), draw.labeled, pool)
    asked = np.append(draw.labeled, skipped)
    far = far_rows(
        *mixture.leading_encoder, draw.rows, asked, -(-n // _PICKS_A_FAR_ROW), pool.threads
    )
    far = far[codes[far] < 0]  # A labelled row may be no part of the draw.
    sample = draw.rows[: free.max(initial=SAMPLE_ROWS) + 1]
    rows, free = np.append(sample, far), free[~np.isin(draw.rows[free], far)]
    points, labeled = mixture.points(rows), mixture.points(draw.labeled)
    beliefs = _Beliefs(labeled, codes[draw.labeled], points, len(classes))
    gaps, picks = gaps_to(labeled, points, pool), list(range(len(sample), len(rows)))
    # Rows like one that was skipped would be skipped too.
    passed = gaps_to(mixture.points(np.append(skipped, far)), points, pool)
    for place in herd(points, np.minimum(gaps, passed), beliefs.doubts, free, n - len(far), pool):
        picks.append(place)
        if len(picks) % PICKS_A_BLOCK == 0:
            advance()

    radius = trusted_radius(points, beliefs.guesses, pool)
    seen, gaps = points[:SAMPLE_ROWS], gaps[:SAMPLE_ROWS]
    new_gaps, shares = _reach(points[picks], seen, gaps, pool)
    covered, after = gaps <= radius, new_gaps <= radius
    thoughts = beliefs.about(points, picks[len(far) :], classes)
    reasons = ["Far from every label, so maybe a new class"] * len(far) + [
        f"{thought}; stands for " + (f"about {size:,.0f} rows" if size > 1.5 else "no other row")
        for thought, size in zip(thoughts, shares[len(far) :] * pool.n, strict=True)
    ]
    if last_rows is None:
        is_last = np.arange(len(draw.labeled)) < wanted
    else:
        is_last = np.isin(draw.labeled, last_rows)
    gain = changed = None
    if is_last.any():
        gain = float(covered.mean() - (gaps_to(labeled[~is_last], seen, pool) <= radius).mean())
        before = _Beliefs(labeled[~is_last], codes[draw.labeled[~is_last]], seen, len(classes))
        if before.guesses is not None and beliefs.guesses is not None:
            changed = float((before.guesses != beliefs.guesses[:SAMPLE_ROWS]).mean())
    advance()
    return Suggestion(
        rows=rows[picks].astype(np.int64),
        reasons=tuple(reasons),
        coverage=float(covered.mean()),
        coverage_after=float(after.mean()),
        last_size=int(is_last.sum()),
        last_is_known=last_rows is not None,
        last_gain=gain,
        last_changed=changed,
        weights=mixture.weights,
        n=pool.n,
        n_labeled=int(sizes.sum()),
        classes=classes,
        metric=metric,
        notes=(*_notes(pool, wanted, n, len(skipped)), *notes_on_rows(0, mixture.standardized)),
        likeliest=beliefs.likeliest(points[picks]),
    )


def _audit(pool: Inputs, wanted: int) -> Suggestion:
    rows, reason = draw_audit(pool.labels, wanted, pool.seed)
    n_labeled = int(pool.labels.sizes.sum())
    notes = list(_notes(pool, wanted, len(rows), 0))
    if len(rows) < (fewest := fewest_to_audit(pool.n - n_labeled, 0.95, 0.95) or 0):
        notes.append(
            f"To prove 95% precision takes at least {fewest} rows, and usually 200 or more."
        )
    return Suggestion(
        rows=rows.astype(np.int64),
        reasons=(reason,) * len(rows),
        coverage=np.nan,
        coverage_after=np.nan,
        last_gain=None,
        last_changed=None,
        last_size=0,
        last_is_known=False,
        weights={},
        n=pool.n,
        n_labeled=n_labeled,
        classes=pool.labels.classes,
        metric=pool.metric,
        notes=tuple(notes),
        is_audit=True,
    )


class _Beliefs:
    """What the labels so far say of some points. Without two classes, that is nothing."""

    def __init__(self, labeled: Singles, codes: Codes, points: Singles, n_classes: int) -> None:
        self.doubts = np.ones(len(points))
        self.guesses: Indices | None = None
        if len(np.unique(codes)) < 2:
            return
        self._regression = regression = Regression(labeled, codes, n_classes, is_rough=True)
        tops, leaders = [], []
        for block in _blocks(points):
            scores = regression.scores(regression.kernel(block))
            leaders.append(np.argpartition(-scores, (0, 1), axis=1)[:, :2].copy())
            tops.append(np.take_along_axis(scores, leaders[-1], axis=1))
        self._leaders, self._tops = np.vstack(leaders), np.vstack(tops)
        self.doubts, self.guesses = doubts(self._tops), self._leaders[:, 0]

    def likeliest(self, points: Singles) -> tuple[tuple[int, ...], ...]:
        if self.guesses is None:
            return ()
        scores = self._regression.scores(self._regression.kernel(points))
        return tuple(map(tuple, np.argsort(-scores, axis=1)[:, :_GUESSES].tolist()))

    def about(self, points: Singles, places: list[int], classes: Any) -> Iterator[str]:
        """What is thought of each of these places among the points."""
        if self.guesses is None:
            yield from ["Typical of a part with no label"] * len(places)
            return
        fitted, judged = self._regression, np.vstack([points[places], points[:POOL_ROWS]])
        variances = np.hstack([fitted.variances(fitted.kernel(b)) for b in _blocks(judged)])
        for place, is_misfit in zip(places, fitted.fit_no_class(variances), strict=False):
            first, second = (shortened(classes[code]) for code in self._leaders[place])
            if is_misfit:
                yield "Unlike the labelled rows, so maybe a new class"
            elif self._tops[place, 0] - self._tops[place, 1] < _TORN:
                yield f"Could be {first} or {second}"
            else:
                yield f"Probably {first}"


def _blocks(points: Singles) -> list[Singles]:
    return np.array_split(points, len(points) // 1024 + 1)


def _reach(picked: Singles, points: Singles, gaps: Floats, pool: Inputs) -> tuple[Floats, Floats]:
    """The points' gaps once `picked` have labels, and the share to which each is the nearest."""
    if not len(picked):
        return gaps, np.zeros(0)
    near = nearest_neighbors(points, k=1, against=picked, threads=pool.threads)
    rows, distances = near.rows[:, 0], near.distances[:, 0]
    shares = np.bincount(rows, distances < gaps, len(picked)) / len(points)
    return np.minimum(gaps, distances), shares


def _draw_enough(pool: Inputs, n: int, skipped: Indices) -> tuple[Sample, Indices]:
    """A draw, and the places in its sample that may be picked: `n` or more, if there are."""
    size = max(SAMPLE_ROWS, _ROWS_A_PICK * n)
    while True:
        draw = pool.sample(MOST_LABELS, size)
        # Even of discrete rows, one of each is enough. Those that were asked go first.
        asked, places = np.append(draw.labeled, skipped), np.flatnonzero(draw.codes < 0)
        rows = np.append(asked, draw.rows[places])
        first = equal_in_all(equal_rows(X[rows]) for X in pool.matrices.values())
        free = places[(first == np.arange(len(rows)))[len(asked) :]]
        if size >= pool.n or len(free) >= _ROWS_A_PICK * n:
            return draw, free
        size *= 4


def _check_rows(given: Any, n: int, name: str) -> Indices:
    rows = np.asarray(list(given) if isinstance(given, Set) else given)
    if rows.size and (rows.ndim != 1 or rows.dtype.kind not in "iu"):
        raise TypeError(f"{name} must be a list of row numbers, such as an earlier result's rows")
    if len(outside := rows[(rows < 0) | (rows >= n)]):
        raise ValueError(f"{name} holds row {outside[0]}, but the rows run from 0 to {n - 1:,}")
    return rows.astype(np.intp)


def _notes(pool: Inputs, wanted: int, n: int, n_skipped: int) -> Iterator[str]:
    if n < wanted:
        left = pool.n - int(pool.labels.sizes.sum())
        others = f", and {left - n:,} of them were skipped or copy another row" * (n < left)
        yield f"Asked for {wanted:,}, but only {counted(left, 'row')} had no label{others}."
    elif n_skipped:
        yield f"Left out {counted(n_skipped, 'row')} that had been asked and skipped."
