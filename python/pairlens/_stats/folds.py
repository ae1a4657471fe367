"""Dealing labelled rows into folds."""

import numpy as np

from .._base.types import Codes, Indices

FOLDS = 5


def deal_folds(codes: Codes | Indices) -> Indices:
    """A fold from 0 for each row. Classes are dealt evenly, so two rows of one never all leave."""
    return np.argsort(np.argsort(codes, kind="stable")) % FOLDS
