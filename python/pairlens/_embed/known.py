"""Embeddings that are on disk already, found by the content of their inputs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np

from .._base.atomic import atomic_path
from .._base.types import Singles
from .._io import blaming

_BLOCK_ROWS = 4096


class KnownRows:
    """One output's rows, in a finished encoder and in the chunks of an unfinished run."""

    def __init__(self, output: str) -> None:
        self._output = output
        self._files: list[Path] = []
        self._places: dict[str, tuple[int, int]] = {}  # by key: the file, and the row in it

    def add(self, path: Path, keys: Sequence[str]) -> None:
        self._files.append(path)
        if len(rows := self._mapped(len(self._files) - 1)) != len(keys):
            raise ValueError(f"{path} has {len(rows):,} rows, and was written with {len(keys):,}")
        for row, key in enumerate(keys):
            self._places.setdefault(key, (len(self._files) - 1, row))

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._places.pop(key, None)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    @property
    def width(self) -> int:
        return self._mapped(0).shape[1]

    def blocks(self, keys: Sequence[str]) -> Iterator[Singles]:
        for start in range(0, len(keys), _BLOCK_ROWS):
            files, rows = np.transpose([self._places[k] for k in keys[start : start + _BLOCK_ROWS]])
            block = np.empty((len(rows), self.width), "<f4")
            for file in np.unique(files):
                block[files == file] = self._mapped(file)[rows[files == file]]
            yield block

    def _mapped(self, file: int) -> Singles:
        with blaming(self._files[file]):
            stored = np.load(self._files[file], mmap_mode="r")
        return stored[self._output] if stored.dtype.names else stored


def write_chunk(folder: Path, keys: Sequence[str], outputs: Mapping[str, Singles]) -> Path:
    """A record for each input: its key, and each of the model's outputs."""
    fields = [(name, "<f4", rows.shape[1:]) for name, rows in outputs.items()]
    records = np.empty(len(keys), [("key", f"S{len(keys[0])}"), *fields])
    for name, values in {"key": keys, **outputs}.items():
        records[name] = values
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(path := folder / f"{uuid4().hex}.npy") as draft:
        np.save(draft, records)
    return path


def read_chunks(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    for path in sorted(folder.glob("[!.]*.npy")):
        with blaming(path):
            keys = np.load(path, mmap_mode="r")["key"].astype(str).tolist()
        yield path, keys
