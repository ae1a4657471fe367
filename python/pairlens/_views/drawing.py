"""The look that all charts share. Charts draw on the axes given, so need not import matplotlib."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeAlias

from .words import shortened

if TYPE_CHECKING:
    import matplotlib.axes

Axes: TypeAlias = "matplotlib.axes.Axes"

# Hues of Okabe and Ito's palette, which stay apart under each kind of colour blindness.
BLUE, SKY, ORANGE, GREEN = "#0072b2", "#56b4e9", "#d55e00", "#009e73"
INK, MUTED, FAINT = "#17212b", "#5b6875", "#e4e8ec"

STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.usetex": False,
    "axes.axisbelow": True,
    "axes.edgecolor": "#aab4be",
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "grid.color": FAINT,
    "legend.borderaxespad": 0.2,
    "legend.columnspacing": 1.0,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 2,
    "lines.markersize": 4.5,
    "xtick.color": MUTED,
    "xtick.major.size": 0,
    "xtick.minor.size": 0,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
}


def legend_below(axes: Axes) -> None:
    """Under the label of the x axis, where no data can lie."""
    from matplotlib.transforms import ScaledTranslation

    lowered = axes.transAxes + ScaledTranslation(0, -0.4, axes.figure.dpi_scale_trans)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=lowered, ncols=3)


def percent_tick(share: float, _: float) -> str:
    return f"{100 * share:.3g}%"


def share_axis(axes: Axes) -> None:
    axes.set_ylim(-0.02, 1.03)
    axes.yaxis.set_major_formatter(percent_tick)


def inches_for(lines: int) -> tuple[float, float]:
    return 4.8, 1.4 + 0.26 * lines


def name_lines(axes: Axes, names: Collection[str]) -> range:
    """One horizontal line for each name, from the top."""
    lines = range(len(names))
    axes.set_yticks(lines, list(map(shortened, names)), parse_math=False, color=INK)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
    return lines


def draw_estimates(
    axes: Axes, estimates: dict[str, tuple[float, float, float]], color: Any
) -> None:
    """A dot at each name's (value, low, high), on a bar from low to high."""
    lines, (values, lows, highs) = (
        name_lines(axes, estimates),
        zip(*estimates.values(), strict=True),
    )
    axes.hlines(lines, lows, highs, colors=color, linewidth=5, alpha=0.35)
    axes.scatter(values, lines, color=color, zorder=3)
