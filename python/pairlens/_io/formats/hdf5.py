"""HDF5, and the AnnData layout on top of it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.extras import require
from .arrays import Arrays, Stored, dense
from .cells import Array
from .table import SAMPLE_ROWS, Table
from .vectors import stack_rows

_ANNDATA_ROWS = ("X", "layers", "obs", "obsm")  # The other groups are not about the rows.
_SPARSE = ("csr_matrix", "csc_matrix")


def read_hdf5(path: Path) -> Table:
    h5py = require("h5py", "io")
    arrays: dict[str, Stored] = {}

    def visit(name: str, node: Any) -> None:
        encoding = _encoding(node)
        if "pandas_type" in node.attrs:
            raise ValueError("pandas wrote this in a layout of its own; save it with to_parquet")
        if is_anndata and (name.partition("/")[0] not in _ANNDATA_ROWS or "/__categories" in name):
            return
        if any(str(parent) in arrays for parent in Path(name).parents):
            return  # A part of an array that is stored as a group.
        load = partial(_load_from, path, name)
        if encoding in _SPARSE:
            arrays[name] = Stored(_sparse_shape(node), node["data"].dtype, load)
        elif encoding == "categorical" or encoding.startswith("nullable-"):
            arrays[name] = Stored.of(_load(node))
        elif not isinstance(node, h5py.Dataset) or not node.shape:
            return
        elif isinstance(categories := node.attrs.get("categories"), h5py.Reference):  # AnnData 0.7
            arrays[name] = Stored.of(_named(node[:], node.file[categories]))
        elif is_anndata and node.dtype.names:
            arrays.update(_record_columns(name, node))
        elif h5py.check_string_dtype(node.dtype):
            arrays[name] = Stored(node.shape, np.dtype(str), load)
        elif node.ndim == 1 and (item := h5py.check_vlen_dtype(node.dtype)) is not None:
            widths = set(map(len, node[:SAMPLE_ROWS]))
            if len(widths) == 1:  # Lists of any length are tokens or boxes.
                arrays[name] = Stored((len(node), *widths), item, load)
        elif not node.dtype.hasobject:
            arrays[name] = Stored(node.shape, node.dtype, load)

    with h5py.File(path, "r") as file:
        is_anndata = "obs" in file and "var" in file
        file.visititems(visit)
    return Arrays(path, arrays)


def _encoding(node: Any) -> str:
    if (old := node.attrs.get("h5sparse_format")) is not None:
        return f"{np.asarray(old).astype(str)}_matrix"
    return str(np.asarray(node.attrs.get("encoding-type", "")).astype(str))


def _sparse_shape(node: Any) -> tuple[int, ...]:
    return tuple(node.attrs["shape" if "shape" in node.attrs else "h5sparse_shape"])


def _named(codes: Array, categories: Any) -> Array:
    """The code of a missing value is -1."""
    return np.append(_load(categories).astype(str), "")[codes]


def _record_columns(name: str, node: Any) -> Iterator[tuple[str, Stored]]:
    """Before 0.7, AnnData kept `obs` and `obsm` as records, and their categories in `uns`."""
    for column in node.dtype.names:
        values = node[column]
        categories = node.file.get(f"uns/{column}_categories")
        if categories is not None and values.dtype.kind == "i":
            values = _named(values, categories)
        yield f"{name}/{column}", Stored.of(values.astype(bytes) if values.dtype == "O" else values)


def _load_from(path: Path, name: str) -> Array:
    with require("h5py", "io").File(path, "r") as file:
        return _load(file[name])


def _load(node: Any) -> Array:
    encoding = _encoding(node)
    if encoding in _SPARSE:
        from scipy import sparse

        parts = tuple(node[part][:] for part in ("data", "indices", "indptr"))
        matrix = getattr(sparse, encoding)(parts, shape=_sparse_shape(node))
        matrix.check_format()  # SciPy trusts the indices otherwise.
        return dense(matrix)
    if encoding == "categorical":
        return _named(node["codes"][:], node["categories"])
    if encoding.startswith("nullable-"):
        return np.where(node["mask"][:], "", _load(node["values"]).astype(str))
    if require("h5py", "io").check_string_dtype(node.dtype):
        return np.atleast_1d(node.asstr("utf-8")[()]).astype(str)
    if node.dtype.hasobject:
        return stack_rows(node[:], [node.name], "row {}".format)
    is_raw = node.dtype.kind in "fiu" and node.id.get_storage_size() == node.nbytes
    if is_raw and (offset := node.id.get_offset()) is not None:
        return np.memmap(node.file.filename, node.dtype, "r", offset, node.shape)
    return node[:]
