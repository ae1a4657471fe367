"""A question's checked inputs, the rows of them that it reads, and their folds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import check_metric, check_seed, check_threads
from .._base.labels import check_labels
from .._base.types import Codes, Indices, Matrix
from .._views.words import counted, listed
from .items import first_copies, stand_ins

FOLDS = 5


class Inputs:
    """The arguments that mean the same in every question. `matrices` are checked already."""

    def __init__(
        self,
        matrices: dict[str, Matrix],
        y: Any,
        unlabeled: Any,
        metric: str,
        seed: Any,
        threads: Any,
    ) -> None:
        self.matrices, self.n = matrices, len(next(iter(matrices.values())))
        self.seed, self.threads = check_seed(seed), check_threads(threads)
        self.metric = check_metric(metric)
        self.labels = check_labels(y, self.n, unlabeled)

    def sample(self, most_labeled: int, most_unlabeled: int) -> "Sample":
        """Classes are drawn in proportion, but each keeps a row for every fold if it can."""
        # The labelled rows draw their lots first, so that the others do not change their order.
        lots, random = np.empty(self.n), np.random.default_rng(self.seed)
        lots[np.argsort(self.labels.codes < 0, kind="stable")] = random.random(self.n)
        order = np.argsort(lots)
        codes, sizes = self.labels.codes[order], self.labels.sizes
        quotas = np.maximum(sizes * most_labeled // max(sizes.sum(), 1), FOLDS)
        rows = order[places_in_class(codes) < np.append(quotas, most_unlabeled)[codes]]
        codes, matrices = self.labels.codes[rows], list(self.matrices.values())
        first = first_copies(matrices, rows, len(sizes), self.metric, self.threads)
        is_kept = stand_ins(first, codes) == np.arange(len(rows))
        # A class stays even if each of its rows copies one of another class.
        is_kept |= (places_in_class(codes) == 0) & (codes >= 0) & ~np.isin(codes, codes[is_kept])
        return Sample(rows[is_kept], codes[is_kept], codes[~is_kept])


class Sample(NamedTuple):
    """One row for each item, in random order. So no row is held out from its own copy."""

    rows: Indices
    codes: Codes
    copies: Codes  # of the rows that were drawn, and left out

    @property
    def labeled(self) -> Indices:
        return self.rows[self.codes >= 0]


def places_in_class(codes: Codes | Indices) -> Indices:
    """For each row, how many earlier ones have its code."""
    order, places = np.argsort(codes, kind="stable"), np.empty(len(codes), np.intp)
    places[order] = np.arange(len(codes)) - codes[order].searchsorted(codes[order])
    return places


def stratified_folds(codes: Codes | Indices) -> Indices:
    """A fold from 0 for each labelled row of a sample. Rows alone in their class take turns.

    A fold takes as much from every class, where classes are alike in size. With two or three rows a
    class, a classifier would otherwise lean against whichever class is short of a row.
    """
    is_alone = np.bincount(codes)[codes] == 1
    return np.where(is_alone, is_alone.cumsum(), places_in_class(codes)) % FOLDS


def notes_on_rows(n_copies: int, standardized: list[str]) -> Iterator[str]:
    """What every question says of the copies and the encoders that it has put right."""
    if n_copies:
        yield f"Copies and near-copies count once, which sets aside {counted(n_copies, 'row')}."
    if standardized:
        yield f"The columns of {listed(standardized)} were standardised, as their units differ."
