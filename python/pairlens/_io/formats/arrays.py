"""Files of arrays: NumPy, safetensors, torch, svmlight and fvecs."""

import io
import json
import pickle
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from ..._base.extras import require, unpickles_safely
from ..._base.limits import require_memory
from ..._base.matrix import from_tensor
from ..._base.watch import mapped_from
from .cells import Array, Kind
from .table import SAMPLE_ROWS, Column, Table, describe, open_text

SVMLIGHT_LINE = re.compile(r"([-+\d.e]+( +qid:\d+)?(\s+\d+:[-+\d.e]+)*)?\s*(#.*)?", re.IGNORECASE)
_PICKLED = (
    "holds Python objects, and loading those could run code. Save embeddings with "
    "np.save(file, np.stack(rows)), and labels with np.save(file, np.asarray(labels, dtype=str))"
)


class Stored(NamedTuple):
    """An array that has not been read yet."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], Array]

    @classmethod
    def of(cls, array: Array) -> "Stored":
        return cls(array.shape, array.dtype, lambda: array)


class Arrays(Table):
    def __init__(self, path: Path, arrays: Mapping[str, Stored], *, is_flat: bool = False):
        self.path, self.is_flat = path, is_flat
        self._arrays = {name: stored for name, stored in arrays.items() if stored.shape}
        self.columns = {name: self._describe(name) for name in self._arrays}

    def _describe(self, name: str) -> Column:
        shape, dtype, _ = self._arrays[name]
        if dtype.hasobject or dtype.kind == "c" or dtype.names:
            return Column(Kind.OTHER)
        if len(shape) > 1:
            return Column(Kind.OTHER if dtype.kind in "SU" else Kind.VECTOR, width=prod(shape[1:]))
        column = describe(_decoded(self._arrays[name].load()[:SAMPLE_ROWS]).tolist())
        return column._replace(kind=Kind.TEXT) if dtype.kind in "SU" else column

    def count_rows(self) -> int:
        return self._arrays[max(self.columns, key=lambda name: self.columns[name].width)].shape[0]

    def values(self, name: str) -> Array:
        if self._arrays[name].dtype.hasobject:
            raise ValueError(f"{name!r} {_PICKLED}")
        return _decoded(self._arrays[name].load())

    def matrix(self, names: list[str]) -> Array:
        columns = list(map(self.values, names))
        return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _decoded(array: Array) -> Array:
    """Bytes as text; and bfloat16 or float8, which NumPy lacks, as the same values in float32."""
    if array.dtype.kind == "S":
        return np.char.decode(array, "utf-8")
    return array.astype(np.float32) if array.dtype.type.__module__ == "ml_dtypes" else array


def dense(sparse: Any) -> Array:
    size = sparse.shape[0] * sparse.shape[1] * sparse.dtype.itemsize
    require_memory(size, "the dense form of this sparse matrix", "reduce its width first")
    return sparse.toarray()


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    npy = np.lib.format
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    return shape, dtype


def read_npy(path: Path) -> Table:
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
        missing = file.tell() + prod(shape) * dtype.itemsize - path.stat().st_size
    if dtype.hasobject:
        raise ValueError(f"this object array {_PICKLED}")
    if missing > 0:
        raise ValueError(f"cut short: {missing:,} bytes of its {shape} array are missing")
    load = partial(np.load, path, mmap_mode="r")  # A map holds its file open, and shards are many.
    if dtype.names:
        records = load()
        return Arrays(path, {name: Stored.of(records[name]) for name in dtype.names}, is_flat=True)
    return Arrays(path, {"array": Stored(shape, dtype, load)})


def read_npz(path: Path) -> Table:
    def load(name: str) -> Array:
        with np.load(path, allow_pickle=False) as archive:
            return archive[name]

    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as file:
                    arrays[member[:-4]] = Stored(*_npy_header(file), partial(load, member))
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        return Arrays(path, {"array": Stored.of(dense(load_npz(path)))})
    return Arrays(path, arrays)


def read_safetensors(path: Path) -> Table:
    # The library checks the file; it would copy each tensor, so they are mapped here.
    with require("safetensors", "io").safe_open(path, framework="numpy"):
        content = np.memmap(path, np.uint8, mode="r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())
    header.pop("__metadata__", None)
    arrays = {}
    for name, entry in header.items():
        first, last = entry["data_offsets"]
        tensor = content[start + first : start + last].view(_safetensors_dtype(entry["dtype"]))
        arrays[name] = Stored.of(tensor.reshape(entry["shape"]))
    return Arrays(path, arrays)


def _safetensors_dtype(code: str) -> Any:
    if code in ("BF16", "F8_E4M3", "F8_E5M2", "F8_E4M3FNUZ", "F8_E5M2FNUZ"):
        name = "float8_e4m3fn" if code == "F8_E4M3" else code.lower().replace("f", "float", 1)
        return getattr(require("ml_dtypes", "io"), name)
    if not re.fullmatch("BOOL|[FIU](8|16|32|64)", code):
        raise ValueError(f"it has a tensor of the type {code}; save it as float32")
    return np.bool_ if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}"


def read_torch(path: Path) -> Table:
    try:
        import torch
    except ModuleNotFoundError:
        raise ImportError("reading it needs PyTorch; run: pip install torch") from None
    if not unpickles_safely(torch):
        raise ValueError(
            f"on torch {torch.__version__}, a crafted file can run code; upgrade to torch 2.10 or "
            "later, or save the tensor as .npy or .safetensors"
        )
    try:
        saved = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError:
        raise ValueError(
            "it holds more than tensors, lists and dicts, and loading that could run code. "
            "Save it with torch.save(torch.as_tensor(embeddings), file)"
        ) from None

    def flatten(name: str, value: Any) -> Iterator[tuple[str, Stored]]:
        if isinstance(value, torch.Tensor):
            yield name or "array", Stored.of(mapped_from(path, from_tensor(value.to_dense())))
        elif isinstance(value, dict):
            for key, item in value.items():
                yield from flatten(f"{name}/{key}".lstrip("/"), item)
        elif isinstance(value, list | tuple) and value:
            shapes = {getattr(item, "shape", None) for item in value}
            if shapes == {None}:
                is_text = all(item is None or isinstance(item, str) for item in value)
                items = [item or "" for item in value] if is_text else value
                yield name or "array", Stored.of(np.array(items))
            elif isinstance(value, list) and len(shapes) == 1:
                yield from flatten(name, torch.stack(value))
            else:
                yield from flatten(name, dict(enumerate(value)))

    return Arrays(path, dict(flatten("", saved)))


def read_svmlight(path: Path) -> Table:
    from sklearn.datasets import load_svmlight_file

    with open_text(path) as file:
        lines = list(map(str.strip, file))
    try:
        content = io.BytesIO("\n".join(lines).encode())
        matrix, labels, queries = load_svmlight_file(content, query_id=True)
    except (ValueError, OverflowError) as error:  # The library does not say where.
        odd = (f"line {k}" for k, line in enumerate(lines, 1) if not SVMLIGHT_LINE.fullmatch(line))
        raise ValueError(f"{next(odd, 'a line')} is not 'label index:value' ({error})") from None
    arrays = {"features": dense(matrix), "label": labels, "qid": queries}
    return Arrays(path, {name: Stored.of(array) for name, array in arrays.items() if len(array)})


def read_vecs(path: Path) -> Table:
    """The TEXMEX formats, in which each row starts with its width."""
    value = np.dtype({"f": "<f4", "i": "<i4", "b": "u1"}[path.suffix[1].lower()])
    width = int(np.fromfile(path, "<i4", count=1)[0])
    if width < 1 or path.stat().st_size % (4 + width * value.itemsize):
        raise ValueError(f"its size is not a whole number of rows of width {width:,}")
    rows = np.memmap(path, [("width", "<i4"), ("values", value, (width,))], mode="r")
    if (odd := np.flatnonzero(rows["width"] != width)).size:
        raise ValueError(f"row {odd[0]} has width {rows['width'][odd[0]]}, and row 0 has {width}")
    return Arrays(path, {"array": Stored.of(rows["values"])})
