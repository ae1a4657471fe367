"""What commands write: results to standard output, everything else to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.atomic import write_text
from .._base.text import plain
from .options import Writing

if TYPE_CHECKING:
    from .._views.result import Result

_EXPLAINED = (ValueError, TypeError, OSError, ImportError, RuntimeError)


def print_note(message: object) -> None:
    """One line on standard error."""
    lines = (line.strip() for line in str(message).split("\n"))
    print(plain(" ".join(filter(None, lines))), file=sys.stderr)


def print_warning(message: object) -> None:
    print_note(f"warning: {message}")


def print_error(error: BaseException) -> None:
    if isinstance(error, OSError) and error.filename and error.strerror:
        print_note(f"error: {error.filename}: {error.strerror}")
    elif isinstance(error, MemoryError):
        print_note(f"error: out of memory. {error}")
    elif isinstance(error, _EXPLAINED):
        print_note(f"error: {error}")
    else:
        print_note(f"error: unexpected {error!r}; set PAIRLENS_TRACEBACK=1 to see where")


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a `progress(done, total)` callable, drawn only if standard error is a terminal."""
    from rich import progress

    from .._views.terminal import console

    screen = console(stderr=True)
    if not screen.is_terminal:  # An older rich ends even a disabled bar with a blank line.
        yield lambda done, total: None
        return
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=screen,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(plain(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@dataclass(frozen=True)
class Outputs:
    """Where a command's results go. Each file is checked now, and again when it is written."""

    writing: Writing
    inputs: Sequence[str]  # The names that the user gave to read.
    title: str  # For a report.
    out: Path | None = None
    also: str = ""  # A suffix that `out` may have, beside those of tables.
    clean: Path | None = None

    def __post_init__(self) -> None:
        from .._base.extras import require
        from .._io.writing import TABLES

        if self.out is not None and self.out.suffix.lower() not in (
            suffixes := (*TABLES, *filter(None, [self.also]))
        ):
            raise ValueError(f"cannot write {self.out}: its name must end in {' '.join(suffixes)}")
        paths = [path for path in (self.writing.html, self.out, self.clean) if path is not None]
        if len({path.resolve() for path in paths}) < len(paths):
            raise ValueError(f"cannot write {paths[1]}: two options both name it")
        for path in paths:
            self.check(path)
        for module in ("matplotlib", "jinja2") if self.writing.html else ():
            require(module, "report")

    def check(self, path: Path) -> None:
        from .._io.writing import check_target

        check_target(path, self.inputs, overwrite=self.writing.overwrite)

    def emit(
        self, result: Result, unfolded: str | None = None, pictured: Result | None = None
    ) -> None:
        """Print a result, as JSON or as text, and write its report, or that of `pictured`."""
        from .._views.terminal import show

        try:
            if self.writing.as_json:
                print(result.to_json(), flush=True)
            else:
                show(result._view(), unfolded)
        except BrokenPipeError:  # As after `| head`. The files that were asked for are still due.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, "standard output") from error
        if (html := self.writing.html) is not None:
            self.check(html)
            (pictured or result).to_html(html, title=self.title)
            print_note(f"Wrote {html}")

    def write(self, content: Mapping[str, Any] | str, advice: str = "") -> None:
        """The table of --out, or a page that stands for it."""
        from .._io.writing import write_table

        assert self.out is not None
        self.check(self.out)
        if isinstance(content, str):
            write_text(self.out, content)
        else:
            write_table(self.out, content)
        print_note(f"Wrote {self.out}{advice}")
