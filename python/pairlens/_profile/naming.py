"""Ids, labels and texts for the rows that a profile lists."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.labels import Labels
from .._base.matrix import from_tensor
from .parts import Duplicates, Outliers, PerRow, Suspects
from .results import Profile

_Listed = TypeVar("_Listed", Suspects, Outliers, Duplicates)


def as_column(values: Any, n: int, name: str) -> PerRow:
    """One object for each row, by position, with None where pandas has NaN."""
    if values is None:
        return None
    if isinstance(values, str | bytes | dict | set) or not hasattr(values, "__len__"):
        raise TypeError(
            f"{name} must be a sequence with one value a row, not {type(values).__name__}"
        )
    if len(values) != n:
        raise ValueError(f"lengths differ: {name} has {len(values):,} values for {n:,} rows")
    values = from_tensor(values)
    lister = next((name for name in ("to_pylist", "tolist") if hasattr(values, name)), None)
    cells = getattr(values, lister)() if lister else values
    return np.fromiter((None if _is_missing(cell) else cell for cell in cells), object, n)


def _is_missing(cell: Any) -> bool:
    return (isinstance(cell, float) and np.isnan(cell)) or type(cell).__name__ == "NAType"


def named(profile: Profile, labels: Labels, ids: PerRow, texts: PerRow) -> Profile:
    classes: NDArray[Any] = np.fromiter([*labels.classes.tolist(), None], object)

    def with_names(found: _Listed) -> _Listed:
        return replace(
            found,
            labels=classes[labels.codes[found.rows]] if len(labels.classes) else None,
            ids=None if ids is None else ids[found.rows],
            texts=None if texts is None else texts[found.rows],
        )

    return replace(
        profile,
        ids=ids,
        suspects=profile.suspects and with_names(profile.suspects),
        outliers=profile.outliers and with_names(profile.outliers),
        duplicates=with_names(profile.duplicates),
    )
