"""Draw groups of rows, and count the pairs within each."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.labels import encode_labels
from .._base.points import require_countable
from .._base.types import Floats, Indices, Matrix
from .._counting import PairCounts
from .._counting.scale import Shards

# Enough rows for the kernel's full speed. Beyond that, more groups beat larger ones.
GROUP_ROWS = 1024
_BYTES_READ_AT_ONCE = 2**23
_LABELS_READ_AT_ONCE = 2**20


class Sampler:
    """Each group is drawn afresh from all the rows, so their order does not matter."""

    def __init__(
        self,
        shards: Shards,
        labels: NDArray[Any] | None,
        unlabeled: Any,
        metric: str,
        count: Callable[..., PairCounts],
        seed: int,
    ) -> None:
        self._shards, self._labels, self._unlabeled = shards, labels, unlabeled
        self._metric, self._count = metric, count
        self._random = np.random.default_rng(seed)
        self.n, self.n_read = len(shards), 0

    def draw(self, size: int, among: Indices | None = None) -> Indices:
        """Distinct rows, in order."""
        n = self.n if among is None else len(among)
        drawn = np.sort(self._random.choice(n, min(size, n), replace=False, shuffle=False))
        return drawn if among is None else among[drawn]

    def read(self, rows: Indices) -> Matrix:
        """These rows, checked."""
        return self._checked(self._shards[rows], rows)

    def groups(self, radii: Floats, among: Indices | None, labeled: bool) -> Iterator[PairCounts]:
        """The counts of one group after another, without end; with labels, also around each row."""
        group_bytes = GROUP_ROWS * self._shards.shape[1] * self._shards.dtype.itemsize
        n_groups = int(np.clip(_BYTES_READ_AT_ONCE // group_bytes, 1, 16))
        while True:
            batch = [self.draw(GROUP_ROWS, among) for _ in range(n_groups)]
            matrices = np.split(self._shards[np.concatenate(batch)], n_groups)
            self.n_read += GROUP_ROWS * n_groups
            for rows, matrix in zip(batch, matrices, strict=True):
                codes = self._codes(rows) if labeled else None
                try:
                    yield self._count(matrix, codes, radii, per_point=labeled)
                except ValueError:
                    self._checked(matrix, rows)  # it named the row's place in the group
                    raise

    def census(self, radii: Floats, among: Indices | None, labeled: bool) -> PairCounts:
        """The counts of all the rows that `groups` draws from."""
        self.n_read += self.n if among is None else len(among)
        codes = self._codes(slice(None) if among is None else among) if labeled else None
        return self._count(self._shards if among is None else self.read(among), codes, radii)

    def scarce_labeled_rows(self) -> Indices | None:
        """The rows with labels, if those are too few to leave to chance. Reads every label."""
        if self._labels is None or not self.n:
            return np.empty(0, np.intp)
        if np.mean(self._codes(self.draw(4 * GROUP_ROWS)) >= 0) > 0.5:
            return None
        starts = range(0, self.n, _LABELS_READ_AT_ONCE)
        codes = (self._codes(slice(start, start + starts.step)) for start in starts)
        return np.concatenate(
            [start + np.flatnonzero(part >= 0) for start, part in zip(starts, codes, strict=True)]
        )

    def _codes(self, rows: Indices | slice) -> Any:
        if self._labels is None:
            return None
        labels = self._labels[rows]
        return encode_labels(labels, len(labels), self._unlabeled).codes

    def _checked(self, matrix: Matrix, rows: Indices) -> Matrix:
        with np.errstate(over="ignore"):
            squares = np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
        for k in np.flatnonzero(~((squares > 0) & (squares < 1e300))):
            (part,) = self._shards[rows[k] : rows[k] + 1].parts
            require_countable(matrix[k : k + 1], self._metric, part.name, part.start)
        return matrix
