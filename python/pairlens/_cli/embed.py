"""`pairlens embed`."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from .._base.text import plain
from . import options, output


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
    # An option takes one value, so those after `--model A` arrive as arguments.
    more_models: Annotated[list[str] | None, Argument(hidden=True, metavar="MODEL")] = None,
    labels: options.Labels = None,
    id_column: options.IdColumn = None,
    unlabeled: options.Unlabeled = None,
    layers: Annotated[
        str | None,
        Option("--layers", metavar="N,N|all", help="Also save inner layers; 0 is the input layer."),
    ] = None,
    prompt: Annotated[
        str | None,
        Option("--prompt", metavar="TEXT", help="Put before each text, such as 'query: ' for E5."),
    ] = None,
    batch_size: Annotated[
        int, Option("--batch-size", min=1, metavar="N", help="Rows a model takes at once.")
    ] = 32,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """Embed texts or images with pretrained models, into a folder that rank reads."""
    from .._embed import OutputFolder, Settings, configure, embed_with, read_items

    settings = Settings(_parse_layers(layers), prompt, batch_size, device)
    rows = read_items(items, labels or (), id_column, unlabeled)
    if prompt and rows.image_folder is not None:
        raise ValueError(f"--prompt is for texts, and {items} is a folder of images")
    folder = OutputFolder(out, rows)
    configure(threads, device)
    folder.write_columns()

    names = list(dict.fromkeys([*models, *(more_models or ())]))
    failures = 0
    for name in names:
        try:
            with output.progress_bar(name) as progress:
                written = embed_with(name, rows, folder, settings, progress)
        except KeyboardInterrupt:
            output.print_note("Stopped. Run the same command to go on from here.")
            raise
        except (ValueError, TypeError, AttributeError, RuntimeError, ImportError) as error:
            output.print_note(f"error: {name}: {error}")
            failures += 1
        else:
            for path in written:
                print(plain(path), flush=True)
    if failures < len(names):
        missing = "" if (out / "labels.npy").exists() else " --labels FILE"
        output.print_note(f"Next: pairlens rank {shlex.quote(str(out))}{missing}")
    if failures:
        raise typer.Exit(1)


def _parse_layers(text: str | None) -> tuple[int, ...] | Literal["all"]:
    if text is None:
        return ()
    if text.strip().lower() == "all":
        return "all"
    if not re.fullmatch(r"\s*\d+(\s*,\s*\d+)*\s*", text):
        raise ValueError(f"--layers must be numbers from 0, such as 2,4, or all; not {text!r}")
    return tuple(sorted(set(map(int, text.split(",")))))
