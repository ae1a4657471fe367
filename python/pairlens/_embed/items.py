"""What to embed: the texts of a table or the images of a folder, with their ids and labels."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .._base.caller import warn_caller
from .._base.watch import InputChanged
from .._io import Options, listing, read_about, read_texts
from .images import Scale, folder_columns, list_images, shared_scale

DIGEST_LENGTH = 32
CONTENT_LENGTH = 24  # Of a key. In a deep image's, the rest is a digest of the scale.


@dataclass(frozen=True)
class Items:
    inputs: list[str]  # Texts, or the paths of images under `image_folder`.
    image_folder: Path | None
    ids: NDArray[Any] | None
    labels: NDArray[Any] | None
    scale: Scale = (0, 255)
    are_deep: Sequence[bool] = ()

    @cached_property
    def keys(self) -> list[str]:
        """For each row, a digest of its content."""
        if self.image_folder is None:
            return list(map(digest, self.inputs))
        return [
            (stamp[:CONTENT_LENGTH] + digest(self.scale) if is_deep else stamp)[:DIGEST_LENGTH]
            for stamp, is_deep in zip(self._stamps, self.are_deep, strict=True)
        ]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all rows, in their order. Stored folders fix its form."""
        if self.image_folder is None:
            return digest(self.inputs)
        return digest(list(map(digest, zip(self.inputs, self._stamps, strict=True))))

    @cached_property
    def _stamps(self) -> list[str]:
        return [file_stamp(Path(self.image_folder or "", name)) for name in self.inputs]

    def require_unchanged(self, rows: Iterable[int]) -> None:
        """Or a row would be kept under the key of an image that it is not from."""
        for row in rows if self.image_folder else ():
            path = Path(self.image_folder or "", self.inputs[row])
            if file_stamp(path) != self._stamps[row]:
                raise InputChanged(path)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:DIGEST_LENGTH]


def file_stamp(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


def items_of_texts(texts: Any) -> Items:
    is_table = getattr(texts, "ndim", 1) != 1
    if is_table or isinstance(texts, Mapping | Set) or not isinstance(texts, Iterable):
        raise TypeError(
            f"texts_or_folder must be a sequence of texts or a path, not a {type(texts).__name__}"
            + "; pass one column" * is_table
        )
    inputs = []
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"texts_or_folder must hold texts, but row {row} is {text!r:.60}")
        inputs.append(_tidied(text))
    if not inputs:
        raise ValueError("texts_or_folder is empty")
    return Items(inputs, None, None, None)


def _tidied(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def read_items(address: str, options: Options | None) -> Items:
    """Without `options`, which are the ways to say it, labels that are unclear are left out."""
    folder = Path(address).expanduser()
    if not (images := list_images(folder) if folder.is_dir() else []):
        data = read_texts(address, options or Options())
        texts = list(map(_tidied, () if data.texts is None else data.texts))
        if n_empty := texts.count(""):
            warn_caller(f"{address}: {n_empty:,} texts are empty, first in row {texts.index('')}")
        return Items(texts, None, data.ids, data.labels)
    paths, levels = [image.as_posix() for image in images], folder_columns(images)
    if len(levels) > 1 and options and not options.labels:
        choices = (f"--labels {k} for {listing(sorted({*v} - {''}), 4)}" for k, v in levels.items())
        raise ValueError(
            f"{folder}: several levels may name the classes; give {', or '.join(choices)}"
        )
    if len(levels) == 1 and len({*levels["folder1"]} - {""}) > 1:
        levels["label"] = levels["folder1"]
    columns = {"id": paths, **levels}
    rows = [{name: cells[row] for name, cells in columns.items()} for row in range(len(paths))]
    data = read_about(folder, len(rows), rows, options or Options())
    return Items(paths, folder, data.ids, data.labels, *shared_scale(folder, images))
