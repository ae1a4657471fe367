"""The folder that `embed` writes: a .npy file for each encoder, ids, labels and a manifest.

The manifest's `files` gives each encoder's recipe, and `rows` is a digest of all the inputs.
Format 2 adds `revision` and `pooling` to a recipe; `default_prompts`, the prompt that each model
took when given none; and `keys`, a digest of each row's content, end to end. A folder of
images is noted as `images`, by its path from here.
"""

import json
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from .._base.atomic import atomic_path, write_text
from .._base.caller import warn_caller
from .._io import MANIFEST, blaming, listing, role_of
from .items import CONTENT_LENGTH, DIGEST_LENGTH, Items, digest
from .known import KnownRows
from .recipes import Recipe

FORMAT_VERSION = 2

_COLUMNS = ("ids.npy", "labels.npy")
_SAME_ROW = 1e-4  # of its length: more than batches and threads change in float32


class OutputFolder:
    """Keeps a folder of its own. An encoder never changes recipe, and a stranger's file stays."""

    def __init__(self, path: Path, items: Items, *, overwrite: bool):
        self.path, self.items = path, items
        self.encoders: dict[str, Recipe] = {}  # The finished ones, by file name.
        self.default_prompts: dict[str, str] = {}
        self.old_keys: list[str] = []  # Of the encoders' rows, while those are not the items.
        self._unfinished, self._next = path / ".unfinished", path / ".unfinished" / "next"
        self._own_columns: set[str] = set()
        self._columns = dict(zip(_COLUMNS, (items.ids, items.labels), strict=True))
        self._finish_swap()
        if (path / MANIFEST).exists():
            self._resume(overwrite=overwrite)
        elif path.exists() and (not path.is_dir() or any(path.glob("[!.]*"))):
            raise ValueError(f"cannot write to {path}: it is in use; give a new or empty folder")
        for name, column in self._columns.items():
            if column is not None and (path / name).exists() and name not in self._own_columns:
                raise ValueError(f"cannot write {path / name}: pairlens did not make that file")

    def _resume(self, *, overwrite: bool) -> None:
        with blaming(self.path / MANIFEST):
            manifest = _read_manifest(self.path)
            present = {file.name for file in self.path.iterdir()} & manifest["files"].keys()
            for name, entry in manifest["files"].items():
                if entry and name in present:
                    self.encoders[name] = Recipe(*map(entry.get, Recipe._fields))
            self._own_columns = present.intersection(_COLUMNS)
            self.default_prompts = manifest.get("default_prompts", {})
            keys = re.findall(f".{{{DIGEST_LENGTH}}}", manifest.get("keys", ""))
            is_same = manifest["rows"] == self.items.fingerprint and keys in ([], self.items.keys)
        if not is_same and self.encoders:
            self.old_keys = keys
            if {key[:CONTENT_LENGTH] for key in keys}.isdisjoint(self._contents):
                raise self.other_rows("give a new folder")
            if foreign := {file.name for file in self.path.glob("[!.]*.npy")} - present:
                raise self.other_rows(f"pairlens did not make {listing(sorted(foreign))}; move it")
        if is_same or self.encoders:
            lost = self._carry_over(self.items.keys if is_same else keys, is_same=is_same)
            if lost and not overwrite:
                raise ValueError(
                    f"{self.path} would lose {lost}; give --overwrite, or a new folder"
                )
        else:  # Nothing was finished for the earlier rows.
            for name in self._own_columns:
                (self.path / name).unlink()
            self._own_columns = set()
        if manifest["format_version"] == 1:  # Its chunks may be of another recipe.
            shutil.rmtree(self._unfinished, ignore_errors=True)

    @cached_property
    def _contents(self) -> list[str]:
        return [key[:CONTENT_LENGTH] for key in self.items.keys]

    def _carry_over(self, old_keys: list[str], *, is_same: bool) -> str:
        """Where the items bring no labels, rows keep theirs. Returns what is lost all the same."""
        old, lost = [key[:CONTENT_LENGTH] for key in old_keys], []
        if n_rows := (Counter(old) - Counter(self._contents)).total():
            lost.append(f"{n_rows:,} of its {len(old):,} rows")
        for name in sorted(self._own_columns):
            if is_same and self._columns[name] is None:
                continue  # The file stays as it is.
            if name == "ids.npy" and (n_rows or self.items.image_folder):
                continue  # They go with their rows, and an image's is its path.
            stored = list(zip(old, np.load(self.path / name).astype(str).tolist(), strict=True))
            if name == "labels.npy" and self.items.labels is None:
                waiting: dict[str, list[str]] = defaultdict(list)
                for key, label in reversed(stored):  # Equal texts keep their labels in order.
                    waiting[key].append(label)
                self._columns[name] = np.array([(waiting[k] or [""]).pop() for k in self._contents])
            column = self._columns[name]
            now = Counter(
                zip(self._contents, map(str, () if column is None else column), strict=False)
            )
            if n_lost := (Counter(pair for pair in stored if pair[1]) - now).total():
                lost.append(f"{n_lost:,} of its {name.removesuffix('.npy')}")
        return " and ".join(lost)

    def other_rows(self, advice: str) -> ValueError:
        return ValueError(f"{self.path} holds embeddings of other rows; {advice}")

    def write_columns(self, place: Path | None = None) -> None:
        place = place or self.path
        place.mkdir(parents=True, exist_ok=True)
        columns = {name: column for name, column in self._columns.items() if column is not None}
        self._own_columns.update(columns)
        if place == self.path:
            self._write_manifest(place)
        for name, column in columns.items():
            if column.dtype.hasobject:  # Text loads without pickle, and "" is no label.
                column = np.array(["" if value is None else str(value) for value in column])
            with atomic_path(place / name) as draft:
                np.save(draft, column)

    def find(self, recipe: Recipe) -> Path | None:
        """The finished file of an encoder."""
        return next((self.path / n for n, known in self.encoders.items() if known == recipe), None)

    def scratch(self, recipes: list[Recipe]) -> Path:
        """Where a run keeps its chunks."""
        return self._unfinished / digest(recipes)

    def clear(self, scratch: Path) -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):  # Another model may be unfinished.
            self._unfinished.rmdir()

    def add(self, recipe: Recipe, rows: KnownRows) -> None:
        """Write an encoder, unless a file of format 1 turns out to hold the same rows."""
        unsure = [
            name
            for name, old in self.encoders.items()
            if not old.pooling and (old.model, old.layer) == (recipe.model, recipe.layer)
            if old.prompt in (None, recipe.prompt)
        ]
        same = next((name for name in unsure if self._holds(name, rows)), None)
        name = same or next(n for n in _file_names(recipe) if not (self.path / n).exists())
        self.encoders[name] = recipe
        try:
            self._write_manifest(self.path)  # First, so that no file is ever unaccounted for.
            if not same:
                self._write_rows(self.path / name, rows)
        except BaseException:
            if not same:
                del self.encoders[name]
            raise
        if unsure and not same:
            warn_caller(
                f"{self.path / unsure[0]} is from an earlier pairlens, and {name} now differs "
                "from it; both are kept, so delete the older unless you want it"
            )

    def replace_rows(self, encoders: Mapping[str, KnownRows]) -> None:
        """Put every file in the order of the items, all of them or none."""
        shutil.rmtree(self._next, ignore_errors=True)
        self._own_columns = set()
        self.write_columns(self._next)
        for name, rows in encoders.items():
            self._write_rows(self._next / name, rows)
        self._write_manifest(self._next)
        self._finish_swap()
        self.old_keys = []

    def _finish_swap(self) -> None:
        """All old files go before a new one comes, so that a kill never leaves a mix."""
        if not (self._next / MANIFEST).exists():
            return
        waiting = sorted(self._next.glob("[!.]*.npy"), key=lambda file: file.name not in _COLUMNS)
        old, new = (_read_manifest(place)["files"].keys() for place in (self.path, self._next))
        for name in {file.name for file in waiting} | (old - new) & set(_COLUMNS):
            (self.path / name).unlink(missing_ok=True)
        for file in [*waiting, self._next / MANIFEST]:
            file.replace(self.path / file.name)
        self.clear(self._next)

    def _holds(self, name: str, rows: KnownRows) -> bool:
        with blaming(self.path / name):
            old = np.load(self.path / name, mmap_mode="r")
        if old.shape != (len(self.items.keys), rows.width):
            return False
        for block in rows.blocks(self.items.keys):
            gaps, old = np.linalg.norm(block - old[: len(block)], axis=1), old[len(block) :]
            if not (gaps <= _SAME_ROW * np.linalg.norm(block, axis=1)).all():
                return False
        return True

    def _write_rows(self, path: Path, rows: KnownRows) -> None:
        shape = len(self.items.keys), rows.width
        with atomic_path(path) as draft, draft.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(block.tobytes() for block in rows.blocks(self.items.keys))

    def _write_manifest(self, place: Path) -> None:
        files: dict[str, Any] = {name: {} for name in sorted(self._own_columns)}
        manifest = {
            "format_version": FORMAT_VERSION,
            "files": files | {name: recipe._asdict() for name, recipe in self.encoders.items()},
            "default_prompts": self.default_prompts,
            "rows": self.items.fingerprint,
            "keys": "".join(self.items.keys),
        }
        if self.items.image_folder is not None:
            manifest["images"] = os.path.relpath(
                self.items.image_folder.resolve(), self.path.resolve()
            )
        write_text(place / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def images_of(encoder: Path) -> Path | None:
    """The folder of images from which an encoder's file, or a folder of them, was embedded."""
    folder = encoder if encoder.is_dir() else encoder.parent
    images = _read_manifest(folder).get("images") if (folder / MANIFEST).exists() else None
    return images and folder.resolve() / images


def _read_manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise ValueError("a newer pairlens wrote it; upgrade pairlens")
    return manifest


def _file_names(recipe: Recipe) -> Iterator[str]:
    stem = re.sub(r"[^\w.-]+", "-", Path(recipe.model).name).strip(".-_") or "model"
    if role_of(Path(f"{stem}.npy")):
        stem += "-model"  # A reader of the folder would take it for the labels or ids.
    layer = "" if recipe.layer is None else f"-layer{recipe.layer}"
    yield f"{stem}{layer}.npy"
    yield from (f"{stem}-{number}{layer}.npy" for number in count(2))
