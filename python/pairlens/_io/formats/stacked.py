"""One table that is stored in several files."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from ..errors import blaming
from .cells import Array, Kind, objects, stack_blocks
from .table import SAMPLE_ROWS, Column, Table, describe

Partition = Mapping[str, str | None]  # What its folders' names say of all a file's rows.


class Stacked(Table):
    def __init__(self, path: Path, parts: Sequence[Table], partitions: Sequence[Partition] = ()):
        self.path, self.parts, self.is_partitioned = path, parts, any(partitions)
        self.is_flat, self.is_typed = parts[0].is_flat, parts[0].is_typed
        self.has_index = parts[0].has_index
        self.partitions = partitions or [{}] * len(parts)
        names = dict.fromkeys(name for part in parts for name in part.columns)
        self.columns = {name: self._describe(name) for name in names}
        for name in self.partitions[0]:
            self.columns.setdefault(name, Column(Kind.TEXT, [one[name] for one in partitions] * 2))

    def _describe(self, name: str) -> Column:
        """By the first rows of the table, which may lie in several parts."""
        sample: list[object] = []
        for column in (part.columns[name] for part in self.parts if name in part.columns):
            if column.kind in (Kind.VECTOR, Kind.OTHER) or len(column.sample) >= SAMPLE_ROWS:
                return column
            sample += column.sample[: SAMPLE_ROWS - len(sample)]
        return describe(sample)

    def count_rows(self) -> int:
        return sum(part.count_rows() for part in self.parts)

    def values(self, name: str) -> Array:
        pieces = []
        for part, partition in zip(self.parts, self.partitions, strict=True):
            with blaming(part.path):
                if name in part.columns:
                    pieces.append(part.values(name))
                else:
                    pieces.append(objects([partition.get(name)] * part.count_rows()))
        return np.concatenate(pieces, dtype=object if len({p.dtype for p in pieces}) > 1 else None)

    def matrix(self, names: list[str]) -> Array:
        def read(part: Table) -> Array:
            with blaming(part.path):
                return part.matrix(list(map(part.require, names)))

        if len(self.parts) == 1:  # Which may be mapped.
            return read(self.parts[0])
        n_rows = 0 if self.is_typed else self.count_rows()  # Text is slow to count.
        return stack_blocks(map(read, self.parts), self.place, n_rows)

    def place(self, row: int) -> str:
        starts = [0, *accumulate(part.count_rows() for part in self.parts[:-1])]
        number = bisect_right(starts, row) - 1
        return f"{self.parts[number].place(row - starts[number])} of {self.parts[number].path}"
