"""One model over all the rows, a chunk at a time, so that an interruption loses one chunk."""

import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from .._base.atomic import atomic_path
from .._io.source import Array
from .folder import OutputFolder, Recipe
from .items import Items, digest
from .models import FINAL, ImageModel, Model, TextModel

_CHUNK_ROWS = 512


@dataclass(frozen=True)
class Settings:
    layers: tuple[int, ...] | Literal["all"] = ()
    prompt: str | None = None
    batch_size: int = 32
    device: str = "cpu"


def embed_with(
    name: str,
    items: Items,
    folder: OutputFolder,
    settings: Settings,
    progress: Callable[[int, int], None],
) -> list[Path]:
    """Write the model's output and the layers asked for, unless they are there already."""
    identity = _identity(name)

    def recipe(key: str) -> Recipe:
        return {**identity, "prompt": settings.prompt, "layer": None if key == FINAL else int(key)}

    keys = [FINAL, *map(str, () if settings.layers == "all" else settings.layers)]
    if settings.layers != "all" and all(found := [folder.find(recipe(key)) for key in keys]):
        return list(filter(None, found))

    model = load_model(name, items, settings)
    widths = {key: rows.shape[1] for key, rows in model.embed(items.inputs[:1]).items()}
    model.truncated = 0
    if absent := [key for key in keys if key not in widths]:
        has = f"its layers are 0 to {len(widths) - 2}" if len(widths) > 1 else "it has none"
        warnings.warn(f"{name} has no layer {', '.join(absent)}; {has}", stacklevel=2)
    keys = [key for key in widths if key in keys or settings.layers == "all"]

    if missing := [key for key in keys if not folder.find(recipe(key))]:
        scratch = folder.path / ".unfinished" / digest([recipe(FINAL), missing])
        scratch.mkdir(parents=True, exist_ok=True)
        chunks = _write_chunks(model, items, folder, scratch, missing, settings, progress)
        for key in missing:
            folder.write(recipe(key), (len(items.inputs), widths[key]), _blocks(chunks, key))
        shutil.rmtree(scratch)
        with suppress(OSError):  # Another model may be unfinished.
            scratch.parent.rmdir()
    if model.truncated:
        warnings.warn(f"{name} read only the start of {model.truncated:,} long texts", stacklevel=2)
    return [path for key in keys if (path := folder.find(recipe(key)))]


def load_model(name: str, items: Items, settings: Settings) -> Model:
    with_layers = bool(settings.layers)
    try:
        if items.image_folder is None:
            return TextModel(name, settings.device, settings.prompt, with_layers=with_layers)
        return ImageModel(name, settings.device, items.image_folder, with_layers=with_layers)
    except ImportError:
        raise
    except Exception as error:  # The hub, the tokenizers and torch each have their own.
        kind = "a text" if items.image_folder is None else "an image"
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"cannot load it as {kind} model; is the name right? {cause:.300}"
        ) from error


def _identity(name: str) -> Recipe:
    """A model in a local folder is another model once it has been saved again."""
    if not os.path.isdir(name):
        return {"model": name}
    files = sorted(path for path in Path(name).rglob("*") if path.is_file())
    saved = digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    return {"model": os.path.abspath(name), "saved": saved}


def _write_chunks(
    model: Model,
    items: Items,
    folder: OutputFolder,
    scratch: Path,
    keys: list[str],
    settings: Settings,
    progress: Callable[[int, int], None],
) -> list[Path]:
    """Each chunk is named for its content, so one that exists is right."""
    total = len(items.inputs)
    chunks = []
    for start in range(0, total, _CHUNK_ROWS):
        inputs = items.inputs[start : start + _CHUNK_ROWS]
        chunks.append(scratch / f"{digest(folder.stamps[start : start + _CHUNK_ROWS])}.npz")
        if chunks[-1].exists():
            continue
        # Texts of like length share a batch, and so need little padding.
        order = np.argsort([-len(text) for text in inputs], kind="stable")
        batches = []
        for first in range(0, len(inputs), settings.batch_size):
            progress(start + first, total)
            rows = order[first : first + settings.batch_size]
            batches.append(model.embed([inputs[row] for row in rows]))
        restore = np.argsort(order)
        arrays = {key: np.concatenate([batch[key] for batch in batches])[restore] for key in keys}
        for array in arrays.values():
            if (bad := np.flatnonzero(~np.isfinite(array).all(1))).size:
                raise ValueError(f"its embedding of row {start + bad[0]} is not finite")
        with atomic_path(chunks[-1]) as draft:
            np.savez(draft, **arrays)  # type: ignore[arg-type]
    progress(total, total)
    return chunks


def _blocks(chunks: list[Path], key: str) -> Iterator[Array]:
    for chunk in chunks:
        with np.load(chunk) as arrays:
            yield arrays[key]
