"""From the labels as they were written to classes."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from difflib import get_close_matches

import numpy as np

from ..errors import InputError, warn
from ..formats.cells import Array, objects
from ..formats.table import Table
from .values import Values

_INTEGER = re.compile(r"0|-?[1-9]\d*", re.ASCII)
_NAN = ("nan", "NaN")  # As Python prints no value.
# As other programs do. Among words, any of them may also be a class.
_MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None")
_SETTLE = "or list the classes in --classes FILE"


def settle(
    written: Sequence[tuple[Table, Values]],
    classes: Collection[str] | None,
    unlabeled: str | None,
    *,
    are_classes: bool = True,
) -> dict[str | None, str | None]:
    """The class, or None, that each value means."""
    first: dict[str | None, Table] = {}
    for table, values in written:
        first |= {value: table for value in dict.fromkeys(values) if value not in first}
    words = [value for value in first if value is not None and value != unlabeled]
    if unlabeled is not None and unlabeled not in first:
        warn(written[0][0].path, f"no label is {unlabeled!r}, the value given for unlabelled rows")

    def refuse(value: str, cause: str) -> InputError:
        table, values = next(
            pair for pair in written if pair[0] is first[value] and value in pair[1]
        )
        return InputError(
            f"{table.path}: {table.place(values.index(value))} has {value!r:.60}, {cause}"
        )

    numbers = [word for word in words if _INTEGER.fullmatch(word)]
    marks = [word for word in words if word.lower() in map(str.lower, _NAN + _MISSING)]
    blanks = marks if numbers and len(numbers) + len(marks) == len(words) else _NAN
    words = [word for word in words if word not in blanks or word in (classes or ())]
    meaning: dict[str | None, str | None] = dict.fromkeys(first)
    spellings: dict[str, list[str]] = {}
    for word in words if classes is None else classes:
        spellings.setdefault(_folded(word), []).append(word)
    for word in words:
        alike = spellings.get(_folded(word), [])
        meaning[word] = alike[0] if len(alike) == 1 or _folded(word) in ("true", "false") else word
        if classes is not None:
            if meaning[word] not in classes:
                nearest = get_close_matches(word, classes, 1, 0)[0]
                raise refuse(word, f"which is not among the classes; the nearest is {nearest!r}")
        elif first[word].is_settled:
            continue
        elif word in _MISSING and are_classes:
            raise refuse(word, f"which may be no label; give --unlabeled {word!r}, {_SETTLE}")
        elif meaning[word] != alike[0] and (first[word].is_typed or first[alike[0]].is_typed):
            cause = f"which differs only in case or spacing from {alike[0]!r:.60}"
            raise refuse(word, f"{cause}; correct one, {_SETTLE}")
        elif are_classes and any(_splits_into(word, mark, spellings) for mark in "#;,|"):
            raise refuse(word, f"which is several labels; give one a row, {_SETTLE}")
    return meaning


def _folded(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def _splits_into(label: str, mark: str, others: Collection[str]) -> bool:
    return mark in label and all(_folded(part) in others for part in label.split(mark))


def as_labels(values: Values) -> Array:
    """Integers if every label is one, else text; None for no label."""
    classes = set(values) - {None}
    if not all(value and _INTEGER.fullmatch(value) for value in classes):
        return objects(values)
    numbers = list(map({value: value and int(value) for value in classes}.get, values))
    return objects(numbers) if None in numbers else np.array(numbers)
