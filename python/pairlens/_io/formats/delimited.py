"""CSV, TSV and plain text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ..errors import NoRows
from .cells import Array, Kind, objects, stack_blocks, stack_numbers, unguarded
from .header import column_names, is_header
from .layout import find_layout
from .records import QUOTED, Record, map_blocks
from .table import SAMPLE_ROWS, IsName, Table, describe
from .vectors import stack_vectors

_FEW_COLUMNS = 16  # So many columns of labels, ids and texts are kept on the way through the file.


class Delimited(Table):
    is_typed = True

    def __init__(self, path: Path, suffix: str, is_name: IsName):
        self.path, self._layout = path, find_layout(path, suffix, is_name)
        layout, self._cache = self._layout, dict[str, list[str]]()
        filled = (record for record in layout.records(path) if not layout.is_blank(record[1]))
        if not (head := list(islice(filled, SAMPLE_ROWS + 1))):
            raise NoRows(f"{path}: it is empty")
        (self._first_line, top), mark = head[0], layout.separator
        top = mark * layout.has_row_names + top.removeprefix(b"# " * (mark == b" "))
        self._likely_rows = int(
            1.1 * len(head) * path.stat().st_size / sum(len(t) + 1 for _, t in head)
        )
        self._width = top.count(mark) + 1
        rows = [row.split(mark) for row in (top, *map(self._evened, head[1:]))]
        cells = [layout.texts(column) for column in zip(*rows, strict=True)]
        titles = [column[0].strip() for column in cells]
        if layout.has_decimal_commas:
            cells = [[cell.replace(",", ".") for cell in column] for column in cells]
        top_row, columns = [c[0].strip() for c in cells], [describe(c[1:]) for c in cells]
        self._has_header = not layout.has_words and is_header(top_row, columns, is_name)
        if not self._has_header:
            columns = list(map(describe, cells))
            titles = [f"column{number}" for number in range(1, self._width + 1)]
            titles[0] = "id" if layout.has_words else titles[0]
            titles[-1] *= columns[-1].kind is not Kind.EMPTY or self._width == 1
        elif len(head) == 1:
            raise NoRows(f"{path}: it has a header and no rows")
        names = column_names(list(map(unguarded, titles)), columns)
        self._positions = {name: position for position, name in enumerate(names) if name}
        self.columns = {name: columns[position] for name, position in self._positions.items()}
        self.is_list, self.has_index = len(self.columns) == 1, bool(names[0]) and not titles[0]

    def _evened(self, record: Record) -> bytes:
        """Only separators at the end of a line are forgiven."""
        (line, text), mark = record, self._layout.separator
        kept, *extra = text.rsplit(mark, max(0, (count := text.count(mark) + 1) - self._width))
        if count < self._width or not all(map(self._layout.is_blank, extra)):
            raise ValueError(
                f"line {line} has {count} cells, but line {self._first_line} has {self._width}; "
                "remove any note, and quote cells that hold the separator"
            )
        return kept

    def _records(self, *, with_blanks: bool = False) -> Iterator[Record]:
        self._lines: list[int] = []
        for line, text in self._layout.records(self.path):
            is_blank = self._layout.is_blank(text)
            if (self._has_header and line <= self._first_line) or (is_blank and not with_blanks):
                continue
            self._lines.append(line)
            if text == QUOTED:  # As pandas writes an empty cell.
                self.n_written = len(self._lines)
            yield line, self._layout.separator * (self._width - 1) if is_blank else text

    def _split(self, block: list[Record]) -> Any:
        """The cells of a block, row after row."""
        rows = pa.array([text for _, text in block], pa.binary())
        rows = compute.split_pattern(rows, self._layout.separator)
        if (rows.value_lengths().to_numpy() == self._width).all():
            return rows.flatten()
        return self._split([(record[0], self._evened(record)) for record in block])

    def _blocks(
        self, names: list[str], *, as_numbers: bool, with_blanks: bool = False
    ) -> Iterator[Any]:
        """Some columns, a block at a time: a matrix, or the cells of the one column."""
        small = [n for n, c in self.columns.items() if c.kind in (Kind.TEXT, Kind.WHOLE)]
        small = [name for name in small if name not in names]
        kept: dict[str, list[str]] = {name: [] for name in small if len(small) <= _FEW_COLUMNS}

        def parse(block: list[Record]) -> tuple[Any, list[list[str]]]:
            cells = self._split(block)

            def texts(name: str) -> list[str]:
                return self._layout.texts(cells[self._positions[name] :: self._width].to_pylist())

            wanted = self._numbers(cells, names, block) if as_numbers else texts(names[0])
            return wanted, list(map(texts, kept))

        for wanted, texts in map_blocks(parse, self._records(with_blanks=with_blanks)):
            for cells, more in zip(kept.values(), texts, strict=True):
                cells += more
            yield wanted
        self._cache.update(kept)

    def _numbers(self, cells: Any, names: list[str], block: list[Record]) -> Array:
        """Each as `float` reads it. The cast skips masked cells, so nothing is copied for it."""
        positions = [self._positions[name] for name in names]
        is_wanted = np.tile(np.isin(range(self._width), positions), len(block))
        mask = pa.py_buffer(np.packbits(is_wanted, bitorder="little"))
        texts = pa.Array.from_buffers(pa.string(), len(cells), [mask, *cells.buffers()[1:]])
        if self._layout.has_decimal_commas:  # Beside which a point is a fault.
            texts = compute.replace_substring(compute.replace_substring(texts, ".", "?"), ",", ".")
        for _ in range(2):
            with suppress(pa.ArrowInvalid):
                values = np.frombuffer(texts.cast(pa.float64()).buffers()[1], count=len(cells))
                return values.reshape(len(block), self._width).take(positions, 1)
            texts = compute.ascii_trim(texts, QUOTED + b" ")
        rows = objects(cells.to_pylist()).reshape(len(block), -1)[:, positions]
        records = (list(map(self._as_number, self._layout.texts(row))) for row in rows)
        return stack_numbers(records, names, lambda row: f"line {block[row][0]}")

    def _as_number(self, text: str) -> str:
        if not self._layout.has_decimal_commas:
            return text
        return f"{text} (among decimal commas)" if "." in text else text.replace(",", ".")

    def _texts(self, name: str, *, with_blanks: bool = False) -> Iterator[str]:
        for block in self._blocks([name], as_numbers=False, with_blanks=with_blanks):
            yield from block

    def values(self, name: str) -> Array:
        if name not in self._cache:
            self._cache[name] = list(self._texts(name, with_blanks=self.is_list))
        return objects(list(map(unguarded, self._cache[name])))

    def count_rows(self) -> int:
        return (
            sum(not self._layout.is_blank(t) for _, t in self._layout.records(self.path))
            - self._has_header
        )

    def matrix(self, names: list[str]) -> Array:
        if self.holds_vectors(names):
            return stack_vectors(self._texts(names[0]), names[0], self.place)
        matrix = stack_blocks(self._blocks(names, as_numbers=True), self.place, self._likely_rows)
        if (promised := self._layout.promised) not in (None, len(matrix)):
            raise ValueError(f"its first line says {promised:,} rows, but it has {len(matrix):,}")
        last = {cells[-1].strip(" :").lower() for cells in self._cache.values()}
        is_titled = last & {"total", "totals", "sum"} and not self._layout.has_words
        if is_titled and len(matrix) > 2 and np.isclose(matrix[:-1].sum(0), matrix[-1], 0.01).any():
            raise ValueError(f"{self.place(-1)} is a row of totals; delete it")
        return matrix

    def place(self, row: int) -> str:
        return f"line {self._lines[row]}"
