"""A copy of a table with only some of its rows, and all of its columns as they are stored."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._base.atomic import atomic_path
from .._base.matrix import row_blocks
from .._base.types import Mask
from .errors import InputError
from .formats import ARROW, suffix_of
from .formats.stacked import Stacked
from .formats.table import Table, open_text

_PARQUET = [".parquet", ".pq"]

Parts = Sequence[tuple[Table, Mask]]  # Each file, and which of its rows are kept.


def cleaner(table: Table, path: Path) -> Callable[[Mask], None]:
    """Refuses now what it cannot write. The function writes the rows that a mask keeps."""
    parts = table.parts if isinstance(table, Stacked) else [table]
    suffix, write = suffix_of(parts[0].path), _copy_lines
    if suffix in ARROW:
        write = partial(_copy_batches, getattr(table, "partitions", [{}]))
    elif suffix == ".npy" or (suffix == ".npz" and len(parts) == 1):
        write = _copy_array if suffix == ".npy" else _copy_archive
    elif table.is_partitioned or not all(part.lines() for part in parts):
        raise InputError(
            f"--clean cannot copy {table.path}; it takes Parquet, Arrow, NumPy's files, and text "
            "with a row a line. --out lists the rows to drop"
        )
    names = [suffix] * (suffix not in _PARQUET) + [f"{suffix}.gz"] * (write is _copy_lines)
    names += _PARQUET * (suffix in ARROW)
    if not path.name.lower().endswith(tuple(names)):
        raise InputError(f"cannot write {path}: like the input, it must end in {' '.join(names)}")

    def clean(is_kept: Mask) -> None:
        masks = np.split(is_kept, np.cumsum([part.count_rows() for part in parts[:-1]], dtype=int))
        with atomic_path(path) as draft:
            opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
            with opener(draft, "wb") as file:
                write(list(zip(parts, masks, strict=True)), file, suffix_of(path))

    return clean


def _copy_lines(parts: Parts, file: Any, suffix: str) -> None:
    header = None
    for table, is_kept in parts:
        starts, is_copied = dict(zip(table.lines(), is_kept.tolist(), strict=True)), False
        with open_text(table.path, "utf-8") as lines:  # A byte-order mark is copied too.
            above = "".join(next(lines) for _ in range(1, min(starts)))
            if header is None:
                file.write((header := above).encode())
            elif above.split() != header.split():
                raise InputError(f"{table.path} and {parts[0][0].path} have different headers")
            for number, text in enumerate(lines, min(starts)):
                if is_copied := starts.get(number, is_copied):  # A cell may hold several lines.
                    file.write((text + "\n" * (text[-1] not in "\r\n")).encode())


def _copy_array(parts: Parts, file: Any, suffix: str) -> None:
    load = partial(np.load, mmap_mode="r")
    dtype = np.result_type(*(load(table.path).dtype for table, _ in parts))
    shape = sum(int(is_kept.sum()) for _, is_kept in parts), *load(parts[0][0].path).shape[1:]
    header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for table, is_kept in parts:
        for start, block in row_blocks(is_kept[:, None], 4096):
            rows = load(table.path)[start : start + len(block)]  # Mapped anew, to free its pages.
            file.write(rows[block[:, 0]].astype(dtype).tobytes())


def _copy_archive(parts: Parts, file: Any, suffix: str) -> None:
    ((table, is_kept),) = parts
    with np.load(table.path) as archive:
        arrays = {n: a[is_kept] if a.shape[:1] == is_kept.shape else a for n, a in archive.items()}
        if not table.columns.keys() <= arrays.keys():
            raise InputError(f"--clean cannot copy {table.path}, which is a sparse matrix")
    np.savez(file, **arrays)


def _copy_batches(partitions: Sequence[Any], parts: Parts, file: Any, suffix: str) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def kept(table: Any, is_kept: Mask, partition: Any) -> Iterator[Any]:
        for batch in table.batches():
            piece = pa.table(batch).filter(is_kept[: len(batch)])
            is_kept = is_kept[len(batch) :]
            for name in (name for name in partition if name not in batch.schema.names):
                piece = piece.append_column(name, pa.array([partition[name]] * len(piece), "str"))
            yield piece

    sources = [(*part, own) for part, own in zip(parts, partitions, strict=True)]
    schemas = [next(kept(*source)).schema for source in sources]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    with parts[0][0].path.open("rb") as first:
        ipc = pa.ipc.new_file if first.read(4) in (b"ARRO", b"FEA1") else pa.ipc.new_stream
    with (parquet.ParquetWriter if suffix in _PARQUET else ipc)(file, schema) as writer:
        for piece in (piece for source in sources for piece in kept(*source)):
            both = [schema.empty_table(), piece]  # A shard may lack a column, or have only nulls.
            whole = pa.concat_tables(both, promote_options="permissive")
            writer.write_table(pa.Table.from_batches(filter(len, whole.to_batches()), schema))
