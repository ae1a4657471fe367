"""A profile in plain words and small tables. Imported only when the command runs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from .._base.text import plain
from .._profile.results import ClassTable, LowerBounds, Profile, Suspects
from .output import console

Parts = Iterator[RenderableType]
Ids = NDArray[Any] | None

CURVE_CONGREGATIONS = (1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 0.9, 1)
_MOST_CLASSES = 20
_MOST_LISTED = 10


def show_profile(profile: Profile, ids: Ids, *, every_radius: bool) -> None:
    """Print a profile. `ids` name the rows, and `every_radius` keeps the curves whole."""
    screen = console()
    for part in _parts(profile, ids, every_radius):
        screen.print(part, width=min(screen.width, 100))


def _parts(profile: Profile, ids: Ids, every_radius: bool) -> Parts:
    classes = profile.class_table
    summary = f"{profile.n:,} rows of width {profile.width:,}, {profile.metric} distance"
    if classes is not None:
        n_classes = _count(len(classes.labels), "class", "classes")
        summary += f"; {profile.n_labeled:,} labelled, in {n_classes}"
    yield summary + "."
    yield Text(profile.verdict, style="bold")
    if classes is None:
        yield "Give --labels FILE_OR_COLUMN to see how well the classes separate."
    yield from _curves(profile, every_radius)
    if classes is not None and profile.headline is not None:
        yield from _classes(classes, profile.headline.radius)
    if profile.lower_bounds is not None:
        yield from _lower_bounds(profile.lower_bounds, profile.confidence)
    if profile.shot_curves:
        yield from _shots(profile)
    if classes is not None and profile.suspects is not None:
        yield from _suspects(profile.suspects, classes, ids)
    yield from _duplicates(profile, ids)


def _curves(profile: Profile, every_radius: bool) -> Parts:
    shown = np.arange(len(profile.radii))
    if not every_radius:
        shown = np.unique(profile.congregation.searchsorted(CURVE_CONGREGATIONS).clip(0, shown[-1]))
    columns = {
        "radius": [f"{profile.radii[k]:.4g}" for k in shown],
        "pairs": [f"{profile.total[k]:,}" for k in shown],
        "congregation": [
            with_interval(profile.congregation[k], profile.congregation_interval[:, k])
            for k in shown
        ],
    }
    text = "Congregation is the share of all pairs that lie within the radius."
    if profile.class_table is not None:
        text += " Alignment is the share of the labelled ones among them that have one label."
        columns["alignment"] = [
            with_interval(profile.alignment[k], profile.alignment_interval[:, k]) for k in shown
        ]
    yield _heading("Near pairs")
    yield f"{text} In brackets are {profile.confidence:.0%} intervals."
    yield as_table(list(columns), zip(*columns.values(), strict=True))


def _classes(classes: ClassTable, radius: float) -> Parts:
    with np.errstate(invalid="ignore"):
        order = np.argsort((classes.alignment - classes.chance) / (1 - classes.chance))

    def partners(c: int) -> str:
        pairs = zip(classes.mixes_with[c], classes.mixing[c], strict=True)
        names = [f"{_label(classes, k)} ({share:.0%})" for k, share in pairs if share >= 0.005]
        return ", ".join(names) or "none"

    yield _heading("Classes, weakest first")
    yield (
        f"Alignment is within a radius of {radius:.4g}. The last column gives the other classes' "
        "shares of the nearest neighbours of the class's rows."
    )
    rows = (
        (
            _label(classes, c),
            f"{classes.sizes[c]:,}",
            as_percent(classes.alignment[c]),
            as_percent(classes.chance[c]),
            partners(c),
        )
        for c in order[:_MOST_CLASSES]
    )
    yield as_table(["class", "rows", "alignment", "by chance", "mixes with"], rows, text=(0, 4))
    yield from _more(len(order) - _MOST_CLASSES)


def _lower_bounds(floor: LowerBounds, confidence: float) -> Parts:
    yield _heading("How low can the loss go?")
    yield (
        "No classifier with Lipschitz constant L (for two classes and a linear score, the weight "
        "norm) has a lower mean ramp loss than this. It is not a cap on accuracy: a row can be "
        "classified correctly and still have a loss."
    )
    curves = (floor.best, floor.population, floor.published)
    rows = (
        (f"{floor.lipschitz[k]:.4g}", *(f"{curve[k]:.3f}" for curve in curves))
        for k in range(0, len(floor.lipschitz), 4)
    )
    yield as_table(
        ["L", "on these rows", f"on new rows ({confidence:.0%})", "published bound"], rows
    )


def _shots(profile: Profile) -> Parts:
    curves = profile.shot_curves
    epsilon = curves[0].epsilon
    yield _heading("How many labels does it take?")
    yield (
        "The chance that a test row has no training row of its class within the radius. For a "
        "classifier no steeper than L, it bounds the chance that the row's loss is over "
        f"{epsilon:g} above the largest training loss."
    )
    header = ["shots a class", *(f"radius {c.radius:.4g}\nL = {c.lipschitz:.3g}" for c in curves)]
    rows = (
        (f"{shots:,}", *(f"{curve.probability[k]:.1%}" for curve in curves))
        for k, shots in enumerate(curves[0].shots)
    )
    yield as_table(header, rows)
    floors = ", ".join(f"{curve.lower_bound:.2f}" for curve in curves)
    yield (
        f"As a bound it says nothing once a training loss reaches {1 - epsilon:g}. At these L, "
        f"the mean loss on all labelled rows is at least {floors}."
    )


def _suspects(suspects: Suspects, classes: ClassTable, ids: Ids) -> Parts:
    yield _heading("Suspect labels")
    if alone := [plain(label) for label in classes.labels[classes.sizes == 1]]:
        yield f"Not judged, since only one row has the label: {_listed(alone)}."
    if not len(suspects.rows):
        yield "No label looks more likely wrong than right."
        return
    yield (
        f"{_count(len(suspects.rows), 'row sits', 'rows sit')} among another class, and may be "
        "mislabelled or just hard for this encoder. Rows count from 0."
    )
    rows = (
        (
            _row(suspects.rows[k], ids),
            _label(classes, suspects.given[k]),
            _label(classes, suspects.suggested[k]),
            f"{min(suspects.scores[k], 0.99):.0%}",
        )
        for k in range(min(len(suspects.rows), _MOST_LISTED))
    )
    yield as_table(["row", "label", "looks like", "chance wrong"], rows, text=(1, 2))
    yield from _more(len(suspects.rows) - _MOST_LISTED)


def _duplicates(profile: Profile, ids: Ids) -> Parts:
    found = profile.duplicates
    yield _heading("Duplicates")
    if not found.n_groups:
        yield "No two rows coincide."
        return
    text = f"{len(found.rows):,} rows coincide with another, in "
    text += f"{_count(found.n_groups, 'group', 'groups')}."
    if profile.class_table is not None:
        conflicts = int(found.conflicting.sum())
        text += f" {_count(conflicts, 'group has', 'groups have')} conflicting labels."
    yield text
    for group in np.argsort(~found.conflicting, kind="stable")[:_MOST_LISTED]:
        members = found.group(group)
        names = _listed([_row(row, ids) for row in members[:_MOST_LISTED]], len(members))
        yield f"  rows {names}" + ": conflicting labels" * bool(found.conflicting[group])
    yield from _more(found.n_groups - _MOST_LISTED)


def _heading(title: str) -> Text:
    return Text(f"\n{title}", style="bold")


def as_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], text: Sequence[int] = ()
) -> Table:
    """The columns in `text` hold words, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for place, name in enumerate(header):
        table.add_column(name, justify="left" if place in text else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _more(hidden: int) -> Parts:
    if hidden > 0:
        yield f"... and {hidden:,} more; --json lists them all."


def _listed(names: Sequence[str], in_all: int = 0) -> str:
    hidden = max(len(names), in_all) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + f" and {hidden:,} more" * (hidden > 0)


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def _label(classes: ClassTable, index: int) -> str:
    return plain(classes.labels[index])


def _row(row: int, ids: Ids) -> str:
    return str(row) if ids is None else f"{row} ({plain(ids[row])})"


def _digits(share: float) -> str:
    """A percentage with one decimal, or two significant digits below 1%."""
    return f"{100 * share:.1f}" if share >= 0.01 else f"{100 * share:.2g}"


def as_percent(share: float) -> str:
    return "no pairs" if np.isnan(share) else f"{_digits(share)}%"


def with_interval(share: float, ends: Sequence[float] | NDArray[np.float64]) -> str:
    interval = "" if np.isnan(share) else f" ({_digits(ends[0])} to {_digits(ends[1])})"
    return as_percent(share) + interval
