"""Queries that are in the gallery too, and must not find themselves."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base.matrix import row_blocks
from .._base.points import row_lengths
from .._base.types import Indices, Matrix

_ROUNDING = 2**-9  # of a row's length: it may have been embedded again, or saved in bfloat16

RowPairs = tuple[Indices, Indices]  # rows of X, and of against
NO_PAIRS = np.empty(0, np.int64), np.empty(0, np.int64)


def selves(
    encoders: Mapping[str, Matrix], galleries: Mapping[str, Matrix], ids: Any, gallery_ids: Any
) -> RowPairs:
    """The pairs with one id, and one vector under some encoder. A caption has only the id."""
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, key in enumerate(() if ids is None else ids.tolist()):
        rows_of[str(key)] += [row] * (key is not None)
    theirs = enumerate(() if gallery_ids is None else gallery_ids.tolist())
    pairs = [(i, j) for j, key in theirs for i in rows_of.get(str(key), ())]
    found = np.array(pairs, np.int64).reshape(-1, 2)
    is_self = np.zeros(len(found), bool)
    for name, X in encoders.items():
        if X.shape[1] != galleries[name].shape[1]:
            continue  # the search says so
        for start, block in row_blocks(found, 4096):
            a, b = X[block[:, 0]].astype(np.float64), galleries[name][block[:, 1]]
            is_self[start : start + len(a)] |= row_lengths(a - b) <= _ROUNDING * row_lengths(a)
    return found[is_self, 0], found[is_self, 1]


def kept_apart(pairs: RowPairs, labels: tuple[Any, Any], groups: Any) -> tuple[Any, Any]:
    """The gallery's labels, and both sides' groups, such that these pairs have no rank."""
    if not len(pairs[0]):
        return labels[1], groups
    y, y2 = map(list, labels)
    mine, theirs = map(list, groups or ([None] * len(y), [None] * len(y2)))
    for i, j in zip(*pairs, strict=True):
        if y[i] is None:
            continue
        if y2[j] not in (None, y[i]):
            raise ValueError(
                f"query {i} is row {j} of the gallery, by its id and vector, but their labels are "
                f"{y[i]!s:.60} and {y2[j]!s:.60}; correct one"
            )
        known = (group for group in (mine[i], theirs[j]) if group is not None)
        y2[j], mine[i] = y[i], next(known, ("query", i))
        theirs[j] = mine[i]
    return y2, (mine, theirs)
