"""Tables that a person filled in: which of their rows were asked, and which skipped."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from .formats.cells import Array
from .roles import names as roles
from .roles.values import Cells

_SKIPS = ("?", "skip")


class Rounds(NamedTuple):
    classes: list[str] | None = None  # Those of --classes.
    latest: Array | None = None  # The rows that the last of several --labels gave a label.
    skipped: Sequence[int] = ()  # Asked, and still without one.
    audit: dict[int, Any] | None = None  # Its answer, or None, for each of its rows.
    reasons: Sequence[str] = ()  # Its column `why`, which tells how it was drawn.


def without_skips(cells: Cells, classes: Collection[str] | None) -> Cells:
    if not cells.table.find(roles.ROW):
        return cells
    skips = set(_SKIPS) - {name.lower() for name in classes or ()}
    return cells._replace(values=[None if v and v.lower() in skips else v for v in cells.values])


def asked_in(cells: Cells) -> Cells:
    """With a value on each line that was put to a person: in the table of `suggest`, all were."""
    if cells.table.find(roles.WHY):
        return cells._replace(values=["asked"] * len(cells.values))
    return cells._replace(values=[v if v and v.lower() in _SKIPS else None for v in cells.values])
