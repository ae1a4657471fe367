"""A vector in one cell: a list, or its text."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

import numpy as np

from ..._base.limits import MAX_WIDTH
from .cells import Array, Place, fault_in, is_spark_vector, stack_blocks

_SPARK = re.compile(r"\((\d+), ?\[([\d, ]*)\], ?\[([^][]*)\]\)")  # (3,[0,2],[0.5,1.5])
_PYSPARK = re.compile(r"SparseVector\((?P<size>\d+), ?\{(?P<pairs>[^{}]*)\}\)")
_PGVECTOR = re.compile(r"\{(?P<pairs>[^{}]*)\}/(?P<size>\d+)")  # Its indices count from 1.
_KEYWORD = re.compile(r",\s*[a-z_]+=(\([^()]*\)|[^,()]*)")  # dtype=float32, shape=(3,)
_CALLED = re.compile(r"\b[A-Za-z][\w.]*(?=[\[(])")  # array(, np.float32(, Float32[
_BRACKETS = str.maketrans("", "", "[](){}\"'")
_TWO_LISTS = re.compile(r"[,;\s][-+.\w\"']+\s*[\])}][\])},\s]*[\[({]")
_WHOLE_THEN_COMMA = re.compile(r"(^|[,\s])[-+]?\d+,\d")
_SPLIT_DECIMAL = re.compile(r"(^|,)-0,\d|,0\d")  # Nobody prints the whole numbers -0 and 05.
_NESTED = "this is a list of vectors; pool or flatten them"


def to_vector(cell: Any) -> Array:
    """A list of numbers, Spark's record of one, or the text that prints either."""
    if isinstance(cell, str):
        cell = _parse(cell.strip())
    elif isinstance(cell, dict) and is_spark_vector(cell):
        size, indices, values = cell["size"], cell["indices"], cell["values"]
        cell = values if indices is None else _dense(size, indices, values)
    if not isinstance(cell, list | np.ndarray) or not len(cell):
        raise ValueError("the vector is missing; drop or fill that row")
    if len(cell) == 1 and isinstance(cell[0], list | np.ndarray):
        return to_vector(cell[0])  # A batch of one, as a model returns it.
    if isinstance(cell, np.ndarray) and cell.ndim == 1:
        return cell
    if isinstance(cell[0], list | np.ndarray):
        raise ValueError(_NESTED)
    try:
        return np.fromiter(map(float, cell), np.float64, len(cell))
    except (TypeError, ValueError):
        raise ValueError(next(filter(None, map(fault_in, cell)))) from None


def _parse(text: str) -> list[str] | Array:
    if "..." in text or "…" in text:
        raise ValueError(
            "the vector was cut short with '...' when it was printed; "
            "save vector.tolist(), or write Parquet"
        )
    if found := _SPARK.fullmatch(text):
        indices, values = (part.split(",") if part else [] for part in found.groups()[1:])
        return _dense(int(found[1]), list(map(int, indices)), values)
    if found := _PYSPARK.fullmatch(text) or _PGVECTOR.fullmatch(text):
        pairs = [pair.partition(":") for pair in found["pairs"].split(",") if pair]
        places = [int(index) - (found.re is _PGVECTOR) for index, _, _ in pairs]
        return _dense(int(found["size"]), places, [value for _, _, value in pairs])
    if "(" in text or text[:1].isalpha():
        text = _CALLED.sub("", _KEYWORD.sub("", text))
    body, text = text.translate(_BRACKETS).strip(), text.strip("\"'")
    if text.startswith(("[", "(", "{")) and not text.endswith(("]", ")", "}")):
        raise ValueError(
            f"the vector opens with {text[0]!r} and ends in {text[-12:]!r}; "
            "a spreadsheet cuts a cell short at 32,767 characters"
        )
    if ":" in text:
        raise ValueError("it looks sparse, and does not say how wide it is; save it dense")
    if len(text) - len(body) > 4 and _TWO_LISTS.search(text):
        raise ValueError(_NESTED)
    separator = next((mark for mark in ";|," if mark in body), None)
    if "," in body and (separator != "," or _has_decimal_commas(body)):
        raise ValueError("its commas may be decimal commas; write the vector like [0.5, -1234.5]")
    return body.removesuffix(separator or "").split(separator)


def _has_decimal_commas(body: str) -> bool:
    """As in 0,5 1,25 and 0,5, 1,25. With no space at all, only 05 and -0 give them away."""
    if " " not in body:
        return "." not in body and bool(_SPLIT_DECIMAL.search(body))
    return body.count(",") > body.count(", ") and bool(_WHOLE_THEN_COMMA.search(body))


def _dense(size: int, indices: Sequence[float], values: Sequence[Any]) -> Array:
    if size > MAX_WIDTH:
        raise ValueError(f"this sparse vector has width {size:,}, and the limit is {MAX_WIDTH:,}")
    if not len({i for i in indices if 0 <= i < size}) == len(indices) == len(values):
        raise ValueError(f"this sparse vector needs one value for each index, all below {size:,}")
    vector = np.zeros(size)
    vector[np.array(indices, np.intp)] = to_vector([*values, 0])[:-1]
    return vector


def stack_rows(rows: Iterable[Any], names: Sequence[str], place: Place) -> Array:
    """Each row is a vector under one name, or a list with a number for each of the names."""

    def block(row: int, cells: Any) -> Array:
        try:
            return to_vector(cells).astype(np.float64, copy=False)[None]
        except ValueError as error:
            odd = next((k for k, cell in enumerate(cells) if fault_in(cell)), 0) if names[1:] else 0
            raise ValueError(f"{place(row)}, column {names[odd]!r}: {error}") from None

    return stack_blocks(starmap(block, enumerate(rows)), place)
