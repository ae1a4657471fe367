"""A profile's accuracy and learning curve, in words and as blocks."""

from functools import partial

import numpy as np

from .._views.blocks import Cell, Chart, Meter, Table, Words
from .._views.drawing import BLUE, MUTED, Axes, legend_below, share_axis
from .._views.words import percent
from .parts import Accuracy

_TOO_WIDE = 0.4  # an interval, for a verdict
_WORTH_SAYING = 0.05  # the least gap between the plain and the balanced accuracy
_LITTLE = 0.01  # the least gain that counts


def span(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def in_words(accuracy: Accuracy) -> str:
    (low, high), curve = accuracy.interval, accuracy.curve
    reached = f"linear classifier gets {percent(accuracy.value)} right"
    detail = f"({span(low, high)}), against {percent(accuracy.baseline)} for the commonest label"
    if high - low > _TOO_WIDE:
        return f"There are too few labelled rows to judge: a {reached} {detail}."
    if low <= accuracy.baseline:
        text = f"No sign that a classifier beats guessing: a {reached} {detail}."
    else:
        text = (
            f"A {reached}: the interval is {span(low, high)}, and always answering the commonest "
            f"label gets {percent(accuracy.baseline)}."
        )
    if abs(accuracy.value - accuracy.balanced) >= _WORTH_SAYING:
        text += f" With every class weighted alike it gets {percent(accuracy.balanced)}."
    for k in np.flatnonzero(curve.is_forecast)[1:2]:
        gain = curve.accuracy[k] - accuracy.value
        more = f" With {curve.labels_per_class[k]:,.0f} labels a class, four times as many, expect"
        reach = f"{percent(curve.accuracy[k])} ({span(curve.low[k], curve.high[k])})"
        text += f"{more} {'little change, ' * int(gain < _LITTLE)}{reach}."
    return text


def curve_chart(accuracy: Accuracy) -> Chart:
    reading = (
        "A linear classifier's accuracy on rows it has not seen. Where the line is flat, a better "
        "encoder or cleaner labels will do more than further labels."
    )
    return Chart("What would more labels buy?", reading, partial(_draw_curve, accuracy))


def curve_table(accuracy: Accuracy, confidence: float) -> Table:
    curve = accuracy.curve
    now = int(np.count_nonzero(~curve.is_forecast)) - 1

    def cells(k: int) -> list[Cell]:
        kind = "forecast" if k > now else "now" if k == now else "measured"
        share = Meter(curve.accuracy[k], accuracy.baseline, 1)
        return [
            f"{curve.labels_per_class[k]:,.0f}",
            share,
            span(curve.low[k], curve.high[k]),
            Words(kind),
        ]

    reading = "Measured by training on fewer of your labels. "
    reading += (
        "A forecast carries on the last gains as they fade, and assumes labels like these."
        if curve.is_forecast.any()
        else "The classes are too small for a forecast."
    )
    headings = ["Labels a class", "Accuracy", f"{percent(confidence)} interval", ""]
    return Table(
        "Learning curve", reading, headings, range(len(curve.accuracy)), cells, range(20), [now]
    )


def _draw_curve(accuracy: Accuracy, axes: Axes) -> None:
    curve, known = accuracy.curve, np.count_nonzero(~accuracy.curve.is_forecast)
    labels = curve.labels_per_class
    axes.fill_between(labels, curve.low, curve.high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(labels[:known], curve.accuracy[:known], "o-", color=BLUE, label="measured")
    if known < len(labels):
        ahead = slice(known - 1, None)
        axes.plot(labels[ahead], curve.accuracy[ahead], "--", color=BLUE, label="forecast")
    axes.axhline(
        accuracy.baseline, color=MUTED, linestyle=":", linewidth=1.3, label="commonest label"
    )
    axes.set(xlabel="labels a class", ylabel="accuracy", xscale="log")
    axes.minorticks_off()
    ticks = labels[:: 1 + len(labels) // 9]
    axes.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    share_axis(axes)
    legend_below(axes)
