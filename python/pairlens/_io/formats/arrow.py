"""Parquet, Arrow and Feather."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import feather, parquet

from ..._base.watch import mapped_from
from ..errors import NoRows, listing
from .cells import Array, Kind, is_spark_vector, objects, stack_blocks, stack_numbers
from .table import INDEX, SAMPLE_ROWS, Column, Table, describe
from .vectors import stack_vectors

_BATCH_ROWS = 2048
_NESTED_SAMPLE = 20  # Of cells that may each be large.


class ArrowTable(Table):
    def __init__(self, path: Path):
        self.path = path
        self._table = self._mapped()
        self._rows = (parquet.read_metadata(path) if self._table is None else self._table).num_rows
        if not self._rows:
            raise NoRows(f"{path}: it has no rows")
        head = next(self._batches()).slice(0, SAMPLE_ROWS)
        self._metadata = head.schema.metadata or {}
        if len(set(head.schema.names)) < head.num_columns:
            raise ValueError(f"some columns share a name: {listing(head.schema.names)}")
        leaves = [leaf for column in head.schema for leaf in _leaves((column.name,), column.type)]
        self._steps = {".".join(steps): steps for steps in leaves}
        self._range = self._name_index()
        self.columns = {name: self._describe(head, name) for name in self._steps}
        if self._range:
            self.columns[INDEX] = describe(self._range[:SAMPLE_ROWS])

    def _name_index(self) -> range | None:
        """pandas stores an index of no name as a column, or notes it if it is a range."""
        stored = json.loads(self._metadata.get(b"pandas", "{}")).get("index_columns", [])
        if len(stored) != 1 or INDEX in self._steps:
            return None
        if isinstance(index := stored[0], dict):
            numbers = range(index["start"], index["stop"], index["step"])
            self.has_index = len(numbers) == self._rows
            return numbers if self.has_index else None
        if index == "__index_level_0__" and index in self._steps:
            self._steps[INDEX], self.has_index = self._steps.pop(index), True
        return None

    def _describe(self, head: Any, name: str) -> Column:
        array = self._leaf(head, name)
        if _is_vector(array.type):
            return Column(Kind.VECTOR, width=describe(array[:1].to_pylist()).width)
        if pa.types.is_nested(array.type):
            return Column(Kind.OTHER, array[:_NESTED_SAMPLE].to_pylist())
        if _is_number(array.type):
            return describe(array.to_numpy(zero_copy_only=False).tolist())
        return describe(
            (array.cast("float64") if pa.types.is_decimal(array.type) else array).to_pylist()
        )

    def _mapped(self) -> Any:
        """An Arrow table; None for Parquet, which is read in batches."""
        with self.path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1" or self.path.suffix.lower() == ".parquet":
            return None
        if magic not in (b"ARRO", b"FEA1"):
            return pa.ipc.open_stream(pa.memory_map(str(self.path))).read_all()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of the first format.
            return feather.read_table(self.path, memory_map=True)

    def _batches(self, columns: list[Any] | None = None) -> Iterator[Any]:
        if self._table is not None:
            table = self._table if columns is None else self._table.select(columns)
            yield from filter(len, table.to_batches())
            return
        # Not held open: a table may have more shards than a process may open files.
        with parquet.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            yield from filter(len, file.iter_batches(_BATCH_ROWS, columns=columns))

    def _columns(self, names: list[str]) -> Iterator[list[Any]]:
        for batch in self._batches(list(dict.fromkeys(self._steps[name][0] for name in names))):
            yield [self._leaf(batch, name) for name in names]

    def _leaf(self, batch: Any, name: str) -> Any:
        root, *steps = self._steps[name]
        array = _stored(batch[root])
        for step in steps:
            array = _stored(array.flatten()[array.type.get_field_index(step)])
        return array

    def values(self, name: str) -> Array:
        if name == INDEX and self._range:
            return np.array(self._range)
        cells = [cell for (array,) in self._columns([name]) for cell in array.to_pylist()]
        info = json.loads(self._metadata.get(b"huggingface", "{}")).get("info", {})
        feature = info.get("features")
        for step in self._steps[name]:
            feature = feature.get(step) if isinstance(feature, dict) else None
        if isinstance(feature, list):  # A list's items, in the older form and the newer.
            feature = feature[0]
        elif isinstance(feature, dict):
            feature = feature.get("feature", feature)
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            named = dict(enumerate(feature["names"])).get  # Hugging Face marks no label with -1.
            cells = [list(map(named, c)) if isinstance(c, list) else named(c) for c in cells]
        return objects(cells)

    def count_rows(self) -> int:
        return self._rows

    def matrix(self, names: list[str]) -> Array:
        def blocks(start: int = 0) -> Iterator[Array]:
            for arrays in self._columns(names):
                yield self._block(arrays, names, start)
                start += len(arrays[0])

        if self._table is not None and len(self._table.to_batches()) == 1:
            return mapped_from(self.path, next(blocks()))  # For a list column, a view of the file.
        return stack_blocks(blocks(), self.place, self._rows)

    def _block(self, arrays: list[Any], names: list[str], start: int) -> Array:
        """Regular numbers stay as they are stored. The rest go cell by cell, to name a fault."""

        def place(row: int) -> str:
            return self.place(start + row)

        if not self.holds_vectors(names):
            if all(_is_number(array.type) and not array.null_count for array in arrays):
                return np.array([array.to_numpy(zero_copy_only=False) for array in arrays]).T
            records = zip(*(array.to_pylist() for array in arrays), strict=True)
            return stack_numbers(records, names, place)

        numbers, widths = arrays[0], []
        while _is_list(numbers.type) and not numbers.null_count:
            widths.append(np.unique(numbers.value_lengths()))
            numbers = numbers.flatten()
        is_regular = all(len(width) == 1 and width[0] for width in widths)
        is_flat = sum(width.max(initial=0) > 1 for width in widths) <= 1
        if is_regular and is_flat and _is_number(numbers.type) and not numbers.null_count:
            return numbers.to_numpy(zero_copy_only=False).reshape(len(arrays[0]), -1)
        return stack_vectors((cell.as_py() for cell in arrays[0]), names[0], place)


def _stored(array: Any) -> Any:
    return array.storage if isinstance(array, pa.ExtensionArray) else array


def _is_list(kind: Any) -> bool:
    views = (pa.ListViewType, pa.LargeListViewType)
    return type(kind) in (pa.ListType, pa.LargeListType, pa.FixedSizeListType, *views)


def _is_number(kind: Any) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)


def _is_vector(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return is_spark_vector(field.name for field in kind)
    return _is_list(kind) and (_is_number(kind.value_type) or _is_vector(kind.value_type))


def _leaves(steps: tuple[str, ...], kind: Any) -> Iterator[tuple[str, ...]]:
    """The keys from a column to each column within it."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_struct(kind) and not _is_vector(kind):
        for field in kind:
            yield from _leaves((*steps, field.name), field.type)
    else:
        yield steps
