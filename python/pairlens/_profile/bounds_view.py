"""A profile's bounds, as charts and tables."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from .._views.blocks import Block, Chart, Table
from .._views.drawing import BLUE, INK, ORANGE, SKY, Axes, legend_below, share_axis
from .._views.words import fixed, number, percent
from .parts import LowerBounds, ShotCurve

_VISIBLE = 0.0005  # a bound below this prints as 0.000, and says nothing


def lower_bounds(floor: LowerBounds, confidence: float) -> Iterator[Block]:
    reading = "No classifier of a given steepness has a mean ramp loss below the solid line."
    yield Chart("How low can the loss go?", reading, partial(_draw_lower_bounds, floor, confidence))
    curves = floor.best, floor.population, floor.published
    said = np.flatnonzero(floor.best >= _VISIBLE)
    vacuous = (
        ""
        if len(said) == len(floor.best)
        else (f" From L = {number(floor.lipschitz[len(said)], 4)} on the bound is vacuous.")
    )
    yield Table(
        "The least loss",
        "No classifier with Lipschitz constant L (for two classes and a linear score, the weight "
        "norm) has a lower mean ramp loss. It is not a cap on accuracy: a row can be classified "
        "correctly and still have a loss." + vacuous,
        ["L", "These rows", f"New rows ({percent(confidence)})", "Published bound"],
        said[::4].tolist(),
        lambda k: [number(floor.lipschitz[k], 4), *(_loss(curve[k]) for curve in curves)],
    )


def shots(curves: tuple[ShotCurve, ...]) -> Iterator[Block]:
    reading = (
        "A test row is covered if a training row of its class lies within the radius. The sooner "
        "a line falls, the fewer labels you need."
    )
    yield Chart("How many labels does it take?", reading, partial(_draw_shots, curves))
    first, floors = curves[0], ", ".join(fixed(curve.lower_bound) for curve in curves)
    yield Table(
        "Test rows left uncovered",
        "The chance that a test row has no training row of its class within the radius. For a "
        "classifier no steeper than L, it bounds the chance that the row's loss is over "
        f"{first.epsilon:g} above the largest training loss. That is vacuous once a training "
        f"loss reaches {1 - first.epsilon:g}, and at these L the mean loss is at least {floors}.",
        ["Shots a class", *(f"Radius {c.radius:.4g}, L = {c.lipschitz:.3g}" for c in curves)],
        range(len(first.shots)),
        lambda k: [f"{first.shots[k]:,}", *(percent(c.probability[k], 1) for c in curves)],
    )


def _loss(bound: float) -> str:
    return fixed(bound, 3) if bound >= _VISIBLE else "vacuous"


def _draw_lower_bounds(floor: LowerBounds, confidence: float, axes: Axes) -> None:
    from matplotlib.ticker import LogLocator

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
    axes.xaxis.set_major_formatter(lambda value, _: number(value))
    axes.minorticks_off()
    legend_below(axes)


def _draw_shots(curves: tuple[ShotCurve, ...], axes: Axes) -> None:
    for curve, color, marker in zip(curves, (INK, BLUE, SKY), "os^", strict=False):
        label = f"radius {number(curve.radius)}"
        axes.plot(curve.shots, curve.probability, color=color, marker=marker, label=label)
    axes.set_xscale("log")
    axes.minorticks_off()
    ticks = curves[0].shots[:: 1 + len(curves[0].shots) // 10]
    axes.set_xticks(ticks, [f"{shots:,}" for shots in ticks])
    axes.set(xlabel="training rows a class", ylabel="test rows left uncovered")
    share_axis(axes)
    legend_below(axes)
