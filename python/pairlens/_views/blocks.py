"""The parts of which a view is made. All text is plain: a renderer escapes it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .drawing import Axes
from .words import percent


class Verdict(NamedTuple):
    """The first block of every view."""

    kind: str
    text: str
    facts: Sequence[str]  # about the input, a few words each


class Note(NamedTuple):
    """What qualifies the verdict."""

    text: str


class Heading(NamedTuple):
    """Starts a section. What comes before the first is the summary, which a notebook shows."""

    text: str


class KeyFigures(NamedTuple):
    figures: Sequence[tuple[str, str, str]]  # name, value, detail


class Chart(NamedTuple):
    """Left out of the terminal, so what matters in it belongs in a table too."""

    title: str
    reading: str  # how to read it, in a sentence or two
    draw: Callable[[Axes], None]
    inches: tuple[float, float] = (4.8, 3.2)
    on_page: bool = True  # False: only in `plot()`, since a table draws the same


class Code(NamedTuple):
    """Lines of Python to copy."""

    title: str
    lines: Sequence[str]


class Name(NamedTuple):
    """A cell with one of the user's names, which is cut to fit."""

    text: object


class Words(NamedTuple):
    """A cell of text that wraps. Shorten any name that it holds."""

    text: str
    flagged: bool = False


class Meter(NamedTuple):
    """A cell with a share, which a page also draws as a bar with a tick at `mark`."""

    share: float
    mark: float | None = None
    digits: int = 0

    @property
    def text(self) -> str:
        return percent(self.share, self.digits)


class Picture(NamedTuple):
    """A cell with a thumbnail, as a `data:` address or "", on a page only."""

    address: str


class Span(NamedTuple):
    """A cell that draws an estimate in its interval, on a page only."""

    value: float
    low: float
    high: float
    is_share: bool


Cell = str | Name | Words | Meter | Picture | Span  # a str is a figure, and is set flush right


@dataclass(frozen=True)
class Table:
    """One line for each of `items`, which are spelled out only as far as they are shown."""

    title: str
    reading: str
    headings: Sequence[str]
    items: Sequence[Any]
    cells: Callable[[Any], Sequence[Cell]]
    first: Collection[int] = range(10)  # the lines shown at once; a page unfolds the others
    marked: Collection[Any] = ()  # the items to stress
    wide: bool = False

    def shown_at_once(self) -> Collection[int]:
        """`first`, unless it would hide only a line or two."""
        first = [line for line in self.first if line < len(self.items)]
        return first if len(self.items) > len(first) + 2 else range(len(self.items))


Block = Verdict | Note | Heading | KeyFigures | Chart | Table | Code
