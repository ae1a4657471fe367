"""Counts against the radius, as a table and charts: the view of whatever has radii."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.types import Floats, Indices, Integers
from .._views.blocks import Chart, Table
from .._views.drawing import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    Axes,
    legend_below,
    percent_tick,
    share_axis,
)
from .._views.words import number, percent, share_of_pairs

NEAR_PAIRS = "Near pairs"  # the title of the table
_TABLE_CONGREGATIONS = (1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 0.9, 1)
_MOST_POINTS = 256
_BINS = 40


def labeled_pairs(class_sizes: Integers) -> tuple[int, int]:
    """The pairs with one label and with two, at any distance."""
    rows, same = int(class_sizes.sum()), int((class_sizes * (class_sizes - 1) // 2).sum())
    return same, rows * (rows - 1) // 2 - same


@dataclass(frozen=True)
class RadiusCurves:
    radii: Floats
    metric: str
    congregation: Floats
    alignment: Floats | None  # None without labels
    bands: tuple[Floats, Floats] | None = None  # (2, R) intervals of congregation and alignment
    confidence: float = 0.95
    counts: tuple[Integers, Integers, Integers] | None = None  # total, same, different
    in_all: tuple[int, int] = (0, 0)  # as `labeled_pairs`, where that is known
    nearest: float | None = None  # a radius to mark

    def table(self) -> Table:
        columns: dict[str, Callable[[int], str]] = {"Radius": lambda k: number(self.radii[k], 4)}
        bands = self.bands or (np.empty((0, len(self.radii))),) * 2
        reading = "Congregation is the share of all pairs that lie within the radius."
        if counts := self.counts:
            columns["Pairs"] = lambda k: f"{counts[0][k]:,}"
        columns["Congregation"] = lambda k: share_of_pairs(self.congregation[k], bands[0][:, k])
        if (alignment := self.alignment) is not None:
            reading += " Alignment is the share of the labelled ones among them with one label."
            if counts:
                columns["Same label"] = lambda k: f"{counts[1][k]:,}"
            columns["Alignment"] = lambda k: share_of_pairs(alignment[k], bands[1][:, k])
        if self.bands:
            reading += f" In brackets are {percent(self.confidence)} intervals."
        lines, order = range(len(self.radii)), np.argsort(self.radii, kind="stable")
        spread = self.congregation[order].searchsorted(_TABLE_CONGREGATIONS)
        first = np.unique(order.take(spread, mode="clip")).tolist() if len(lines) > 16 else lines
        return Table(
            NEAR_PAIRS,
            reading,
            list(columns),
            lines,
            lambda k: [cell(k) for cell in columns.values()],
            first,
            wide=len(columns) > 3,
        )

    def charts(self) -> Iterator[Chart]:
        if not len(self._drawn):
            return
        band = f" The band is a {percent(self.confidence)} interval." if self.bands else ""
        alignment = np.zeros(0) if self.alignment is None else self.alignment
        if all(self.in_all) or ((alignment > 0).any() and (alignment < 1).any()):
            reading = (
                "Of the pairs within a radius, the share that have the same label. The longer it "
                f"stays high, the better the classes keep apart.{band}"
            )
            yield Chart("Alignment", reading, self._draw_alignment)
        if len(self._drawn) >= 8:
            reading = "How far apart rows lie. " + (
                "The less the two humps overlap, the more distance alone says about the label."
                if all(self.in_all)
                else "Several humps mean clusters; one near 0, near-duplicates."
            )
            yield Chart("Distances", reading, self._draw_distances)
        reading = (
            "The share of all pairs within a radius; it needs no labels. Rows that crowd together "
            f"generalise from few labels, and spread-out rows allow a lower loss.{band}"
        )
        yield Chart("Congregation", reading, self._draw_congregation)

    @cached_property
    def _drawn(self) -> Indices:
        """The finite radii in order, less a far tail that would squeeze the rest."""
        radii, indices = np.unique(self.radii, return_index=True)
        radii, indices = radii[np.isfinite(radii)], indices[np.isfinite(radii)]
        bulk = radii[self.congregation[indices] < 0.99]
        if len(bulk) >= 8:
            indices = indices[radii <= bulk[-1] + 0.25 * (bulk[-1] - bulk[0])]
        return indices[:: 1 + len(indices) // _MOST_POINTS]

    def _draw_alignment(self, axes: Axes) -> None:
        assert self.alignment is not None
        self._draw_share(axes, self.alignment, self.bands and self.bands[1], BLUE)
        axes.set_ylabel("pairs that share a label")
        if not all(self.in_all):
            return
        chance, radii = self.in_all[0] / sum(self.in_all), self.radii[self._drawn]
        axes.axhline(chance, color=MUTED, linewidth=1.2, linestyle="--", label="chance")
        if self.nearest is not None and radii[0] <= self.nearest <= radii[-1]:
            axes.axvline(self.nearest, color=INK, linewidth=1.2, ls=":", label="nearest pairs")
        legend_below(axes)

    def _draw_congregation(self, axes: Axes) -> None:
        self._draw_share(axes, self.congregation, self.bands and self.bands[0], GREEN)
        axes.set_ylabel("pairs within the radius")

    def _draw_share(self, axes: Axes, share: Floats, band: Floats | None, color: str) -> None:
        radii, share = self.radii[self._drawn], share[self._drawn]
        axes.plot(radii, share, color=color, marker="o" * int(np.isfinite(share).sum() < 16))
        if band is not None:
            axes.fill_between(radii, *band[:, self._drawn], color=color, alpha=0.2, linewidth=0)
        if len(radii) > 1:
            margin = 0.02 * (radii[-1] - radii[0])
            axes.set_xlim(radii[0] - margin, radii[-1] + margin)
        axes.set_xlabel(f"radius ({self.metric})")
        share_axis(axes)

    def _draw_distances(self, axes: Axes) -> None:
        """Histograms with even bins, read off the cumulative shares."""
        radii, humps = self.radii[self._drawn], [("all", self.congregation, GREEN, "-")]
        if self.counts and all(self.in_all):
            humps = [
                ("same label", self.counts[1] / self.in_all[0], BLUE, "-"),
                ("different labels", self.counts[2] / self.in_all[1], ORANGE, "--"),
            ]
        edges = np.linspace(radii[0], radii[-1], min(len(radii), _BINS + 1))
        middles = (edges[1:] + edges[:-1]) / 2
        for name, within, color, dashes in humps:
            at_edges = np.interp(edges, radii, within[self._drawn])
            heights = np.diff(np.where(edges > 0, at_edges, 0))  # duplicates go in the first bin
            axes.plot(middles, heights, dashes, color=color, label=name)
            axes.fill_between(middles, heights, color=color, alpha=0.15, linewidth=0)
        axes.set(xlabel=f"distance ({self.metric})", ylim=(0, None))
        axes.set_ylabel("share of such pairs" if len(humps) > 1 else "share of pairs")
        axes.margins(x=0.02)
        axes.yaxis.set_major_formatter(percent_tick)
        if len(humps) > 1:
            legend_below(axes)
