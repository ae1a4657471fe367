"""`pairlens embed`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from .._base.text import plain
from . import inputs, options, output


def embed(
    items: Annotated[
        str,
        Argument(
            metavar="TABLE_OR_IMAGE_FOLDER",
            help="A table of texts (TABLE:COLUMN picks the column), or a folder of images.",
        ),
    ],
    models: Annotated[
        list[str],
        Option("--model", metavar="NAME...", help="Hugging Face model names, or local folders."),
    ],
    out: Annotated[
        Path, Option("--out", metavar="FOLDER", help="A new folder, or one to resume or add to.")
    ],
    labelled: options.Labelled,
    # An option takes one value, so those after `--model A` arrive as arguments.
    more_models: Annotated[list[str] | None, Argument(hidden=True, metavar="MODEL")] = None,
    layers: Annotated[
        str | None,
        Option("--layers", metavar="N,N|all", help="Also save inner layers; 0 is the input layer."),
    ] = None,
    prompts: Annotated[
        list[str] | None,
        Option(
            "--prompt",
            metavar="[MODEL=]TEXT",
            help="Put before each text, such as 'query: ' for E5. Repeat it with MODEL= for each.",
        ),
    ] = None,
    batch_size: Annotated[
        int, Option("--batch-size", min=1, metavar="N", help="Rows a model takes at once.")
    ] = 32,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    overwrite: Annotated[
        bool,
        Option("--overwrite", help="Let the folder lose rows and labels that the input lacks."),
    ] = False,
) -> None:
    """Embed texts or images with pretrained models, into a folder that rank reads."""
    from .._embed import OutputFolder, Settings, configured, embed_with, follow_rows, read_items

    names = list(dict.fromkeys([*models, *(more_models or ())]))
    settings = Settings(_parse_layers(layers), None, batch_size, device)
    prompt_of = _parse_prompts(prompts or [], names)
    rows = read_items(items, inputs.options_of(labelled))
    if any(prompt_of.values()) and rows.image_folder is not None:
        raise ValueError(f"--prompt is for texts, and {items} is a folder of images")
    folder = OutputFolder(out, rows, overwrite=overwrite)

    failures = 0
    with configured(threads, device), _resumable():
        follow_rows(folder, names, settings, output.progress_bar)
        for name in names:
            try:
                with output.progress_bar(name) as progress:
                    own = replace(settings, prompt=prompt_of.get(name))
                    written = embed_with(name, folder, own, progress)
            except (ValueError, TypeError, AttributeError, RuntimeError, ImportError) as error:
                output.print_note(f"error: {name}: {error}")
                failures += 1
            else:
                for path in written.values():
                    print(plain(path), flush=True)
    if failures < len(names):
        missing = "" if (out / "labels.npy").exists() else " --labels FILE"
        output.print_note(f"Next: pairlens rank {shlex.quote(str(out))}{missing}")
    if failures:
        raise typer.Exit(1)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        output.print_note("Stopped. Run the same command to go on from here.")
        raise


def _parse_prompts(prompts: list[str], names: list[str]) -> dict[str, str]:
    """MODEL=TEXT is for one model, by its name or the end of it; other text is for the rest."""
    own, shared = {}, []
    for prompt in prompts:
        before, equals, text = prompt.partition("=")
        meant = [name for name in names if Path(name) == Path(before)] or [
            name for name in names if Path(name).name == before
        ]
        if equals and meant:
            own.update(dict.fromkeys(meant, text))
            continue
        if equals and re.fullmatch(r"[\w./-]+", before):
            raise ValueError(
                f"--prompt: no model is named {before}; to keep the =, put MODEL= first"
            )
        shared.append(prompt)
    if len(set(shared)) > 1:
        raise ValueError("several --prompt are for all models; for one, write MODEL=TEXT")
    return (dict.fromkeys(names, shared[-1]) if shared else {}) | own


def _parse_layers(text: str | None) -> tuple[int, ...] | Literal["all"]:
    if text is None:
        return ()
    if text.strip().lower() == "all":
        return "all"
    if not re.fullmatch(r"\s*\d+(\s*,\s*\d+)*\s*", text):
        raise ValueError(f"--layers must be numbers from 0, such as 2,4, or all; not {text!r}")
    return tuple(sorted(set(map(int, text.split(",")))))
