"""The folder that `embed` writes: a .npy file for each encoder, ids, labels and a manifest."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from .._base.atomic import atomic_path, check_output
from .._io.formats import MANIFEST, is_reserved
from .._io.source import Array, blaming
from .items import Items, digest

FORMAT_VERSION = 1

Recipe = dict[str, Any]  # All that decides an encoder's numbers, other than the rows.


class OutputFolder:
    """Adds files to a folder of its own, and never replaces an encoder or a stranger's file."""

    def __init__(self, path: Path, items: Items):
        self.path = path
        self.stamps = items.stamps()
        self._files: dict[str, Recipe] = {}
        self._rows = digest(self.stamps)
        if (path / MANIFEST).exists():
            self._resume()
        elif path.exists() and (not path.is_dir() or any(path.glob("[!.]*"))):
            raise ValueError(f"cannot write to {path}: it is in use; give a new or empty folder")
        self._columns = {"ids.npy": items.ids, "labels.npy": items.labels}
        for name, column in self._columns.items():
            if column is not None and (path / name).exists():
                check_output(path / name, items.files)
                if name not in self._files:
                    raise ValueError(f"cannot write {path / name}: pairlens did not make that file")

    def _resume(self) -> None:
        with blaming(self.path / MANIFEST):
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise ValueError("a newer pairlens wrote it; upgrade pairlens")
            self._files = manifest["files"]
            if manifest["rows"] == self._rows:
                return
        if any(recipe and (self.path / name).exists() for name, recipe in self._files.items()):
            raise ValueError(f"{self.path} holds embeddings of other rows; give a new folder")
        for name in self._files.keys() & {"ids.npy", "labels.npy"}:
            (self.path / name).unlink(missing_ok=True)
        self._files = {}

    def write_columns(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self._write_manifest()
        for name, column in self._columns.items():
            if column is not None:
                if column.dtype.hasobject:  # Text loads without pickle, and "" is no label.
                    column = np.array(["" if value is None else str(value) for value in column])
                self._claim(name, {})
                with atomic_path(self.path / name) as draft:
                    np.save(draft, column)

    def find(self, recipe: Recipe) -> Path | None:
        """The finished file of an encoder."""
        paths = (self.path / name for name, known in self._files.items() if known == recipe)
        return next((path for path in paths if path.exists()), None)

    def write(self, recipe: Recipe, shape: tuple[int, int], blocks: Iterable[Array]) -> Path:
        name = next(name for name in _file_names(recipe) if not (self.path / name).exists())
        self._claim(name, recipe)
        with atomic_path(self.path / name) as draft, draft.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for block in blocks:
                file.write(block.astype("<f4").tobytes())
        return self.path / name

    def _claim(self, name: str, recipe: Recipe) -> None:
        """Before the file is written, so that no interruption leaves it unaccounted for."""
        self._files[name] = recipe
        self._write_manifest()

    def _write_manifest(self) -> None:
        manifest = {"format_version": FORMAT_VERSION, "rows": self._rows, "files": self._files}
        with atomic_path(self.path / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _file_names(recipe: Recipe) -> Iterator[str]:
    stem = re.sub(r"[^\w.-]+", "-", Path(recipe["model"]).name).strip(".-_") or "model"
    if is_reserved(stem):
        stem += "-model"  # A reader of the folder would take it for the labels or ids.
    layer = "" if recipe["layer"] is None else f"-layer{recipe['layer']}"
    yield f"{stem}{layer}.npy"
    yield from (f"{stem}-{number}{layer}.npy" for number in count(2))
