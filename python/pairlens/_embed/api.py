"""`pairlens.embed`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np

from .._base.arguments import check_progress, check_threads, whole_number
from .._base.atomic import FilePath
from .._base.types import Progress, Singles
from .._io import listing
from .folder import OutputFolder
from .items import items_of_texts, read_items
from .models import FINAL, configured
from .run import Settings, embed_with, follow_rows


def embed(
    texts_or_folder: Iterable[str] | FilePath,
    models: Iterable[FilePath] | FilePath,
    *,
    layers: Iterable[int] | Literal["all"] = (),
    prompt: str | Mapping[str, str] | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    batch_size: int = 32,
    device: str = "cpu",
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Singles]:
    """Embed texts or images with pretrained models. Needs the ``embed`` extra.

    Parameters
    ----------
    texts_or_folder : sequence of str, or path
        The texts; or a folder of images, taken in the order of their paths; or a table of texts.
    models : str, path, or a sequence of them
        Hugging Face model names, or local folders.
    layers : sequence of int, or "all"
        Inner layers to return too. Layer 0 is the input to the first block.
    prompt : str, or mapping of model to str, optional
        Put before each text. A model that is given none uses its own default; "" turns that off.
    out : path, optional
        Also keep the rows in this folder, as ``pairlens embed`` does. A later call resumes there,
        and embeds only what is new. `read` gives the folder's ids and labels.
    overwrite : bool
        Let `out` lose the rows and labels that these inputs lack.
    batch_size : int
    device : str
        Any PyTorch device, such as "cuda".
    threads : int, optional
    progress : callable, optional
        Called with (work done, work in all), last with the two equal.

    Returns
    -------
    dict of str to (n, width) float32 ndarray
        Under each model's name as it was given, and "NAME-layer2" for a layer: what `rank`,
        `suggest` and `predict` take. Equal inputs have equal rows.
    """
    names = _check_models(models)
    prompts = _check_prompts(prompt, names)
    settings = Settings(
        _check_layers(layers), None, whole_number(batch_size, "batch_size", 2**31), device
    )
    threads, report = check_threads(threads), check_progress(progress)
    if not isinstance(texts_or_folder, str | os.PathLike):
        items = items_of_texts(texts_or_folder)
    else:
        try:
            items = read_items(os.fspath(texts_or_folder), None)
        except FileNotFoundError as error:
            raise FileNotFoundError(
                f"there is no file or folder {error.filename!r:.80}; give texts in a list"
            ) from None
    if items.image_folder is not None and any(prompts.values()):
        raise ValueError(f"prompt is for texts, and {items.image_folder} is a folder of images")

    n, encoders = len(items.inputs), {}

    def advance(finished: int, done: int, total: int) -> None:
        if done < total:
            report(finished * n + n * done // total, len(names) * n)

    with TemporaryDirectory() if out is None else nullcontext(out) as place:
        folder = OutputFolder(Path(place), items, overwrite=overwrite)
        with configured(threads, device):
            follow_rows(folder, names, settings, lambda _: nullcontext(lambda *_: advance(0, 0, 1)))
            for number, name in enumerate(names):
                own = replace(settings, prompt=prompts.get(name))
                try:
                    files = embed_with(name, folder, own, partial(advance, number))
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from error
                for output, path in files.items():
                    encoders[name if output == FINAL else f"{name}-layer{output}"] = np.load(path)
    report(len(names) * n, len(names) * n)
    return encoders


def _check_models(models: Any) -> list[str]:
    is_several = isinstance(models, Iterable) and not isinstance(models, str | Mapping)
    given = list(models) if is_several else [models]
    if not all(isinstance(model, str | os.PathLike) for model in given):
        raise TypeError(f"models must be names or paths, not {models!r:.60}")
    if not given:
        raise ValueError("models is empty; name at least one")
    return list(dict.fromkeys(map(os.fspath, given)))


def _check_prompts(prompt: Any, names: list[str]) -> dict[str, str | None]:
    given = prompt if isinstance(prompt, Mapping) else dict.fromkeys(names, prompt)
    prompts = {str(name): text for name, text in given.items()}
    if not all(text is None or isinstance(text, str) for text in prompts.values()):
        raise TypeError(f"prompt must be text, or map each model to its text, not {prompt!r:.60}")
    if unknown := prompts.keys() - set(names):
        raise ValueError(
            f"prompt names {listing(sorted(unknown))}; the models are {listing(names)}"
        )
    return prompts


def _check_layers(layers: Any) -> tuple[int, ...] | Literal["all"]:
    if isinstance(layers, str) and layers == "all":
        return "all"
    given = layers if isinstance(layers, Iterable) else () if layers is None else [layers]
    return tuple(sorted({whole_number(layer, "each of layers", 2**31, 0) for layer in given}))
