"""Models over the rows that a folder lacks, a chunk at a time: an interruption loses one chunk."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from .._base.caller import warn_caller
from .._base.types import Progress, Singles
from .._io import listing
from .folder import OutputFolder
from .image_model import ImageModel
from .items import Items
from .known import KnownRows, read_chunks, write_chunk
from .models import FINAL, Model, NotUnderstood, local_revision
from .recipes import Recipe
from .text_model import TextModel

_CHUNK_ROWS = 512


@dataclass(frozen=True)
class Settings:
    layers: tuple[int, ...] | Literal["all"] = ()
    prompt: str | None = None  # None leaves it to the model.
    batch_size: int = 32
    device: str = "cpu"


def embed_with(
    name: str, folder: OutputFolder, settings: Settings, progress: Progress
) -> dict[str, Path]:
    """The files of the model's output and of the layers asked for, written unless they exist."""
    items, address = folder.items, _address(name)
    outputs = [FINAL, *map(str, () if settings.layers == "all" else settings.layers)]
    # The folder's own commit, since the hub's moves with every edit to a model's card.
    earlier = [old for old in folder.encoders.values() if old.model == address and old.pooling]
    revision = local_revision(name) or next((old.revision for old in earlier), None)
    prompt = folder.default_prompts.get(address) if settings.prompt is None else settings.prompt
    for old in earlier if settings.layers != "all" else ():
        is_asked = (old.revision, old.prompt or "") == (revision, prompt)
        if is_asked and len(found := _files(folder, old, outputs)) == len(outputs):
            return found

    model, recipe = _loaded(name, revision, items, settings)
    if settings.prompt is None:
        folder.default_prompts[address] = model.prompt or ""
    if settings.layers:
        offered = list(model.embed(items.inputs[:1]))
        model.truncated = 0
        if absent := [output for output in outputs if output not in offered]:
            has = f"its layers are 0 to {len(offered) - 2}" if len(offered) > 1 else "it has none"
            warn_caller(f"{name} has no layer {', '.join(absent)}; {has}")
        outputs = [output for output in offered if output in outputs or settings.layers == "all"]
    recipes = [recipe.of_output(output) for output in outputs]
    if known := {new: KnownRows(new.output) for new in recipes if not folder.find(new)}:
        _complete(known, model, folder, settings.batch_size, progress)
        for new, rows in known.items():
            folder.add(new, rows)
        folder.clear(folder.scratch(list(known)))
    return _files(folder, recipe, outputs)


def follow_rows(
    folder: OutputFolder,
    names: Iterable[str],
    settings: Settings,
    progress_of: Callable[[str], AbstractContextManager[Progress]],
) -> None:
    """Give the folder the items' rows, ids and labels. Only new rows are embedded."""
    if not folder.old_keys:
        folder.write_columns()
        return
    encoders = {file: KnownRows(recipe.output) for file, recipe in folder.encoders.items()}
    runs: dict[Recipe, dict[Recipe, KnownRows]] = defaultdict(dict)
    has_new_rows = not set(folder.old_keys).issuperset(folder.items.keys)
    for file, recipe in folder.encoders.items():
        encoders[file].add(folder.path / file, folder.old_keys)
        if has_new_rows and not recipe.pooling:
            raise folder.other_rows(f"{file} is from an earlier pairlens, so it cannot grow")
        if has_new_rows:
            runs[recipe.of_output(FINAL)][recipe] = encoders[file]
    if unnamed := {recipe.model for recipe in runs} - set(map(_address, names)):
        raise folder.other_rows(f"to add the new ones, also name {listing(sorted(unnamed))}")

    for recipe, known in runs.items():
        layers = tuple(old.layer for old in known if old.layer is not None)
        as_before = replace(settings, layers=layers, prompt=recipe.prompt or "")
        try:
            model, now = _loaded(recipe.model, recipe.revision, folder.items, as_before)
        except ValueError as error:
            raise ValueError(f"{recipe.model}: {error}") from error
        if now != recipe:
            raise folder.other_rows(f"{recipe.model} has changed since, so give a new folder")
        with progress_of(recipe.model) as progress:
            _complete(known, model, folder, settings.batch_size, progress)
    folder.replace_rows(encoders)
    for known in runs.values():
        folder.clear(folder.scratch(list(known)))


def load_model(name: str, revision: str | None, items: Items, settings: Settings) -> Model:
    with_layers, device = bool(settings.layers), settings.device
    try:
        if items.image_folder is None:
            return TextModel(name, revision, device, settings.prompt, with_layers=with_layers)
        return ImageModel(
            name, revision, device, items.image_folder, items.scale, with_layers=with_layers
        )
    except (ImportError, NotUnderstood):
        raise
    except Exception as error:  # The hub, the tokenizers and torch each have their own.
        kind = "a text" if items.image_folder is None else "an image"
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"cannot load it as {kind} model; is the name right? {cause:.300}"
        ) from error


def _address(name: str) -> str:
    return os.path.abspath(name) if os.path.isdir(name) else name


def _loaded(
    name: str, revision: str | None, items: Items, settings: Settings
) -> tuple[Model, Recipe]:
    saved = local_revision(name)
    model = load_model(name, None if saved else revision, items, settings)
    return model, Recipe(_address(name), saved or model.revision, model.pooling, model.prompt)


def _files(folder: OutputFolder, recipe: Recipe, outputs: list[str]) -> dict[str, Path]:
    return {output: path for output in outputs if (path := folder.find(recipe.of_output(output)))}


def _complete(
    known: dict[Recipe, KnownRows],
    model: Model,
    folder: OutputFolder,
    batch_size: int,
    progress: Progress,
) -> None:
    """Embed, once each, the inputs that neither `known` nor an interrupted run has."""
    items, scratch, first = folder.items, folder.scratch(list(known)), next(iter(known))
    for chunk in read_chunks(scratch):
        for rows in known.values():
            rows.add(*chunk)
    rests = model.rests(items.inputs)  # They depend on the other texts, so they are made anew.
    for rows in known.values():
        rows.forget(
            key for key, text in zip(items.keys, items.inputs, strict=True) if text in rests
        )
    first_rows: dict[str, int] = {}
    for row, key in enumerate(items.keys):
        first_rows.setdefault(key, row)
    todo = [row for key, row in first_rows.items() if key not in known[first]]
    for start in range(0, len(todo), _CHUNK_ROWS):
        # Texts of like length share a batch, and so need little padding.
        wanted = sorted(todo[start : start + _CHUNK_ROWS], key=lambda row: -len(items.inputs[row]))
        batches = []
        for done in range(0, len(wanted), batch_size):
            progress(start + done, len(todo))
            batches.append(model.embed([items.inputs[r] for r in wanted[done : done + batch_size]]))
        items.require_unchanged(wanted)
        outputs = {recipe.output: _joined(batches, recipe.output, wanted) for recipe in known}
        for place, row in enumerate(wanted):
            if pieces := rests.get(items.inputs[row]):
                _add_rest(
                    {name: rows[place] for name, rows in outputs.items()}, model, pieces, batch_size
                )
        keys = [items.keys[row] for row in wanted]
        path = write_chunk(scratch, keys, outputs)
        for rows in known.values():
            rows.add(path, keys)
    progress(len(todo), len(todo))
    if model.truncated:
        warn_caller(f"{first.model} read only the start of {model.truncated:,} long texts")


def _add_rest(start: dict[str, Singles], model: Model, pieces: list[str], batch_size: int) -> None:
    """Turn the rows of a text's start halfway to the mean of its other pieces, in place."""
    n_cut = model.truncated
    batches = [model.embed(pieces[k : k + batch_size]) for k in range(0, len(pieces), batch_size)]
    model.truncated = n_cut - 1
    for output, row in start.items():
        both = row + np.concatenate([batch[output] for batch in batches]).mean(0)
        row[:] = both * np.linalg.norm(row) / np.linalg.norm(both)


def _joined(batches: list[dict[str, Singles]], output: str, rows: list[int]) -> Singles:
    joined = np.concatenate([batch[output] for batch in batches])
    if (bad := np.flatnonzero(~np.isfinite(joined).all(1))).size:
        raise ValueError(f"its embedding of row {min(rows[place] for place in bad)} is not finite")
    return joined
