"""A vector in one cell: a list, or its text."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

import numpy as np

from ..._base.limits import MAX_WIDTH
from .cells import Array, Place, fault_in, stack_blocks

# vector  = sparse | [name] open vector [keywords] close | item (separator item)* [separator]
# item    = number | "number" | name(number) | [number]
# One kind of separator serves a whole cell.
_SPARSE = (
    re.compile(r"\((?P<size>\d+), ?\[(?P<indices>[\d, ]*)\], ?\[(?P<values>[^][]*)\]\)"),  # Spark
    re.compile(r"SparseVector\((?P<size>\d+), ?\{(?P<pairs>[^{}]*)\}\)"),  # PySpark
    re.compile(r"\{(?P<pairs>[^{}]*)\}(?P<one>/)(?P<size>\d+)"),  # pgvector
)
_KEYWORDS = re.compile(r",\s*(dtype|device|grad_fn|requires_grad|shape)=.*(?=\))", re.DOTALL)
_OPENING = re.compile(r"""(?:[A-Za-z][\w.]*)?([\[({"'])""")
_CLOSING = dict(zip("[({\"'", "])}\"'", strict=True))
_QUOTED_ITEM = re.compile(r"""["']([-+.\w]+)["']""")
_CALLED_ITEM = re.compile(r"\b[A-Za-z][\w.]*\(([-+.\w]+)(?:, *\w+=[^()]*)?\)")
_LISTED_ITEM = re.compile(r"\[\s*([-+.\w]+)\s*\]")
_WHOLE_THEN_COMMA = re.compile(r"(^|[,\s])[-+]?\d+,\d")
_SPLIT_DECIMAL = re.compile(r"(^|,)-0,\d|,0\d")  # Nobody prints the whole numbers -0 and 05.
_DECIMAL_COMMAS = "its commas may be decimal commas; write the vector like [0.5, -1234.5]"
_NESTED = "this is a list of vectors; pool or flatten them"


def to_vector(cell: Any) -> Array:
    """A list of numbers, Spark's record of one, or the text that prints either."""
    if isinstance(cell, str):
        cell = _parse(cell.strip())
    elif isinstance(cell, dict) and "size" in cell and "values" in cell:
        if cell.get("indices") is None:
            cell = cell["values"]
        else:
            cell = _dense(cell["size"], cell["indices"], cell["values"])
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
    for form in _SPARSE:
        if match := form.fullmatch(text):
            return _sparse(**match.groupdict())
    body = _unwrapped(text)
    if ":" in body:
        raise ValueError("it looks sparse, and does not say how wide it is; save it dense")
    if any(bracket in body for bracket in "[({"):
        raise ValueError(_NESTED)
    separator = next((mark for mark in ";|," if mark in body), None)
    if "," in body and (separator != "," or _has_decimal_commas(body)):
        raise ValueError(_DECIMAL_COMMAS)
    return body.removesuffix(separator or "").split(separator)


def _unwrapped(text: str) -> str:
    """The items of a cell, as bare numbers between their separators."""
    if '"' in text or "'" in text:
        text = _QUOTED_ITEM.sub(r"\1", text)
    if "(" in text:
        text = _KEYWORDS.sub("", _CALLED_ITEM.sub(r"\1", text))
    if text.count("[") > 1:
        text = _LISTED_ITEM.sub(r"\1", text)
    while opening := _OPENING.match(text):
        if text[opening.end() :][-1:] != _CLOSING[opening[1]]:
            raise ValueError(
                f"the vector opens with {opening[1]!r} and ends in {text[-12:]!r}; "
                "a spreadsheet cuts a cell short at 32,767 characters"
            )
        text = text[opening.end() : -1].strip()
    return text


def _has_decimal_commas(body: str) -> bool:
    """As in 0,5 1,25 and 0,5, 1,25. With no space at all, only 05 and -0 give them away."""
    if " " not in body:
        return "." not in body and bool(_SPLIT_DECIMAL.search(body))
    return body.count(",") > body.count(", ") and bool(_WHOLE_THEN_COMMA.search(body))


def _sparse(
    size: str, indices: str = "", values: str = "", pairs: str = "", one: str = ""
) -> Array:
    if pairs:
        entries = [pair.partition(":") for pair in pairs.split(",")]
        indices, values = (",".join(entry[part] for entry in entries) for part in (0, 2))
    places = [int(index) - bool(one) for index in indices.split(",") if indices]
    return _dense(int(size), places, values.split(",") if values else [])


def _dense(size: int, indices: Sequence[float], values: Sequence[Any]) -> Array:
    if size > MAX_WIDTH:
        raise ValueError(f"this sparse vector has width {size:,}, and the limit is {MAX_WIDTH:,}")
    if not len({i for i in indices if 0 <= i < size}) == len(indices) == len(values):
        raise ValueError(f"this sparse vector needs one value for each index, all below {size:,}")
    vector = np.zeros(size)
    vector[np.array(indices, np.intp)] = to_vector([*values, 0])[:-1]
    return vector


def stack_vectors(cells: Iterable[Any], name: str, place: Place) -> Array:
    def vector(row: int, cell: Any) -> Array:
        try:
            return to_vector(cell).astype(np.float64, copy=False)[None]
        except ValueError as error:
            raise ValueError(f"{place(row)}, column {name!r}: {error}") from None

    return stack_blocks(starmap(vector, enumerate(cells)), place)
