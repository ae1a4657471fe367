"""How near each row lies to the centre of each class, without the help of its own label."""

from collections.abc import Iterator

import numpy as np

from .._base.types import Codes, Indices, Singles
from .transferability import one_hot

_BLOCK_VALUES = 2**20
_TINY = np.float32(1e-20)


class CenterSimilarities:
    """Cosines between centred `points` and their classes' mean directions. A code of -1 is none."""

    def __init__(self, points: Singles, codes: Codes) -> None:
        self._codes = codes
        self._points = points / (np.linalg.norm(points, axis=1, keepdims=True) + _TINY)
        self._sums = one_hot(codes).astype(np.float32) @ self._points
        self.centers = self._sums / (np.linalg.norm(self._sums, axis=1, keepdims=True) + _TINY)

    def blocks(self) -> Iterator[tuple[Indices, Singles]]:
        """Some rows and their (rows, classes) cosines. A row is left out of its own centre."""
        n, step = len(self._points), max(1, _BLOCK_VALUES // len(self._sums))
        for rows in np.split(np.arange(n), range(step, n, step)):
            points, codes = self._points[rows], self._codes[rows]
            cosines, labeled = points @ self.centers.T, np.flatnonzero(codes >= 0)
            others = self._sums[codes[labeled]] - points[labeled]
            others /= np.linalg.norm(others, axis=1, keepdims=True) + _TINY
            cosines[labeled, codes[labeled]] = np.einsum("ij,ij->i", others, points[labeled])
            yield rows, cosines
