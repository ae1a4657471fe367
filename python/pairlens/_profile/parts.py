"""The records that a `Profile` holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Integers, Mask

# Each listed row's id, text or label. None if there are none, or if pairlens 0.1 stored the result.
PerRow = NDArray[Any] | None


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The classifier's accuracy against the labels it is given; each array is (K,)."""

    labels_per_class: Floats  # increasing; the mean over classes, which keep their proportions
    accuracy: Floats
    low: Floats
    high: Floats
    is_forecast: Mask  # beyond the labels that there are


@dataclass(frozen=True, eq=False)
class Accuracy:
    """What a linear classifier gets right, of rows that it was not trained on."""

    value: float
    interval: tuple[float, float]
    baseline: float  # of always answering the largest class
    balanced: float  # the mean of `per_class`
    balanced_interval: tuple[float, float]
    per_class: Floats  # (C,) in the order of `ClassTable.labels`; NaN for a class of one row
    n_rows: int  # that were judged: copies count once, and classes of one row are left out
    curve: LearningCurve


@dataclass(frozen=True, eq=False)
class Headline:
    """How far near pairs agree beyond chance: a measure of raw distances, and no accuracy."""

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
    labels: PerRow = None  # `given`, as the labels themselves
    suggested_labels: PerRow = None
    ids: PerRow = None
    texts: PerRow = None


@dataclass(frozen=True, eq=False)
class Swaps:
    """Pairs of classes whose labels were often given to each other's rows, most often first."""

    classes: Integers  # (P, 2) indices into `ClassTable.labels`
    shares: Floats  # (P, 2) of the rows with each of the two labels, the share that are the other


@dataclass(frozen=True, eq=False)
class Outliers:
    """Labelled rows that belong to no class, strangest first; each array is (O,)."""

    rows: Integers
    scores: Floats  # how far out, in robust standard deviations
    labels: PerRow = None
    ids: PerRow = None
    texts: PerRow = None


@dataclass(frozen=True, eq=False)
class Duplicates:
    """Copies and near-copies, sorted by group and then by row."""

    rows: Integers  # (D,)
    groups: Integers  # (D,) from 0 to G - 1, in the order of each group's first row
    conflicting: Mask  # (G,) whether the group holds two different labels
    radius: float = 0.0  # within which rows are near-copies; at 0, only equal rows are listed
    labels: PerRow = None
    ids: PerRow = None
    texts: PerRow = None

    @property
    def n_groups(self) -> int:
        return len(self.conflicting)

    def group(self, index: int) -> Integers:
        """The rows of one group."""
        start, stop = np.searchsorted(self.groups, [index, index + 1])
        return self.rows[start:stop]
