"""The checked inputs of a ranking, and the rows of them that are read."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event

import numpy as np

from .._base.labels import Labels, rows_by_class
from .._base.types import Codes, Indices, Integers, Matrix
from .._stats.folds import even_folds
from .._stats.items import distinct_items

# Sampling never leaves a class with fewer labelled rows than this.
_FEWEST_SAMPLED = 5


@dataclass(frozen=True)
class Task:
    """The rows that every encoder is judged on: the labelled by class, shuffled, then the pool."""

    rows: Indices  # of the caller's matrices
    codes: Codes  # of those rows, with -1 for the pool
    class_sizes: Integers
    code_of_class: Indices  # for each of the caller's classes
    n_copies: tuple[int, int]  # the labelled and the unlabelled rows that were left out as copies
    metric: str
    seed: int
    stopped: Event = field(default_factory=Event)

    @property
    def n_classes(self) -> int:
        return len(self.class_sizes)

    @property
    def n_labeled(self) -> int:
        return int(self.class_sizes.sum())

    @property
    def n_pool(self) -> int:
        return len(self.rows) - self.n_labeled

    @cached_property
    def folds(self) -> Indices:
        """For each row, the fold from 1 up in which it is held out; 0 if it never is."""
        return np.pad(even_folds(self.class_sizes), (0, self.n_pool))

    @cached_property
    def held_out(self) -> Indices:
        """The labelled rows that leave their class behind when they are taken away."""
        return np.flatnonzero(self.folds)

    def end_if_stopped(self) -> None:
        """Ctrl-C reaches the main thread alone, so the others ask between their steps."""
        if self.stopped.is_set():
            raise CancelledError


def sample_task(
    matrices: Sequence[Matrix],
    labels: Labels,
    max_rows: int,
    metric: str,
    seed: int,
    threads: int | None,
) -> Task:
    """At most about `max_rows` labelled rows, classes in proportion, and as many others."""
    order = np.random.default_rng(seed).permutation(len(labels.codes))
    shuffled = labels.codes[order]
    wanted = np.maximum(labels.sizes * max_rows // labels.sizes.sum(), _FEWEST_SAMPLED)
    chosen = [rows[:size] for rows, size in zip(rows_by_class(shuffled), wanted, strict=True)]
    # Classes by their first row, so that what they are called changes nothing.
    by_row = np.argsort([rows[0] for rows in chosen])
    pool = np.sort(order[shuffled < 0][:max_rows])
    rows = np.concatenate([*(order[chosen[code]] for code in by_row), pool])
    sizes = [len(chosen[code]) for code in by_row]
    codes = np.repeat([*range(len(sizes)), -1], [*sizes, len(pool)]).astype(np.int32)

    kept = distinct_items(matrices, rows, codes, metric, threads)
    outvoted = np.setdiff1d(range(len(sizes)), codes[kept])  # each row copies one of another class
    kept = np.union1d(kept, np.cumsum([0, *sizes])[outvoted])
    n_pool, *left = np.bincount(codes[kept] + 1).tolist()
    n_copies = sum(sizes) - sum(left), len(pool) - n_pool
    return Task(rows[kept], codes[kept], np.array(left), np.argsort(by_row), n_copies, metric, seed)
