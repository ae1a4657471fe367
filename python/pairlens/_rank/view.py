"""The tables and charts of a ranking."""

from collections.abc import Iterator
from typing import NamedTuple

from .._views.blocks import Cell, Chart, Meter, Name, Span, Table
from .._views.drawing import BLUE, MUTED, Axes, draw_estimates, inches_for, name_lines, percent_tick
from .._views.words import fixed, number, percent
from .parts import Evidence

_PAIRED = (
    "Encoders are compared on the same rows, so one can be a clear winner although the intervals "
    "overlap."
)


class Standings(NamedTuple):
    method: str
    confidence: float
    estimates: dict[str, tuple[float, float, float]]  # score, low, high
    chances: dict[str, float]
    contenders: tuple[str, ...]

    def table(self) -> Table:
        is_share = self.method in ("auto", "knn")

        def cells(name: str) -> list[Cell]:
            span = Span(*self.estimates[name], is_share)
            score, low, high = (percent(x, 1) if is_share else number(x, 4) for x in span[:3])
            return [Name(name), span, score, f"{low} to {high}", Meter(self.chances[name])]

        title, score = "Estimated accuracy of a linear probe trained on these labels", "Accuracy"
        if self.method != "auto":
            title, score = f"Scores by {self.method}", "Score"
        headings = ["Encoder", "", score, f"{percent(self.confidence)} interval", "P(best)"]
        names, reading = list(self.estimates), f"Higher is better. {_PAIRED}"
        return Table(
            title, reading, headings, names, cells, range(len(names)), self.contenders, wide=True
        )

    def charts(self) -> Iterator[Chart]:
        inches = inches_for(len(self.estimates))
        yield Chart("Ranking", "", self._draw_scores, inches, on_page=False)
        yield Chart("Which is the best?", "", self._draw_chances, inches, on_page=False)

    def _colors(self) -> list[str]:
        return [BLUE if name in self.contenders else MUTED for name in self.estimates]

    def _draw_scores(self, axes: Axes) -> None:
        draw_estimates(axes, self.estimates, self._colors())
        name = "estimated accuracy" if self.method == "auto" else "score"
        axes.set_xlabel(f"{name}, with its {percent(self.confidence)} interval")
        if self.method == "auto":
            axes.xaxis.set_major_formatter(percent_tick)

    def _draw_chances(self, axes: Axes) -> None:
        chances = list(self.chances.values())
        bars = axes.barh(name_lines(axes, self.chances), chances, 0.6, color=self._colors())
        axes.bar_label(bars, list(map(percent, chances)), padding=4, color=MUTED)
        axes.set(xlim=(0, 1.18), xticks=[0, 0.5, 1], xlabel="probability of being the best")
        axes.xaxis.set_major_formatter(percent_tick)


def evidence_table(evidence: dict[str, Evidence]) -> Table:
    def cells(name: str) -> list[Cell]:
        pairs = evidence[name]
        shares = Meter(pairs.alignment, digits=1), Meter(pairs.congregation, digits=1)
        bounds = fixed(pairs.loss_lower_bound, 3), percent(pairs.excess_loss_probability, 1)
        return [Name(name), f"{pairs.width:,}", number(pairs.radius), *shares, *bounds]

    return Table(
        "What the pairs say",
        "Within the smallest diameter of a labelled class, alignment is the share of pairs that "
        "have one label, and congregation their share of all pairs. The last two columns are "
        "Hariharan and Phoo's estimates of the least loss and of the chance of a much larger one "
        "on a test row; lower is better.",
        ["Encoder", "Width", "Radius", "Alignment", "Congregation", "Least loss", "Excess loss"],
        list(evidence),
        cells,
        range(20),
        wide=True,
    )
