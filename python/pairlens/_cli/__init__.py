"""The `pairlens` command. Its modules import NumPy, rich and the library inside functions,
so that --help answers at once."""

import io
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from .._base.version import __version__
from .inputs import with_listed_labels
from .options import with_groups
from .output import print_error, print_warning

# Each is a module of this package that holds a function of the same name; --help keeps the order.
COMMANDS: list[str] = [
    "demo",
    "profile",
    "suggest",
    "rank",
    "predict",
    "signal",
    "duplicates",
    "evaluate",
    "count",
    "embed",
]

# Plain help: rich's takes longer to import than all the rest.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in COMMANDS:
    _command = getattr(import_module(f".{_name}", __name__), _name)
    # Left to itself, the list of commands cuts each summary off at the end of one line.
    app.command(_name, short_help=_command.__doc__)(with_groups(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"pairlens {__version__}")
        raise typer.Exit


@app.callback()
def _pairlens(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Judge embeddings, and choose an encoder from few labels, by exact pair counts."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: with 0, 1 after an error, 2 for bad usage, or 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may be outside the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: print_warning(message)
        try:
            app(
                with_listed_labels(sys.argv[1:] if arguments is None else arguments),
                prog_name="pairlens",
            )
        except Exception as error:
            if os.environ.get("PAIRLENS_TRACEBACK"):
                raise
            print_error(error)
            sys.exit(1)
