"""Results as versioned JSON."""

import json
import os
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from .atomic import FilePath, write_text
from .codec import decode, encode

FORMAT_VERSION = 1

_Loaded = TypeVar("_Loaded", bound="Stored")


class Stored:
    """Base of the results, each a ``@dataclass(frozen=True, eq=False)``.

    A field holds numbers, text, labels, None, arrays, tuples, lists, dicts or other
    dataclasses. Its annotation must resolve at run time, since loading reads it.
    """

    # Properties that the JSON form carries for its readers, and that loading ignores.
    _derived: ClassVar[tuple[str, ...]] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result as plain dicts, lists, numbers and text: what `to_json` writes.

        NaN becomes None, and infinity the text "Infinity". The key "types" holds what
        `from_json` needs to restore dtypes, shapes and labels.
        """
        fields, note = encode(self)
        names = [*(["verdict"] if hasattr(type(self), "verdict") else []), *self._derived]
        return {
            "format_version": FORMAT_VERSION,
            "result": type(self).__name__,
            **{name: encode(getattr(self, name))[0] for name in names},
            **fields,
            "types": note["items"],
        }

    def to_json(self, path: FilePath | None = None) -> str:
        """The result as strict, versioned JSON; also written to `path`, if one is given."""
        text = json.dumps(self.to_dict(), allow_nan=False)
        if path is not None:
            write_text(path, text + "\n")
        return text

    @classmethod
    def from_json(cls: type[_Loaded], source: FilePath) -> _Loaded:
        """Load what `to_json` or ``--json`` wrote: `source` is the text, or a file that holds it.

        Raises
        ------
        ValueError
            If it holds another kind of result, is damaged, or is in a newer format.
        """
        is_text = isinstance(source, str) and source.lstrip().startswith("{")
        where = "the JSON text" if is_text else os.fspath(source)
        try:
            stored = json.loads(os.fspath(source) if is_text else Path(source).read_bytes())
        except ValueError as error:
            raise ValueError(f"{where} is not valid JSON: {error}") from None
        if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
            raise ValueError(f"{where} is not a pairlens result: it has no format_version")
        if stored["format_version"] > FORMAT_VERSION:
            raise ValueError(
                f"{where} has format_version {stored['format_version']}, and this pairlens "
                f"reads up to {FORMAT_VERSION}; upgrade pairlens"
            )
        if stored.get("result") != cls.__name__:
            raise ValueError(f"{where} holds {stored.get('result')!r}, not {cls.__name__!r}")
        try:
            return decode(stored, {"type": "record", "items": stored["types"]}, cls)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{where} is a damaged {cls.__name__}: {error!r}") from error

    def __eq__(self, other: object) -> bool:
        """Equal in every field, with NaN equal to NaN."""
        return encode(self) == encode(other) if type(other) is type(self) else NotImplemented
