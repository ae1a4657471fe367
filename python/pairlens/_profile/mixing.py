"""The map of which classes lie among which."""

from functools import partial
from typing import Any

import numpy as np

from .._base.types import Floats, Indices
from .._views.blocks import Chart
from .._views.drawing import FAINT, INK, Axes
from .._views.words import shortened
from .parts import ClassTable

MOST_CLASSES = 100
_MOST_WITH_NUMBERS = 20


def mixing_map(classes: ClassTable) -> Chart:
    reading = (
        "Each line marks the classes, three at most, that most often lie next to its rows. "
        "Darker is more often, and a dark block is a group that is hard to tell apart."
    )
    if len(classes.labels) > MOST_CLASSES:
        reading += f" Only the {MOST_CLASSES} most mixed classes are drawn."
    return Chart("Which classes mix?", reading, partial(_draw, classes), _inches(classes))


def mixing_matrix(classes: ClassTable) -> tuple[Indices, Floats]:
    """The classes to draw, with those that mix side by side, and the shares among them.

    Past `MOST_CLASSES`, the most mixed classes are taken, each with its closest partner.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    shares = np.where(classes.mixes_with >= 0, np.nan_to_num(classes.mixing), 0)
    most_mixed = np.argsort(-shares[:, 0], kind="stable")
    with_partners = np.column_stack([most_mixed, classes.mixes_with[most_mixed, 0]]).ravel()
    chosen = np.sort(list(dict.fromkeys(with_partners[with_partners >= 0]))[:MOST_CLASSES])
    is_partner = classes.mixes_with[chosen, :, None] == chosen
    matrix = (shares[chosen, :, None] * is_partner).sum(axis=1)
    apart = squareform(2 - matrix - matrix.T, checks=False)
    order = leaves_list(linkage(apart, "average", optimal_ordering=True))
    return chosen[order], matrix[np.ix_(order, order)]


def _inches(classes: ClassTable) -> tuple[float, float]:
    count = min(len(classes.labels), MOST_CLASSES)
    names = 0.07 * max(len(shortened(label)) for label in classes.labels)
    if count <= _MOST_WITH_NUMBERS:
        side = max(0.36 * count, 1.4 + 0.2 * count) + names
        return max(side + 0.4, 4.8), side + 0.3
    # A page limits the width and not the height, so a large map has tall cells.
    return min(0.2 * count + names + 1.5, 12), 0.165 * count + names + 1.5


def _draw(classes: ClassTable, axes: Axes) -> None:
    chosen, matrix = mixing_matrix(classes)
    count = len(chosen)
    rows, columns = np.nonzero(matrix)
    shares = matrix[rows, columns]
    darkest = max(shares.max(initial=0), 0.1)
    _fill_cells(axes, np.arange(count), np.arange(count), facecolors=FAINT)
    lightest = -0.15 * darkest  # so that the least share is not white
    _fill_cells(axes, rows, columns, array=shares, cmap="Blues", clim=(lightest, darkest))
    numbered = count <= _MOST_WITH_NUMBERS
    for row, column, share in np.column_stack([rows, columns, shares]) if numbered else ():
        text = f"{100 * share:.0f}" if share >= 0.01 else "<1"
        text += "%" * (count <= 8)
        color = "white" if share > 0.55 * darkest else INK
        axes.text(column, row, text, ha="center", va="center_baseline", color=color, fontsize=8.5)

    names = [shortened(label) for label in classes.labels[chosen]]
    text_style: dict[str, Any] = {"parse_math": False, "color": INK}
    slant = 0 if numbered and max(map(len, names)) <= 3 else 45 if numbered else 90
    turned: dict[str, Any] = {
        "rotation": slant,
        "ha": "right",
        "va": "center",
        "rotation_mode": "anchor",
    }
    axes.set_xticks(range(count), names, **text_style, **(turned if slant else {}))
    axes.tick_params(axis="x", pad=6, labelsize=min(9.5, 700 / count))
    axes.set_yticks(range(count), names, **text_style)
    axes.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5))
    scale = "%" if numbered else f"darkest: {darkest:.0%}"
    axes.set(ylabel="rows of this class", xlabel=f"have near neighbours in this one ({scale})")
    axes.grid(linewidth=0.5, alpha=0.7)
    axes.spines["bottom"].set_visible(False)


def _fill_cells(axes: Axes, rows: Indices, columns: Indices, **colors: Any) -> None:
    from matplotlib.collections import PolyCollection

    corners = 0.47 * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    squares = np.column_stack([columns, rows])[:, None] + corners
    axes.add_collection(PolyCollection(list(squares), linewidths=0, **colors))
