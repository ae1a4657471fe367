"""Rows at distance 0 from one another."""

import numpy as np
from numpy.typing import NDArray

from .._base.types import Integers
from .._counting import Neighbors
from .parts import Duplicates


def find_duplicates(rows: Integers, nearest: Neighbors, codes: NDArray[np.int32]) -> Duplicates:
    """Group those of the increasing `rows` that coincide. `nearest` was searched among `rows`."""
    copies = np.flatnonzero(nearest.distances[:, 0] == 0)
    # Ties go to the lower row, so every copy but the first points at the first.
    first = np.minimum(copies, nearest.rows[copies, 0])
    firsts, groups = np.unique(first, return_inverse=True)
    order = np.argsort(groups, kind="stable")
    members, groups = rows[copies[order]], groups[order]
    labeled = codes[members] >= 0
    with_label = np.unique(np.c_[groups, codes[members]][labeled], axis=0)[:, 0]
    return Duplicates(members, groups, np.bincount(with_label, minlength=len(firsts)) > 1)
