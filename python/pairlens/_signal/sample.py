"""Which rows take part, and with which labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from .._base.labels import Labels
from .._base.types import Indices, Matrix
from .blocks import Block, joint_cells, refine

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """The labelled rows in a random order, and the settings that estimators share."""

    codes: Indices  # from 0, with no empty class
    k: int
    seed: int
    threads: int | None
    device: str

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes)

    @cached_property
    def prior(self) -> NDArray[np.float64]:
        return self.sizes / len(self.codes)

    @cached_property
    def folds(self) -> list[tuple[Indices, Indices]]:
        """(Training rows, held-out rows), with each class dealt evenly over the folds."""
        fold = np.argsort(np.argsort(self.codes, kind="stable")) % FOLDS
        return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]


def without_copies(blocks: Sequence[Block], codes: Indices) -> Indices:
    """The positions to keep so that an item that was stored twice counts once.

    A held-out row would be predicted from its own copy, and noise would look like signal. Equal
    rows of discrete features are separate draws, though, and must stay. They are taken for copies
    only if they agree on their labels, are too many kinds to be a code for the classes, and come
    from a block too finely valued to repeat by chance.
    """
    everything = np.arange(len(codes))
    cells = joint_cells(blocks)
    first = np.unique(cells, return_index=True)[1]
    n_repeats = len(codes) - len(first)
    if not n_repeats or len(first) <= 4 * len(np.unique(codes)) + 16:
        return everything
    disagree_by_chance = 1 - np.sum((np.bincount(codes) / len(codes)) ** 2)
    if np.sum(codes != codes[first][cells]) > 0.1 * disagree_by_chance * n_repeats + 1:
        return everything
    if not any(_too_fine_to_repeat(block.matrix[block.rows[first[:2048]]]) for block in blocks):
        return everything
    return np.sort(np.unique(refine(cells, codes), return_index=True)[1])


def _too_fine_to_repeat(rows: Matrix) -> bool:
    """Whether the columns could spell many more values than there are rows."""
    nats = 0.0
    for column in rows.T:
        values, counts = np.unique(column.astype(np.float64), return_counts=True)
        nats += entr(counts / len(rows)).sum()
        if len(values) > 2 and (values % 1).any():
            gaps = np.diff(values)  # even on a lattice; very uneven for measurements
            nats += np.log(gaps.mean()) - np.log(gaps.min())
        if nats > 1.5 * np.log(len(rows)):
            return True
    return False


def without_lone_rows(codes: Indices, labels: Labels, wanted: int) -> Indices:
    """The positions whose class has a second row. Warns of classes with under `wanted` rows."""
    sizes = np.bincount(codes, minlength=len(labels.classes))
    if np.count_nonzero(sizes > 1) < 2:
        raise ValueError(
            f"signal needs two classes with two labelled rows each, but {_name(labels, sizes, 2)}"
        )
    if sizes.min() < wanted:
        lone = "; a class of one row is left out" if sizes.min() == 1 else ""
        warnings.warn(
            f"{_name(labels, sizes, wanted)}, and this estimate wants {wanted} a class{lone}",
            stacklevel=4,
        )
    return np.flatnonzero(sizes[codes] > 1)


def _name(labels: Labels, sizes: Indices, below: int) -> str:
    small = [c for c in np.argsort(sizes, kind="stable") if sizes[c] < below]
    names = labels.classes.tolist()
    words = ", ".join(
        f"class {names[c]!r} has {sizes[c]} {'row' if sizes[c] == 1 else 'rows'}" for c in small[:3]
    )
    return words + (f" ({len(small):,} classes are this small)" if len(small) > 3 else "")
