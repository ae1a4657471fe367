"""Dealing labelled rows into folds."""

import numpy as np

from .._base.types import Codes, Indices, Integers

FOLDS = 5


def deal_folds(codes: Codes | Indices) -> Indices:
    """A fold from 0 for each row. Classes are dealt evenly, so two rows of one never all leave."""
    return np.argsort(np.argsort(codes, kind="stable")) % FOLDS


def even_folds(class_sizes: Integers) -> Indices:
    """A fold from 1 for each of the rows in class order, and 0 for one that is alone in its class.

    A fold takes as much from every class, where classes are alike in size. With two or three rows a
    class, a probe would otherwise lean against whichever class is short of a row.
    """
    sizes = np.repeat(class_sizes, class_sizes)
    places = np.arange(len(sizes)) - np.repeat(class_sizes.cumsum() - class_sizes, class_sizes)
    return np.where(sizes > 1, places % FOLDS + 1, 0)
