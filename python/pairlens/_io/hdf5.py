"""HDF5, and the AnnData layout on top of it."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import require
from .arrays import Arrays, Stored, dense
from .source import Array, Source

_ANNDATA_ROWS = ("X", "layers", "obs", "obsm")  # The other groups are not about the rows.
_SPARSE = ("csr_matrix", "csc_matrix")


def read_hdf5(path: Path) -> Source:
    h5py = require("h5py", "io")
    arrays: dict[str, Stored] = {}

    def visit(name: str, node: Any) -> None:
        encoding = str(node.attrs.get("encoding-type", ""))
        if "pandas_type" in node.attrs:
            raise ValueError("pandas wrote this in a layout of its own; save it with to_parquet")
        if is_anndata and name.partition("/")[0] not in _ANNDATA_ROWS:
            return
        if any(str(parent) in arrays for parent in Path(name).parents):
            return  # A part of an array that is stored as a group.
        load = partial(_load_from, path, name)
        if encoding in _SPARSE:
            arrays[name] = Stored(tuple(node.attrs["shape"]), node["data"].dtype, load)
        elif encoding == "categorical" or encoding.startswith("nullable-"):
            arrays[name] = Stored.of(_load(node))
        elif isinstance(node, h5py.Dataset) and node.shape:
            if h5py.check_string_dtype(node.dtype):
                arrays[name] = Stored(node.shape, np.dtype(str), load)
            elif not node.dtype.hasobject:
                arrays[name] = Stored(node.shape, node.dtype, load)

    with h5py.File(path, "r") as file:
        is_anndata = "obs" in file and "var" in file
        file.visititems(visit)
    return Arrays(path, arrays)


def _load_from(path: Path, name: str) -> Array:
    with require("h5py", "io").File(path, "r") as file:
        return _load(file[name])


def _load(node: Any) -> Array:
    encoding = str(node.attrs.get("encoding-type", ""))
    if encoding in _SPARSE:
        from scipy import sparse

        parts = tuple(node[part][:] for part in ("data", "indices", "indptr"))
        matrix = getattr(sparse, encoding)(parts, shape=tuple(node.attrs["shape"]))
        matrix.check_format()  # SciPy trusts the indices otherwise.
        return dense(matrix)
    if encoding == "categorical":  # The code of a missing value is -1.
        return np.append(_load(node["categories"]).astype(str), "")[node["codes"][:]]
    if encoding.startswith("nullable-"):
        return np.where(node["mask"][:], "", _load(node["values"]).astype(str))
    if node.dtype.kind in "OS":
        return node.asstr("utf-8")[:].astype(str)
    is_raw = node.dtype.kind in "fiu" and node.id.get_storage_size() == node.nbytes
    if is_raw and (offset := node.id.get_offset()) is not None:
        return np.memmap(node.file.filename, node.dtype, "r", offset, node.shape)
    return node[:]
