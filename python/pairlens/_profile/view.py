"""A profile's key figures and classes, as blocks."""

from collections.abc import Iterator

import numpy as np

from .._views.blocks import Block, Cell, KeyFigures, Meter, Name, Table, Words
from .._views.words import fixed, percent, shortened
from .accuracy_view import span
from .mixing import mixing_map
from .parts import Accuracy, ClassTable, Duplicates, Headline, Outliers, Suspects


def key_figures(
    accuracy: Accuracy | None,
    headline: Headline,
    suspects: Suspects,
    outliers: Outliers | None,
    duplicates: Duplicates,
) -> KeyFigures:
    figures = []
    if accuracy:
        figures += [
            ("Accuracy", percent(accuracy.value, 1), span(*accuracy.interval)),
            ("Balanced accuracy", percent(accuracy.balanced, 1), span(*accuracy.balanced_interval)),
        ]
    interval = f"{' to '.join(map(fixed, headline.interval))}, of raw distances"
    figures += [
        ("Alignment score", fixed(headline.score), interval),
        ("Suspect labels", f"{len(suspects.rows):,}", "more likely wrong than right"),
    ]
    if outliers:
        figures.append(("Outliers", f"{len(outliers.rows):,}", "unlike every class"))
    conflicts = f"{duplicates.conflicting.sum():,} with conflicting labels"
    return KeyFigures([*figures, ("Duplicate groups", f"{duplicates.n_groups:,}", conflicts)])


def class_blocks(classes: ClassTable, accuracy: Accuracy | None, radius: float) -> Iterator[Block]:
    def cells(c: int) -> list[Cell]:
        pairs = zip(classes.mixes_with[c], classes.mixing[c], strict=True)
        partners = [f"{shortened(classes.labels[k])} ({x:.0%})" for k, x in pairs if x >= 0.005]
        alignment = Meter(classes.alignment[c], classes.chance[c], 1)
        right = [Meter(accuracy.per_class[c])] if accuracy else []
        name, size = Name(classes.labels[c]), f"{classes.sizes[c]:,}"
        chance = percent(classes.chance[c], 1)
        return [name, size, *right, alignment, chance, Words(", ".join(partners) or "none")]

    yield mixing_map(classes)
    with np.errstate(invalid="ignore", divide="ignore"):
        beyond_chance = (classes.alignment - classes.chance) / (1 - classes.chance)
    yield Table(
        "Classes, weakest first",
        f"Alignment is the share of the pairs within {radius:.4g} of a class's rows that stay in "
        "the class. The last column gives other classes' shares of those rows' nearest neighbours.",
        ["Class", "Rows", *["Accuracy"] * bool(accuracy), "Alignment", "By chance", "Mixes with"],
        np.lexsort([beyond_chance, *([accuracy.per_class] if accuracy else [])]).tolist(),
        cells,
        range(20),
        wide=True,
    )
