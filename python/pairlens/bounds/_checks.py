"""The argument checks that the bounds share, and their view of a grid of radii."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import real_number, whole_number
from .._base.labels import Labels, require_two_classes
from .._base.types import Floats
from .._counting import PairCounts


def training_rows(m: Any) -> int:
    return whole_number(m, "m", 2**53)


def require_one_set(counts: Any) -> None:
    if not isinstance(counts, PairCounts):
        raise TypeError(
            f"counts must be the result of count_pairs(X, y), not {type(counts).__name__}"
        )
    if counts.n_against is not None:
        raise ValueError("the bounds need the pairs within one set; count without against=")


def require_labeled_set(counts: Any) -> None:
    require_one_set(counts)
    require_two_classes(Labels(counts.codes, counts.classes, counts.class_sizes))


def around_rows(counts: PairCounts, method: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The same-label and different-label counts around each row."""
    if counts.point_same is None or counts.point_different is None:
        raise ValueError(
            f"method={method!r} needs the counts around each row; "
            "pass per_point=True to count_pairs"
        )
    return counts.point_same, counts.point_different


def as_euclidean(distances: Floats, metric: str) -> Floats:
    """A cosine distance becomes the chord between the two unit rows."""
    return np.sqrt(2 * distances) if metric == "cosine" else distances


def increasing_grid(counts: PairCounts) -> tuple[Floats, NDArray[np.intp]]:
    """The distinct radii as increasing Euclidean distances, and the column that holds each."""
    radii, columns = np.unique(counts.radii, return_index=True)
    return as_euclidean(radii, counts.metric), columns


def column_at_or_below(counts: PairCounts, radius: Any) -> int | None:
    """The column of the largest counted radius that does not exceed `radius`, if there is one."""
    limit = real_number(radius, "radius")
    if not limit >= 0:
        raise ValueError(f"radius must be 0 or more, not {limit}")
    within = np.flatnonzero(counts.radii <= limit)
    return int(within[counts.radii[within].argmax()]) if len(within) else None
