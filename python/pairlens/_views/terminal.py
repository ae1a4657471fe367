"""Blocks as text."""

from collections.abc import Iterable, Iterator

from rich import box, table
from rich.cells import cell_len
from rich.console import Console, JustifyMethod, RenderableType
from rich.text import Text

from .._base.text import plain
from .blocks import (
    Block,
    Code,
    Heading,
    KeyFigures,
    Name,
    Note,
    Picture,
    Span,
    Table,
    Verdict,
    Words,
)
from .words import shortened

_WIDEST = 100
_NARROWEST_TEXT = 11


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup, so `[bold]` in a label stays text. Style with `Text`."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(view: Iterable[Block], unfolded: str | None = None) -> None:
    """Print a view, and every line of the table whose title is `unfolded`."""
    screen = console()
    width = min(screen.width, _WIDEST)
    with screen.capture() as text:  # or rich would end the process on a closed pipe
        for block in view:
            for part in _parts(block, width, unfolded):
                screen.print(part, width=width)
    print(text.get(), end="", flush=True)


def _parts(block: Block, width: int, unfolded: str | None) -> Iterator[RenderableType]:
    match block:
        case Verdict():
            yield Text(plain(block.text), style="bold")
            yield plain("; ".join(block.facts)) + "."
        case Note():
            yield plain(block.text)
        case Heading():
            yield Text(f"\n{block.text.upper()}", style="dim")
        case KeyFigures():
            yield ""
            yield from (f"{name}: {value} ({detail})" for name, value, detail in block.figures)
        case Code():
            yield Text(f"\n{block.title}", style="bold")
            yield from (f"    {plain(line)}" for line in block.lines)
        case Table():
            yield Text(f"\n{block.title}", style="bold")
            yield plain(block.reading)
            lines = range(len(block.items)) if block.title == unfolded else block.shown_at_once()
            if lines:
                yield as_grid(block, lines, width)
            if hidden := len(block.items) - len(lines):
                yield f"... and {hidden:,} more; --json lists them all."


def as_grid(block: Table, lines: Iterable[int], width: int) -> table.Table:
    """Figures stay whole. Text shares the room left: words wrap, and names lose their middles."""
    rows = [block.cells(block.items[line]) for line in lines]
    kinds = {
        i: type(cell) for i, cell in enumerate(rows[0]) if not isinstance(cell, Picture | Span)
    }
    texts = {i: [plain(getattr(row[i], "text", row[i])) for row in rows] for i in kinds}
    needs = {i: max(map(cell_len, [*texts[i], *block.headings[i].split()])) for i in kinds}
    loose = sorted((i for i in kinds if kinds[i] in (Name, Words)), key=needs.__getitem__)
    room = width - 2 * (len(kinds) - 1) - sum(needs[i] for i in kinds if i not in loose)
    for place, i in enumerate(loose):
        needs[i] = min(needs[i], max(room // (len(loose) - place), _NARROWEST_TEXT))
        room -= needs[i]
        if kinds[i] is Name:
            texts[i] = [shortened(text, needs[i]) for text in texts[i]]
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, i in enumerate(kinds):
        # What is still left lets headings wrap less.
        spare = max(0, min(cell_len(block.headings[i]) - needs[i], room // (len(kinds) - place)))
        room -= spare
        side: JustifyMethod = "left" if i in loose else "right"
        grid.add_column(block.headings[i], justify=side, overflow="fold", width=needs[i] + spare)
    for row in zip(*texts.values(), strict=True):
        grid.add_row(*map(Text, row))
    return grid
