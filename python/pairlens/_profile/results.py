"""What `profile` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Integers
from .._results import Result


@dataclass(frozen=True, eq=False)
class Headline:
    """How far near pairs agree beyond chance. It does not change with the scale of the rows."""

    score: float  # (alignment - chance) / (1 - chance): 0 for random labels, 1 for perfect
    interval: tuple[float, float]  # of `score`
    alignment: float  # among the nearest pairs
    chance: float  # the share of all labelled pairs that have one label
    congregation: float  # the share of labelled pairs that counts as "nearest"
    radius: float  # about where that share is reached


@dataclass(frozen=True, eq=False)
class LowerBounds:
    """Lower bounds on the mean ramp loss of every L-Lipschitz classifier; each array is (W,)."""

    lipschitz: Floats  # increasing, evenly spaced in the logarithm
    published: Floats
    knapsack: Floats
    matching: Floats
    best: Floats  # the largest of the three: a guarantee for the labelled rows
    population: Floats  # `best`, lowered to hold for new rows at the profile's confidence


@dataclass(frozen=True, eq=False)
class ShotCurve:
    """The chance that a test row has no training row of its class within `radius`.

    It bounds the chance that the row's loss exceeds the largest training loss by more than
    `epsilon`, for every classifier whose Lipschitz constant is at most `lipschitz`.
    """

    radius: float
    congregation: float  # at `radius`
    epsilon: float
    lipschitz: float  # epsilon / radius
    lower_bound: float  # such a classifier's mean loss on the labelled rows is at least this
    shots: Integers  # (K,) training rows a class
    probability: Floats  # (K,) exact, for draws from the labelled rows
    upper: Floats  # (K,) for new rows, at the profile's confidence; 1 says nothing


@dataclass(frozen=True, eq=False)
class ClassTable:
    """One row for each class, in the order of `labels`."""

    labels: NDArray[Any]  # (C,)
    sizes: Integers  # (C,)
    alignment: Floats  # (C,) around the class's rows, at the headline's radius; NaN without pairs
    chance: Floats  # (C,) what random labels would give
    mixes_with: Integers  # (C, 3) indices into `labels`, most mixed first; -1 where there is none
    mixing: Floats  # (C, 3) the share of the class's nearest neighbours that have that label


@dataclass(frozen=True, eq=False)
class Suspects:
    """Rows whose label is more likely wrong than right, most suspect first; each array is (S,)."""

    rows: Integers
    scores: Floats  # above 1/2
    given: Integers  # indices into `ClassTable.labels`
    suggested: Integers  # likewise


@dataclass(frozen=True, eq=False)
class Duplicates:
    """Rows at distance 0 from another, sorted by group and then by row."""

    rows: Integers  # (D,)
    groups: Integers  # (D,) from 0 to G - 1, in the order of each group's first row
    conflicting: NDArray[np.bool_]  # (G,) whether the group holds two different labels

    @property
    def n_groups(self) -> int:
        return len(self.conflicting)

    def group(self, index: int) -> Integers:
        """The rows of one group."""
        start, stop = np.searchsorted(self.groups, [index, index + 1])
        return self.rows[start:stop]


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """What the pairs say about one representation; see `pairlens.profile`.

    Attributes
    ----------
    n, width, n_labeled, metric, confidence
        The rows, columns and labelled rows of the input, and the settings.
    radii, total, same, different, alignment, congregation : ndarray, shape (R,)
        As in `PairCounts`. Without labels `same` and `different` are 0, and `alignment` is NaN.
    alignment_interval, congregation_interval : ndarray, shape (2, R)
        The lower and upper ends, at each radius alone.
    duplicates : Duplicates
    class_table : ClassTable or None
        None without labels.
    headline : Headline or None
        None unless there are two classes, and one of them has two rows.
    lower_bounds : LowerBounds or None
        None unless there are two classes.
    shot_curves : tuple of ShotCurve
        At up to three radii, smallest first. Empty if `headline` is None.
    suspicion : ndarray, shape (n,), or None
        The estimated chance that each row's label is wrong.
        NaN for a row without a label, or alone in its class. None if `headline` is None.
    suspects : Suspects or None
        The rows whose suspicion is above 1/2.
    """

    n: int
    width: int
    n_labeled: int
    metric: str
    confidence: float
    radii: Floats
    total: Integers
    same: Integers
    different: Integers
    alignment: Floats
    alignment_interval: Floats
    congregation: Floats
    congregation_interval: Floats
    duplicates: Duplicates
    class_table: ClassTable | None = None
    headline: Headline | None = None
    lower_bounds: LowerBounds | None = None
    shot_curves: tuple[ShotCurve, ...] = ()
    suspicion: Floats | None = None
    suspects: Suspects | None = None

    @property
    def verdict(self) -> str:
        """The headline in plain words, or why there is none."""
        if self.class_table is None:
            return "There are no labels, so only congregation and duplicates were measured."
        if len(self.class_table.labels) == 1:
            return "Every labelled row has the same label, so there are no classes to tell apart."
        if self.headline is None:
            return (
                "No two rows share a label, so alignment says nothing. Are these ids, not labels?"
            )
        headline = self.headline
        # Adding 0 turns -0.0 into 0.0.
        score, low, high = (round(value, 2) + 0 for value in (headline.score, *headline.interval))
        return (
            f"{_judgement(headline)}: {100 * headline.alignment:.3g}% of the nearest pairs share "
            f"a label, against {100 * headline.chance:.3g}% by chance. The alignment score is "
            f"{score:.2f} ({low:.2f} to {high:.2f}), where 0 is random and 1 is perfect."
        )

    def __repr__(self) -> str:
        return f"<Profile of {self.n:,} rows of width {self.width:,}. {self.verdict}>"


def _judgement(headline: Headline) -> str:
    low, high = headline.interval
    if high - low > 0.5:
        return "There are too few labelled rows to judge"
    if low <= 0:
        return "No sign that near rows share labels"
    if headline.score < 0.25:
        return "The classes are mostly mixed"
    if headline.score < 0.6:
        return "The classes are partly separated"
    if headline.score < 0.9:
        return "The classes are well separated"
    return "The classes are cleanly separated"
