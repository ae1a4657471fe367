"""Single values: their kinds, numbers in text, and text that a spreadsheet would change."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Place = Callable[[int], str]  # Where the user will find a row.

# Also what was meant as a number, such as "1,5" or "(2)": it must be refused, not passed over.
_NUMBER_LIKE = re.compile(r"[-+−(]?(\d[\d.,\s]*|[.,]\d+)(e[-+]?\d+)?[-)%]?|[-+]?(nan|inf)", re.I)
_VECTOR_LIKE = re.compile(
    r"""(?=\[|.*[\s,])[\w.]*"?[\[({][\[({\s]*([\w.]+\()?["']?[-+]?(\.?\d|nan|inf).*[\])}]("|/\d+)?""",
    re.DOTALL,
)
_PUNCTUATION = str.maketrans('[](){},;|"', " " * 10)

# What a spreadsheet would run, in its full-width forms too. A plain number such as -1 is safe.
FORMULA = re.compile(r"(?!-[0-9]*\.?[0-9]+\Z)\s*[-=+@－＝＋＠]|[\t\r]")
# What it would save as another number, or as a date: 007, 1.10, 1e5, 50%, 1/2, 12:30, SEPT2.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?![a-z])"
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,10})(\.\d{0,8}[1-9])?\Z"
_RESPELLED = re.compile(
    rf"(?!{_PLAIN_NUMBER})(?=\D*\d)([-+\d.,:/ %()$€£]|(?<=\d)e(?=.)|[ap]m|{_MONTH})+\Z", re.I
)
# Either, for the page in which a person makes up classes.
FRAGILE_IN_JAVASCRIPT = f"^(?:{FORMULA.pattern}|{_RESPELLED.pattern})".replace(r"\Z", "$")


class Kind(Enum):
    VECTOR = auto()
    FRACTION = auto()
    WHOLE = auto()
    TEXT = auto()
    EMPTY = auto()
    OTHER = auto()


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str | bytes):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def most(answers: Iterable[object]) -> bool:
    counts = Counter(map(bool, answers))
    return counts[True] > counts[False]


def variety(cells: Iterable[Any]) -> float:
    """The share of the values that are distinct."""
    texts = [str(cell) for cell in cells if not is_blank(cell)]
    return len(set(texts)) / max(1, len(texts))


def is_fragile(text: str) -> bool:
    """Whether a spreadsheet would not give this text back."""
    return bool(FORMULA.match(text) or _RESPELLED.match(text))


def unguarded(text: str) -> str:
    """Without the apostrophe that keeps fragile text as it is."""
    return text[1:] if text[:1] == "'" and is_fragile(text.lstrip("'")) else text


def is_spark_vector(keys: Iterable[str]) -> bool:
    """Whether these are the keys of the record in which Spark stores a sparse or dense vector."""
    return set(keys) | {"type"} == {"type", "size", "indices", "values"}


def kind_of(cell: Any) -> Kind:
    if isinstance(cell, list | np.ndarray):
        if not len(cell):
            return Kind.EMPTY
        return Kind.OTHER if kind_of(cell[0]) in (Kind.TEXT, Kind.OTHER) else Kind.VECTOR
    if isinstance(cell, dict) and is_spark_vector(cell):
        return Kind.VECTOR
    if is_blank(cell):
        return Kind.EMPTY
    if isinstance(cell, int | float | np.number):
        return Kind.WHOLE if float(cell).is_integer() else Kind.FRACTION
    if not isinstance(cell, str):
        return Kind.OTHER
    text = cell.strip()
    with suppress(ValueError):  # float() would take 1_000.
        return Kind.WHOLE if float(text.replace("_", "?")) % 1 == 0 else Kind.FRACTION
    if _VECTOR_LIKE.fullmatch(text):
        return Kind.VECTOR
    if sum(map(text.count, ".;|")) > 1 and len(parts := text.translate(_PUNCTUATION).split()) > 1:
        return Kind.VECTOR if all(map(_NUMBER_LIKE.fullmatch, parts)) else Kind.TEXT
    return Kind.FRACTION if text.count(".") < 2 and _NUMBER_LIKE.fullmatch(text) else Kind.TEXT


def fault_in(cell: Any) -> str | None:
    """Why a cell is no number."""
    with suppress(TypeError, ValueError):
        float(cell)
        return None
    if is_blank(cell):
        return "a number is missing; drop or fill that row"
    advice = "; write numbers like -1234.5, with a decimal point and no other separator"
    return f"{cell!r:.60} is not a number{advice if _NUMBER_LIKE.fullmatch(str(cell)) else ''}"


def stack_blocks(blocks: Iterable[Array], place: Place, expected: int = 0) -> Array:
    """Blocks of rows, end to end. The result grows in place, so it is never held twice."""
    matrix, end = np.empty((0, 1)), 0
    for block in blocks:
        matrix = matrix if end else np.empty((expected, *block.shape[1:]), block.dtype)
        if block.shape[1:] != matrix.shape[1:]:
            own, first = (math.prod(rows.shape[1:]) for rows in (block, matrix))
            raise ValueError(f"{place(end)} has {own} numbers, but {place(0)} has {first}")
        matrix = matrix.astype(np.promote_types(matrix.dtype, block.dtype), copy=False)
        if (end := end + len(block)) > len(matrix):
            matrix.resize((end + end // 16, *block.shape[1:]), refcheck=False)
        matrix[end - len(block) : end] = block
    matrix.resize((end, *matrix.shape[1:]), refcheck=False)
    return matrix


def objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))
