"""Python values to strict JSON and back.

A value is stored as two things: the plain JSON that any reader would expect (an array is
nested lists, a dataclass is an object), and a note of what that loses (dtype, shape, tuple or
list, NaN or None). The note is None where nothing is lost.
"""

import dataclasses
import datetime
import math
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

_MICROSECOND = datetime.timedelta(microseconds=1)
# Labels that are stored as text: note -> (type, write, read). A datetime is also a date.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], object]]] = {
    "bytes": (bytes, lambda raw: raw.decode("latin-1"), lambda text: text.encode("latin-1")),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda span: str(span // _MICROSECOND),
        lambda text: int(text) * _MICROSECOND,
    ),
    "datetime64": (
        np.datetime64,
        str,
        lambda text: np.datetime64(text, "D") if text == "NaT" else np.datetime64(text),
    ),
    "complex": (complex, str, complex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "uuid": (UUID, str, UUID),
}
_COLLECTIONS = {"list": list, "tuple": tuple, "frozenset": frozenset}


def encode(value: Any) -> tuple[Any, Any]:
    """The plain JSON form of `value`, and its note. An unknown type becomes its `str`."""
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if value is None or isinstance(value, int | str):
        return value, None
    if isinstance(value, float):
        return (value, None) if math.isfinite(value) else (_spell_float(value), "float")
    if dataclasses.is_dataclass(value):
        fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        plain, notes = _encode_named(fields)
        return plain, {"type": "record", "items": notes}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            plain, notes = _encode_named(value)
            return plain, {"type": "dict", "items": notes} if notes else None
        pairs, notes = _encode_items([key, item] for key, item in value.items())
        return pairs, {"type": "pairs", "items": notes}
    for name, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            items, notes = _encode_items(value)
            return items, {"type": name, "items": notes} if notes or name != "list" else None
    for name, (kind, write, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return write(value), name
    return str(value), None


def decode(plain: Any, note: Any, hint: Any) -> Any:
    """Undo `encode`. A dataclass is looked for in the type `hint`: a file never names code."""
    if note is None:
        return plain
    if note == "float":
        return math.nan if plain is None else float(plain)
    if isinstance(note, str):
        return _AS_TEXT[note][2](plain)
    kind, notes = note["type"], note.get("items", {})
    if kind == "array":
        return _decode_array(plain, note)
    if kind == "record":
        return _decode_record(plain, notes, hint)
    if kind == "dict":
        return {key: decode(item, notes.get(key), hint) for key, item in plain.items()}
    items = _decode_items(plain, notes, hint)
    return dict(items) if kind == "pairs" else _COLLECTIONS[kind](items)


def _spell_float(value: float) -> str | None:
    """Strict JSON has no NaN or infinity. Python and JavaScript both parse this spelling."""
    return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def _encode_named(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    plain, notes = {}, {}
    for name, value in values.items():
        plain[name], note = encode(value)
        if note is not None:
            notes[name] = note
    return plain, notes


def _encode_items(values: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
    plain, notes = _encode_named({str(place): value for place, value in enumerate(values)})
    return list(plain.values()), notes


def _decode_items(plain: list[Any], notes: dict[str, Any], hint: Any) -> list[Any]:
    return [decode(item, notes.get(str(place)), hint) for place, item in enumerate(plain)]


def _encode_array(array: NDArray[Any]) -> tuple[Any, dict[str, Any]]:
    note = {"type": "array", "dtype": array.dtype.str, "shape": list(array.shape)}
    if array.dtype.kind in "biuU":
        return array.tolist(), note
    if array.dtype.kind == "f":
        special = ~np.isfinite(array)
        cells = array.astype(np.float64).astype(object)
        cells[special] = [_spell_float(value) for value in array[special]]
        return cells.tolist(), note
    items, notes = _encode_items(array.flat)  # labels of other types, in one flat list
    return items, {
        **note,
        "dtype": array.dtype.str if array.dtype.kind != "T" else "|O",
        "items": notes,
    }


def _decode_array(plain: Any, note: dict[str, Any]) -> NDArray[Any]:
    dtype = np.dtype(note["dtype"])
    if "items" not in note:  # NumPy reads None as NaN, and "Infinity" as inf
        return np.array(plain, dtype=dtype).reshape(note["shape"])
    items = _decode_items(plain, note["items"], None)
    return np.fromiter(items, dtype=object).astype(dtype).reshape(note["shape"])


def _decode_record(plain: dict[str, Any], notes: dict[str, Any], hint: Any) -> Any:
    """The dataclass in `hint` that has most of the stored fields. Other keys are ignored.

    A field that was renamed has its old name in its metadata, under "was".
    """

    def stored_fields(record: type) -> dict[str, str]:
        fields = (f for f in dataclasses.fields(record) if f.init)
        keys = ((f.name, key) for f in fields for key in (f.metadata.get("was"), f.name))
        return {name: key for name, key in keys if key in plain}

    record = max(_dataclasses_in(hint), key=lambda record: len(stored_fields(record)))
    hints, keys = typing.get_type_hints(record), stored_fields(record).items()
    return record(**{name: decode(plain[key], notes.get(key), hints[name]) for name, key in keys})


def _dataclasses_in(hint: Any) -> Iterator[type]:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        yield hint
    for argument in typing.get_args(hint):
        yield from _dataclasses_in(argument)
