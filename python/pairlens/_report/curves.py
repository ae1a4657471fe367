"""Charts along a continuous axis: counts against the radius, and the bounds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, PercentFormatter
from numpy.typing import NDArray

from .._base.types import Floats
from .chart import BLUE, GREEN, INK, MUTED, ORANGE, SKY, legend_below
from .words import number, percent

if TYPE_CHECKING:
    from .._correlation.results import BoundCorrelations
    from .._counting import PairCounts
    from .._estimate import PairEstimate
    from .._profile.results import LowerBounds, Profile, ShotCurve


_MOST_POINTS = 256
_BINS = 40


@dataclass(frozen=True)
class Curves:
    """What the results with radii have in common. Arrays run over all of `result.radii`."""

    result: Profile | PairCounts | PairEstimate
    alignment_band: Floats | None = None  # (2, R)
    congregation_band: Floats | None = None
    chance: float | None = None  # the alignment of random labels
    by_label: tuple[Floats, Floats] | None = None  # congregation of same, and of different labels
    nearest: float | None = None  # the radius of the headline

    @cached_property
    def shown(self) -> NDArray[np.intp]:
        """Indices of the finite radii in order, less a far tail that would squeeze the rest."""
        radii, indices = np.unique(self.result.radii, return_index=True)
        radii, indices = radii[np.isfinite(radii)], indices[np.isfinite(radii)]
        bulk = radii[self.result.congregation[indices] < 0.99]
        if len(bulk) >= 8:
            indices = indices[radii <= bulk[-1] + 0.25 * (bulk[-1] - bulk[0])]
        return indices[:: 1 + len(indices) // _MOST_POINTS]

    @property
    def radii(self) -> Floats:
        return self.result.radii[self.shown]


def draw_alignment(axes: Axes, curves: Curves) -> None:
    _draw_share(axes, curves, curves.result.alignment, curves.alignment_band, BLUE)
    axes.set_ylabel("pairs that share a label")
    if curves.chance is None:
        return
    axes.axhline(curves.chance, color=MUTED, linewidth=1.2, linestyle="--", label="chance")
    if curves.nearest is not None and curves.radii[0] <= curves.nearest <= curves.radii[-1]:
        axes.axvline(curves.nearest, color=INK, linewidth=1.2, linestyle=":", label="nearest pairs")
    legend_below(axes)


def draw_congregation(axes: Axes, curves: Curves) -> None:
    _draw_share(axes, curves, curves.result.congregation, curves.congregation_band, GREEN)
    axes.set_ylabel("pairs within the radius")


def _draw_share(axes: Axes, curves: Curves, share: Floats, band: Floats | None, color: str) -> None:
    share = share[curves.shown]
    axes.plot(curves.radii, share, color=color, marker="o" * int(np.isfinite(share).sum() < 16))
    if band is not None:
        low, high = band[:, curves.shown].clip(0, 1)
        axes.fill_between(curves.radii, low, high, color=color, alpha=0.2, linewidth=0)
    if len(curves.radii) > 1:
        margin = 0.02 * (curves.radii[-1] - curves.radii[0])
        axes.set_xlim(curves.radii[0] - margin, curves.radii[-1] + margin)
    axes.set_xlabel(f"radius ({curves.result.metric})")
    _share_axis(axes)


def draw_distances(axes: Axes, curves: Curves) -> None:
    """Histograms with even bins, read off the cumulative shares."""
    humps = [("all", curves.result.congregation, GREEN, "-")]
    if curves.by_label:
        same, different = curves.by_label
        humps = [("same label", same, BLUE, "-"), ("different labels", different, ORANGE, "--")]
    edges = np.linspace(curves.radii[0], curves.radii[-1], min(len(curves.radii), _BINS + 1))
    middles = (edges[1:] + edges[:-1]) / 2
    for name, within, color, dashes in humps:
        at_edges = np.interp(edges, curves.radii, within[curves.shown])
        heights = np.diff(np.where(edges > 0, at_edges, 0))  # duplicates go in the first bin
        axes.plot(middles, heights, dashes, color=color, label=name)
        axes.fill_between(middles, heights, color=color, alpha=0.15, linewidth=0)
    axes.set(xlabel=f"distance ({curves.result.metric})", ylim=(0, None))
    axes.set_ylabel("share of such pairs" if curves.by_label else "share of pairs")
    axes.margins(x=0.02)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))
    if curves.by_label:
        legend_below(axes)


def draw_lower_bounds(axes: Axes, floor: LowerBounds, confidence: float) -> None:
    axes.fill_between(floor.lipschitz, floor.best, color=BLUE, alpha=0.12, linewidth=0)
    axes.plot(floor.lipschitz, floor.best, color=BLUE, label="these rows")
    new_rows = f"new rows ({percent(confidence)})"
    axes.plot(floor.lipschitz, floor.population, "--", color=BLUE, linewidth=1.3, label=new_rows)
    axes.plot(floor.lipschitz, floor.published, ":", color=ORANGE, label="published bound")
    axes.set(xlabel="Lipschitz constant (steeper →)", ylabel="least mean ramp loss", xscale="log")
    axes.set_ylim(0, max(1.08 * floor.best.max(), 0.1))
    axes.margins(x=0)
    decades = np.log10(floor.lipschitz[-1] / floor.lipschitz[0])
    steps = (1, 1.5, 2, 3, 5, 7) if decades < 1.3 else (1, 2, 5) if decades < 2.5 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=8))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axes.minorticks_off()
    legend_below(axes)


def draw_shots(axes: Axes, curves: tuple[ShotCurve, ...]) -> None:
    for curve, color, marker in zip(curves, (INK, BLUE, SKY), "os^", strict=False):
        label = f"radius {number(curve.radius)}"
        axes.plot(curve.shots, curve.probability, color=color, marker=marker, label=label)
    axes.set_xscale("log")
    axes.minorticks_off()
    ticks = curves[0].shots[:: 1 + len(curves[0].shots) // 10]
    axes.set_xticks(ticks, [f"{shots:,}" for shots in ticks])
    axes.set(xlabel="training rows a class", ylabel="test rows left uncovered")
    _share_axis(axes)
    legend_below(axes)


def draw_bound_against_loss(axes: Axes, study: BoundCorrelations, bound: str, loss: str) -> None:
    bounds, losses = study.values[bound].ravel(), study.values[loss].ravel()
    axes.plot(bounds, losses, ".", color=BLUE, alpha=0.5, markersize=7, markeredgewidth=0)
    loss_name = "test loss less training loss" if loss == "gap" else loss.replace("_", " ")
    axes.set(xlabel=f"{bound.replace('_', ' ')} bound", ylabel=loss_name)


def _share_axis(axes: Axes) -> None:
    axes.set_ylim(-0.02, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
