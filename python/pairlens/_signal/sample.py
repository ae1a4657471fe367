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
# When equal rows are copies. Rules of thumb, checked on the generated tables of tests/signal.
_KINDS_A_CLASS, _SPARE_KINDS = 4, 16  # fewer kinds of row than this may be a code for the classes
_MOST_DISAGREEMENT = 0.1  # of what chance would give: a copy rarely has another label
_FINENESS = 1.5  # n rows seldom repeat by chance among n ** 1.5 possible values
_ROWS_TO_JUDGE_FINENESS = 2048  # bounds the time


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
    if not n_repeats or len(first) <= _KINDS_A_CLASS * len(np.unique(codes)) + _SPARE_KINDS:
        return everything
    disagree_by_chance = 1 - np.sum((np.bincount(codes) / len(codes)) ** 2)
    if (
        np.sum(codes != codes[first][cells])
        > _MOST_DISAGREEMENT * disagree_by_chance * n_repeats + 1
    ):
        return everything
    judged = first[:_ROWS_TO_JUDGE_FINENESS]
    if not any(_too_fine_to_repeat(block.matrix[block.rows[judged]]) for block in blocks):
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
        if nats > _FINENESS * np.log(len(rows)):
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
