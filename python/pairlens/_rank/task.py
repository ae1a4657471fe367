"""The checked inputs of a ranking, and the rows of them that are read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._base.labels import Labels, rows_by_class
from .._base.types import Codes

# Sampling never leaves a class with fewer labelled rows than this.
_FEWEST_SAMPLED = 5


@dataclass(frozen=True)
class Task:
    """The rows that every encoder is judged on: the labelled by class, shuffled, then the pool."""

    rows: NDArray[np.intp]  # of the caller's matrices
    codes: Codes  # of those rows, with -1 for the pool
    class_sizes: NDArray[np.int64]
    metric: str
    seed: int

    @property
    def n_labeled(self) -> int:
        return int(self.class_sizes.sum())

    @property
    def n_pool(self) -> int:
        return len(self.rows) - self.n_labeled

    @property
    def can_hold_out(self) -> NDArray[np.bool_]:
        """Which labelled rows leave their class behind when they are taken away."""
        return np.repeat(self.class_sizes > 1, self.class_sizes)


def sample_task(labels: Labels, max_rows: int, metric: str, seed: int) -> Task:
    """Take at most about `max_rows` labelled rows, classes in proportion, and as many others."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(labels.codes))
    shuffled = labels.codes[order]
    wanted = np.maximum(labels.sizes * max_rows // labels.sizes.sum(), _FEWEST_SAMPLED)
    sizes = np.minimum(labels.sizes, wanted)
    chosen = [rows[:size] for rows, size in zip(rows_by_class(shuffled), sizes, strict=True)]
    # Classes by their first row, so that what they are called changes nothing.
    by_row = np.argsort([rows[0] for rows in chosen])
    pool = np.sort(order[shuffled < 0][:max_rows])
    rows = np.concatenate([*(order[chosen[code]] for code in by_row), pool])
    codes = np.repeat([*range(len(sizes)), -1], [*sizes[by_row], len(pool)]).astype(np.int32)
    return Task(rows, codes, sizes[by_row], metric, seed)
