"""Parquet, Arrow and Feather."""

import json
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import feather, parquet

from ..._base.watch import mapped_from
from ..errors import NoRows, listing
from .cells import Array, Kind, is_spark_vector, objects, stack_blocks
from .table import INDEX, SAMPLE_ROWS, Column, Table, describe
from .vectors import stack_rows

_BATCH_ROWS = 2048
_NESTED_SAMPLE = 20  # Of cells that may each be large.


class ArrowTable(Table):
    def __init__(self, path: Path):
        self.path = path
        self._table = self._mapped()
        self._rows = (parquet.read_metadata(path) if self._table is None else self._table).num_rows
        if not self._rows:
            raise NoRows(f"{path}: it has no rows")
        head = next(self.batches()).slice(0, SAMPLE_ROWS)
        if len(set(head.schema.names)) < head.num_columns:
            raise ValueError(f"some columns share a name: {listing(head.schema.names)}")
        notes = head.schema.metadata or {}
        features = json.loads(notes.get(b"huggingface", "{}")).get("info", {}).get("features", {})
        self._classes = dict(_class_names("", features))
        self._roots, self.columns = dict[str, str](), {}
        for root in head.schema.names:
            for name, array in _leaves(root, head[root]):
                self._roots[name], self.columns[name] = root, _describe(array)
        # pandas stores an index of no name as a column, or notes it if it is a range.
        index, *others = json.loads(notes.get(b"pandas", "{}")).get("index_columns") or [None]
        self._index: Sequence[Any] = ()
        if isinstance(index, dict):
            self._index = range(index["start"], index["stop"], index["step"])
        elif index == "__index_level_0__" and index in self.columns and not others:
            self._index = self.values(index).tolist()
        if len(self._index) == self._rows and INDEX not in self.columns:
            self.columns.pop("__index_level_0__", None)
            self.columns[INDEX], self.has_index = describe(self._index[:SAMPLE_ROWS]), True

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

    def batches(self, columns: list[Any] | None = None) -> Iterator[Any]:
        if self._table is not None:
            table = self._table if columns is None else self._table.select(columns)
            yield from filter(len, table.to_batches())
            return
        # Not held open: a table may have more shards than a process may open files.
        with parquet.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            yield from filter(len, file.iter_batches(_BATCH_ROWS, columns=columns))

    def _columns(self, names: list[str]) -> Iterator[list[Any]]:
        roots = list(dict.fromkeys(map(self._roots.__getitem__, names)))
        for batch in self.batches(roots):
            leaves = dict(leaf for root in roots for leaf in _leaves(root, batch[root]))
            if not leaves.keys() >= set(names):
                raise ValueError(f"some rows of {listing(roots)} do not list just one record")
            yield [leaves[name] for name in names]

    def values(self, name: str) -> Array:
        if name == INDEX and self.has_index:
            return objects(self._index)
        cells = [cell for (array,) in self._columns([name]) for cell in array.to_pylist()]
        if name in self._classes:
            named = dict(enumerate(self._classes[name])).get  # Hugging Face marks no label with -1.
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
            return stack_rows(map(list, records), names, place)

        numbers, widths = arrays[0], []
        while _is_list(numbers.type) and not numbers.null_count:
            widths.append(np.unique(numbers.value_lengths()))
            numbers = numbers.flatten()
        is_regular = all(len(width) == 1 and width[0] for width in widths)
        is_flat = sum(width.max(initial=0) > 1 for width in widths) <= 1
        if is_regular and is_flat and _is_number(numbers.type) and not numbers.null_count:
            return numbers.to_numpy(zero_copy_only=False).reshape(len(arrays[0]), -1)
        return stack_rows((cell.as_py() for cell in arrays[0]), names, place)


def _describe(array: Any) -> Column:
    if _is_vector(array.type):
        return Column(Kind.VECTOR, width=describe(array[:1].to_pylist()).width)
    if pa.types.is_nested(array.type):
        return Column(Kind.OTHER, array[:_NESTED_SAMPLE].to_pylist())
    if _is_number(array.type):
        return describe(array.to_numpy(zero_copy_only=False).tolist())
    return describe((array.cast("double") if pa.types.is_decimal(array.type) else array).tolist())


def _is_list(kind: Any) -> bool:
    views = (pa.ListViewType, pa.LargeListViewType)
    return type(kind) in (pa.ListType, pa.LargeListType, pa.FixedSizeListType, *views)


def _is_number(kind: Any) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)


def _is_vector(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return is_spark_vector(field.name for field in kind)
    return _is_list(kind) and (_is_number(kind.value_type) or _is_vector(kind.value_type))


def _leaves(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    """A column, or each column within it."""
    array = array.storage if isinstance(array, pa.ExtensionArray) else array
    if _is_list(array.type) and pa.types.is_struct(item := array.type.value_type):
        is_reply = any(_is_vector(field.type) for field in item)  # It lists one record a request.
        if is_reply and set(array.value_lengths().tolist()) == {1}:
            array = array.flatten()
    if pa.types.is_struct(array.type) and not _is_vector(array.type):
        for field, inner in zip(array.type, array.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", inner)
    else:
        yield name, array


def _class_names(name: str, feature: Any) -> Iterator[tuple[str, list[str]]]:
    """Of each ClassLabel among Hugging Face's features, alone or in a list."""
    if isinstance(feature, list) and feature:
        yield from _class_names(name, feature[0])
    elif isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        yield name.lstrip("."), feature["names"]
    elif isinstance(feature, dict):
        for key, inner in feature.items():
            yield from _class_names(name if key == "feature" and name else f"{name}.{key}", inner)
