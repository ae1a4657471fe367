"""From the labels as they were written to classes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from difflib import get_close_matches

import numpy as np

from ..errors import InputError, warn
from ..formats.cells import Array, objects
from .values import Cells, Values

_INTEGER = re.compile(r"0|-?[1-9]\d*", re.ASCII)
_NAN = ("nan", "NaN")  # As Python prints no value.
# As other programs do. Among words, any of them may also be a class.
_MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None")


def settle(
    columns: Sequence[Cells],
    classes: Collection[str] | None,
    unlabeled: str | None,
    *,
    are_classes: bool = True,
) -> list[Cells]:
    """The same columns, with the class, or None, that each value means."""
    first: dict[str | None, Cells] = {}
    for cells in columns:
        first |= {value: cells for value in dict.fromkeys(cells.values) if value not in first}
    if unlabeled is not None and unlabeled not in first:
        warn(columns[0].table.path, f"no label is {unlabeled!r}, the value given for no label")
    words = [value for value in first if value is not None and value != unlabeled]
    marks = [word for word in words if word.lower() in map(str.lower, _NAN + _MISSING)]
    are_numbers = len(words) - len(marks) == sum(bool(_INTEGER.fullmatch(w)) for w in words) > 0
    blanks = set(marks if are_numbers else _NAN) - set(classes or ())
    words = [word for word in words if word not in blanks]
    spellings = defaultdict(list)
    for word in classes or words:
        spellings[_folded(word)].append(word)
    meaning: dict[str | None, str] = {}
    for word in words:
        table, alike = first[word].table, spellings.get(_folded(word), [word])
        meaning[word] = alike[0] if len(alike) == 1 or _folded(word) in ("true", "false") else word
        cure = ", or list the classes in --classes FILE" if are_classes else ""
        if classes and meaning[word] not in classes:
            nearest = get_close_matches(word, classes, 1, 0)[0]
            cause = f"is not among the classes; the nearest is {nearest!r}"
        elif classes or table.is_settled:
            continue
        elif are_classes and word in _MISSING:
            cause = f"may be no label; give --unlabeled {word!r}{cure}"
        elif meaning[word] != alike[0] and (table.is_typed or first[alike[0]].table.is_typed):
            cause = f"differs only in case or spacing from {alike[0]!r:.60}; correct one{cure}"
        elif are_classes and any(_splits_into(word, mark, spellings) for mark in "#;,|"):
            cause = f"is several labels; give one a row{cure}"
        else:
            continue
        place = table.place(first[word].values.index(word))
        raise InputError(f"{table.path}: {place} has {word!r:.60}, which {cause}")
    return [cells._replace(values=list(map(meaning.get, cells.values))) for cells in columns]


def _folded(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".,;")


def _splits_into(label: str, mark: str, others: Collection[str]) -> bool:
    return mark in label and all(_folded(part) in others for part in label.split(mark))


def as_labels(values: Values) -> Array:
    """Integers if every label is one, else text; None for no label."""
    classes = set(filter(None, values))
    if not all(map(_INTEGER.fullmatch, classes)):
        return objects(values)
    number_of: dict[str | None, int] = {label: int(label) for label in classes}
    numbers = list(map(number_of.get, values))
    return objects(numbers) if None in numbers else np.array(numbers)
