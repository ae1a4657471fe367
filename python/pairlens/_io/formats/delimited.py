"""CSV, TSV and plain text."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..errors import NoRows
from .cells import Array, Kind, objects, stack_blocks, unguarded
from .header import column_names, is_header, numbered_names
from .records import Layout, Record
from .table import SAMPLE_ROWS, IsName, Table, describe
from .vectors import stack_rows

# Larger blocks leave the cache, and smaller ones repeat each column's setup. Set on 768 columns.
_BLOCK_BYTES = 2**23
_LEAST_BYTES = 200  # What a line costs in Python, however short it is.
_THREADS = min(pa.cpu_count(), 8)  # Each holds a block.
_FEW_COLUMNS = 16  # So many columns of labels, ids and texts are kept on the way through the file.

Block = tuple[Array, dict[str, list[str]]]  # Its dimensions, and its other columns.


class Delimited(Table):
    is_typed = True

    def __init__(self, path: Path, layout: Layout, is_name: IsName | None):
        """Without `is_name`, the first line is a row."""
        self.path, self._layout, self._cache = path, layout, dict[str, list[str]]()
        if not (head := list(islice(layout.filled(path), SAMPLE_ROWS + 1))):
            raise NoRows(f"{path}: it is empty")
        self._block_rows = 1 + _BLOCK_BYTES // max(_LEAST_BYTES, *(len(text) for _, text in head))
        self._first_line, top = head[0][0], layout.cells(head[0])
        if layout.has_row_names:
            top.insert(0, "")
        elif top[0] == "#" and layout.separator == " " and is_name:
            del top[0]  # np.savetxt makes its header a comment.
        self._width = self._fewest = len(top)
        if layout.quotes_all_text:  # MTurk leaves out the last columns, which are to be filled in.
            self._fewest = min(len(top), len(layout.cells(head[-1])))
        cells = list(zip(top, *map(self._cells, head[1:]), strict=True))
        if layout.has_decimal_commas:
            cells = [tuple(cell.replace(",", ".") for cell in column) for column in cells]
        first, columns = [c[0].strip() for c in cells], [describe(c[1:]) for c in cells]
        self._has_header = is_name is not None and is_header(first, columns, is_name)
        if not self._has_header:
            columns = list(map(describe, cells))
            self._names = numbered_names(columns, "id" if layout.has_words else "column1")
        elif len(head) == 1:
            raise NoRows(f"{path}: it has a header and no rows")
        else:
            self._names = column_names([unguarded(title.strip()) for title in top], columns)
        self.columns = {name: c for name, c in zip(self._names, columns, strict=True) if name}
        self.is_list, self.has_index = len(self.columns) == 1, self._has_header and not first[0]

    def without_header(self) -> Table:
        return Delimited(self.path, self._layout, None)

    def _cells(self, record: Record) -> list[str]:
        """Only empty cells at the end of a line are forgiven."""
        cells = self._layout.cells(record)
        if len(cells) < self._fewest or "".join(cells[self._width :]).strip():
            raise ValueError(
                f"line {record[0]} has {len(cells)} cells, but line {self._first_line} has "
                f"{self._width}; remove any note, and quote cells that hold the separator"
            )
        return cells[: self._width] + [""] * (self._width - len(cells))

    def _records(self, *, with_blanks: bool) -> Iterator[Record]:
        self._lines: list[int] = []
        for line, text in (self._layout.records if with_blanks else self._layout.filled)(self.path):
            if line > self._first_line or not self._has_header:
                self._lines.append(line)
                if text == '""':
                    self.n_written = len(self._lines)
                yield line, text or self._layout.separator.join(" " * self._width)

    def _blocks(self, dimensions: list[str], others: list[str], blanks: bool) -> Iterator[Block]:
        """Parse blocks in threads, and read only a little ahead of them."""
        records, jobs = self._records(with_blanks=blanks), deque[Future[Block]]()
        with ThreadPoolExecutor(_THREADS) as pool:
            while block := list(islice(records, self._block_rows)):
                jobs.append(pool.submit(self._parse, dimensions, others, block))
                if len(jobs) > _THREADS:
                    yield jobs.popleft().result()
            yield from (job.result() for job in jobs)

    def _read(self, names: list[str], *, as_numbers: bool, blanks: bool = False) -> Iterator[Any]:
        """For each block, a matrix or the cells of one column. Short columns are kept too."""
        short = {n for n, c in self.columns.items() if c.kind in (Kind.TEXT, Kind.WHOLE)} - {*names}
        kept: dict[str, list[str]] = {name: [] for name in short if len(short) <= _FEW_COLUMNS}
        dimensions, others = (names, [*kept]) if as_numbers else ([], [*names, *kept])
        for numbers, texts in self._blocks(dimensions, others, blanks):
            for name, cells in kept.items():
                cells += texts[name]
            yield numbers if as_numbers else texts[names[0]]
        self._cache.update(kept)

    def _parse(self, dimensions: list[str], others: list[str], block: list[Record]) -> Block:
        """pyarrow reads what is regular. The rest goes cell by cell, to mend or name a fault."""
        with suppress(pa.ArrowInvalid):
            table = self._parse_regular(dimensions, others, block)
            texts = {name: table[name].to_pylist() for name in others}
            is_quote_missed = any(cell.startswith(' "') for own in texts.values() for cell in own)
            if table.num_rows == len(block) and not is_quote_missed:
                (batch,) = table.select(dimensions).combine_chunks().to_batches()
                return np.asarray(batch.to_tensor() if dimensions else []), texts
        rows = list(map(self._cells, block))
        texts = {name: [row[self._names.index(name)] for row in rows] for name in others}
        positions = list(map(self._names.index, dimensions))
        as_number = _with_point if self._layout.has_decimal_commas else str
        numbers = ([as_number(row[k]) for k in positions] for row in rows if dimensions)
        return stack_rows(numbers, dimensions, lambda row: f"line {block[row][0]}"), texts

    def _parse_regular(self, dimensions: list[str], others: list[str], block: list[Record]) -> Any:
        content = "\n".join([*(text for _, text in block), ""]).encode()
        types = dict.fromkeys(dimensions, pa.float64()) | dict.fromkeys(others, pa.string())
        quote = '"' if self._layout.has_quotes else False
        point = "," if self._layout.has_decimal_commas else "."
        return csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(use_threads=False, block_size=len(content), column_names=self._names),
            csv.ParseOptions(delimiter=self._layout.separator, quote_char=quote),
            csv.ConvertOptions(
                column_types=types, include_columns=[*types], null_values=[], decimal_point=point
            ),
        )

    def values(self, name: str) -> Array:
        if name not in self._cache:
            blocks = self._read([name], as_numbers=False, blanks=self.is_list)
            self._cache[name] = list(chain.from_iterable(blocks))
        return objects(list(map(unguarded, self._cache[name])))

    def count_rows(self) -> int:
        return sum(1 for _ in self._layout.filled(self.path)) - self._has_header

    def matrix(self, names: list[str]) -> Array:
        if self.holds_vectors(names):
            cells = chain.from_iterable(self._read(names, as_numbers=False))
            return stack_rows(cells, names, self.place)
        matrix = stack_blocks(self._read(names, as_numbers=True), self.place)
        if (promised := self._layout.promised) not in (None, len(matrix)):
            raise ValueError(f"its first line says {promised:,} rows, but it has {len(matrix):,}")
        if _ends_in_totals(matrix):
            raise ValueError(f"{self.place(-1)} is a row of totals; delete it")
        return matrix

    def lines(self) -> list[int]:
        return [] if self._layout.promised else [n for n, _ in self._records(with_blanks=False)]

    def place(self, row: int) -> str:
        return f"line {self._lines[row]}"


def _with_point(number: str) -> str:
    return f"{number} (among decimal commas)" if "." in number else number.replace(",", ".")


def _ends_in_totals(matrix: Array) -> bool:
    with np.errstate(all="ignore"):
        are_sums = np.isclose(matrix[:-1].sum(0), matrix[-1], 0.01, 0) & (matrix[-1] != 0)
    return len(matrix) > 3 and are_sums.sum() > max(1, len(are_sums) / 2)
