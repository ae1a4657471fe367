"""The first step: a format gives named columns. It knows nothing of what they are for."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from ..errors import NoRows, blaming
from . import arrays, hdf5
from .json_records import read_json
from .layout import find_layout
from .table import IsName, Table, open_text

_BINARY: dict[str, Callable[[Path], Table]] = {
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".safetensors": arrays.read_safetensors,
    **dict.fromkeys((".pt", ".pth"), arrays.read_torch),
    **dict.fromkeys((".h5", ".hdf5", ".h5ad"), hdf5.read_hdf5),
    **dict.fromkeys((".fvecs", ".ivecs", ".bvecs"), arrays.read_vecs),
}
ARROW = (".parquet", ".pq", ".arrow", ".feather")
_SVMLIGHT = (".svm", ".svmlight", ".libsvm")
_DELIMITED = (".csv", ".tsv", ".txt", ".vec", ".emb")
_JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*_BINARY, *ARROW, *_DELIMITED, *_SVMLIGHT, *_JSON)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_table(path: Path, is_name: IsName) -> Table:
    """The readers that use pyarrow are imported late: it costs 0.1 s and 30 MB."""
    with blaming(path):
        suffix = suffix_of(path)
        if suffix in (".pkl", ".pickle", ".joblib"):
            raise ValueError("loading a pickle could run code. Save the rows with np.save(file, X)")
        if suffix in (".xlsx", ".xls", ".ods"):
            raise ValueError("save the sheet as CSV UTF-8")
        if suffix not in SUFFIXES:
            raise ValueError(f"unknown format; a file's name must end in {' '.join(SUFFIXES)}")
        if not path.is_file():
            raise ValueError("not a regular file; save its content first")
        if not path.stat().st_size:
            raise NoRows(f"{path}: it is empty")
        if suffix in _SVMLIGHT or (suffix == ".txt" and _is_svmlight(path)):
            return arrays.read_svmlight(path)
        if suffix in _DELIMITED:
            from .delimited import Delimited

            layout = find_layout(path, suffix, is_name)
            return Delimited(path, layout, None if layout.has_words else is_name)
        if suffix in _JSON:
            return read_json(path, suffix, is_name)
        if path.suffix.lower() == ".gz":
            raise ValueError("unpack it with gunzip first")
        if suffix in ARROW:
            from .arrow import ArrowTable

            return ArrowTable(path)
        return _BINARY[suffix](path)


def _is_svmlight(path: Path) -> bool:
    with open_text(path) as file:
        lines = list(islice((line for line in map(str.strip, file) if line[:1] not in "#"), 20))
    return ":" in "".join(lines) and all(map(arrays.SVMLIGHT_LINE.fullmatch, lines))
