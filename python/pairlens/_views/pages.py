"""Blocks as HTML: a page of its own, or a notebook cell."""

import math
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import numpy as np

from .._base.extras import require
from .._base.text import plain
from .._base.version import __version__
from . import words
from .blocks import Block, Heading, Span
from .figures import as_svg

jinja2 = require("jinja2", "report")


def page(*views: Iterable[Block], title: str | None = None) -> str:
    """One self-contained page, with a part for each view."""
    template = _TEMPLATES.get_template("page.html")
    return template.render(views=list(map(list, views)), title=title, version=__version__)


def notebook_cell(view: Iterable[Block]) -> str:
    summary = takewhile(lambda block: not isinstance(block, Heading), view)
    return _TEMPLATES.get_template("cell.html").render(view=summary)


class Scale:
    """An axis with round ends, for spans that are drawn in HTML so that their names can wrap."""

    def __init__(self, spans: list[Span]) -> None:
        from matplotlib.ticker import MaxNLocator

        finite = [value for span in spans for value in span[:3] if math.isfinite(value)] or [0]
        self.ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(finite), max(finite))

    def __call__(self, value: float) -> str:
        """Where `value` lies, as a CSS percentage."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{np.clip(np.nan_to_num(share), 0, 1):.2%}"


def _as_text(value: Any) -> Any:
    return value if hasattr(value, "__html__") else plain(value)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=_as_text,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(Scale=Scale)
_TEMPLATES.tests.update(a=lambda value, *kinds: type(value).__name__ in kinds)
_TEMPLATES.filters.update(
    number=words.number, plain=plain, split_verdict=words.split_verdict, svg=as_svg
)
