"""`suggest`: the next rows to label."""

from collections.abc import Iterator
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
from .coverage import trusted_radius
from .herding import PICKS_A_BLOCK, doubts, gaps_to, herd
from .mixture import MOST_LABELS, SAMPLE_ROWS, Mixture, build_spaces
from .regression import Regression
from .suggestion import Suggestion

_ROWS_A_PICK = 2  # a large batch is chosen from a sample at least this many times as large
_TORN = 0.25  # two classes whose scores are nearer than this are both named as the reason


@watching("encoders")
@blas_threads(1)
def suggest(
    encoders: Any,
    y: Any = None,
    n: int = 20,
    *,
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
    n : int
        Fewer come back, with a note, if fewer rows are left. No two are copies.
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
    wanted = whole_number(n, "n", MAX_ROWS)
    pool = Inputs(one_or_more(encoders, metric), y, unlabeled, metric, seed, threads)
    codes, classes, sizes = pool.labels
    if len(classes) > 1:
        require_classes_to_learn(pool.labels)
    last_rows = None if last is None else _check_rows(last, pool.n)
    draw, free = _draw_enough(pool, wanted)
    n = min(wanted, len(free))
    advance = steps_of(progress, len(pool.matrices) + n // PICKS_A_BLOCK + 1)
    mixture = Mixture(build_spaces(pool, draw, advance), draw.labeled, pool)
    points, labeled = (
        mixture.points(draw.rows[: free.max(initial=SAMPLE_ROWS) + 1]),
        mixture.points(draw.labeled),
    )
    beliefs = _Beliefs(labeled, codes[draw.labeled], points, len(classes))
    gaps, picks = gaps_to(labeled, points, pool), []
    for place in herd(points, gaps, beliefs.doubts, free, n, pool):
        picks.append(place)
        if len(picks) % PICKS_A_BLOCK == 0:
            advance()

    radius = trusted_radius(points, beliefs.guesses, pool)
    seen, gaps = points[:SAMPLE_ROWS], gaps[:SAMPLE_ROWS]
    new_gaps, shares = _reach(points[picks], seen, gaps, pool)
    covered, after = gaps <= radius, new_gaps <= radius
    thoughts, sizes_stood_for = beliefs.about(points, picks, classes), shares * pool.n
    reasons = [
        f"{thought}; stands for " + (f"about {size:,.0f} rows" if size > 1.5 else "no other row")
        for thought, size in zip(thoughts, sizes_stood_for, strict=True)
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
        rows=draw.rows[picks].astype(np.int64),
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
        notes=(*_notes(pool, draw, wanted, n), *notes_on_rows(0, mixture.standardized)),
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


def _draw_enough(pool: Inputs, n: int) -> tuple[Sample, Indices]:
    """A draw, and the places in its sample that may be picked: `n` or more, if there are."""
    size = max(SAMPLE_ROWS, _ROWS_A_PICK * n)
    while True:
        draw = pool.sample(MOST_LABELS, size)
        # Even of discrete rows, one of each is enough. The labelled ones go first.
        order = np.argsort(draw.codes < 0, kind="stable")
        first = equal_in_all(equal_rows(X[draw.rows[order]]) for X in pool.matrices.values())
        distinct = np.sort(order[first == np.arange(len(order))])
        free = distinct[draw.codes[distinct] < 0]
        if size >= pool.n or len(free) >= _ROWS_A_PICK * n:
            return draw, free
        size *= 4


def _check_rows(last: Any, n: int) -> Indices:
    rows = np.asarray(last)
    if rows.size and (rows.ndim != 1 or rows.dtype.kind not in "iu"):
        raise TypeError("last must be a list of row numbers, such as an earlier result's rows")
    if len(outside := rows[(rows < 0) | (rows >= n)]):
        raise ValueError(f"last holds row {outside[0]}, but the rows run from 0 to {n - 1:,}")
    return rows.astype(np.intp)


def _notes(pool: Inputs, draw: Sample, wanted: int, n: int) -> Iterator[str]:
    left = pool.n - int(pool.labels.sizes.sum())
    if n < wanted:
        copies = f", and {left - n:,} of them copy another row" * (n < left)
        yield f"Asked for {wanted:,}, but only {counted(left, 'row')} had no label{copies}."
    if (drawn := np.sum(draw.codes < 0) + np.sum(draw.copies < 0)) < left:
        yield f"Chose among a random {drawn:,} rows; another seed draws others."
