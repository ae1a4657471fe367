"""Results as HTML: a page of its own, or a notebook cell."""

import math
from collections.abc import Iterable
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from .._base.text import plain
from .._base.version import __version__
from . import words
from .contents import charts_of
from .figures import as_svg


def page(*results: object, title: str | None = None) -> str:
    """One self-contained page, with a part for each result."""
    parts = [_part(result, full=True) for result in results]
    kinds = ", ".join(type(result).__name__ for result in results)
    template = _TEMPLATES.get_template("page.html")
    return template.render(parts=parts, title=title, kinds=kinds, version=__version__)


def notebook_view(result: object) -> str | None:
    """The verdict and the first charts; None for a result that its repr tells in full."""
    if _template_for(result).name == "Result.html":
        return None
    return _TEMPLATES.get_template("cell.html").render(part=_part(result, full=False))


class Scale:
    """An axis with round ends, for bars that are drawn in HTML so that their names can wrap."""

    def __init__(self, values: Iterable[float]) -> None:
        finite = [value for value in values if math.isfinite(value)] or [0]
        self.ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(finite), max(finite))

    def __call__(self, value: float) -> str:
        """Where `value` lies, as a CSS percentage."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{np.clip(np.nan_to_num(share), 0, 1):.2%}"


def _template_for(result: object) -> jinja2.Template:
    return _TEMPLATES.select_template([f"{kind.__name__}.html" for kind in type(result).__mro__])


def _part(result: object, full: bool) -> Markup:
    return Markup(_template_for(result).render(result=result, charts=charts_of(result), full=full))


def _as_text(value: Any) -> Any:
    return value if isinstance(value, Markup) else plain(value)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=_as_text,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(Scale=Scale)
_TEMPLATES.filters.update(
    counted=words.counted,
    fixed=words.fixed,
    number=words.number,
    percent=words.percent,
    split_verdict=words.split_verdict,
    svg=as_svg,
    thousands="{:,}".format,
)
