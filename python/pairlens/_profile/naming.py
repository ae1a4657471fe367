"""Ids, labels and texts for the rows that a profile lists."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.labels import Labels, as_label_vector, is_missing
from .parts import Duplicates, Outliers, PerRow, Suspects
from .results import Profile

_Listed = TypeVar("_Listed", Suspects, Outliers, Duplicates)


def as_column(values: Any, n: int, name: str) -> PerRow:
    """One object for each row, by position, with None for NaN and ""."""
    if values is None:
        return None
    cells = as_label_vector(values, n, name, "value").tolist()
    return np.fromiter((None if is_missing(cell) else cell for cell in cells), object, n)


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
