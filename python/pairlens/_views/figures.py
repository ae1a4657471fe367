"""Charts as matplotlib figures, and as SVG to set in a page."""

import io
import re
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._base.extras import require
from .blocks import Block, Chart
from .drawing import STYLE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

style = require("matplotlib.style", "report")

# Text stays text, for the browser to draw in any script; the salt makes the ids repeatable.
_SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "pairlens"}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def plot(view: Iterable[Block], kind: str) -> "Figure":
    """All the charts of a view on one pyplot figure, two abreast; a large one on its own row."""
    from matplotlib import pyplot

    charts = [block for block in view if isinstance(block, Chart)]
    if not charts:
        raise ValueError(f"this {kind} has nothing to plot")
    small = [chart for chart in charts if chart.inches[0] < 5.5]
    rows = [small[start : start + 2] for start in range(0, len(small), 2)]
    rows += [[chart] for chart in charts if chart not in small]
    heights = [0.3 + max(chart.inches[1] for chart in row) for row in rows]
    width = max(sum(chart.inches[0] for chart in row) for row in rows)
    with pyplot.rc_context(STYLE):
        figure = pyplot.figure(figsize=(width, sum(heights)), layout="constrained")
        # A subfigure a row, so that long class names under one chart do not narrow the others.
        grid = figure.add_gridspec(len(rows), height_ratios=heights)
        for place, row in enumerate(rows):
            panel = figure.add_subfigure(grid[place])
            for column, chart in enumerate(row, 1):
                axes = panel.add_subplot(1, len(row), column, label=chart.title)
                axes.set_title(chart.title)
                chart.draw(axes)
    return figure


def as_svg(chart: Chart) -> str:
    """An <svg> element that is the same whatever the user's matplotlib settings."""
    from matplotlib.figure import Figure

    drawing = io.StringIO()
    with style.context(["default", STYLE, _SVG_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=chart.inches, layout="constrained")
        chart.draw(figure.add_subplot())
        figure.savefig(drawing, format="svg", metadata=_NO_METADATA, transparent=True)
    svg = drawing.getvalue()
    # Group ids repeat from chart to chart, and nothing refers to them.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
