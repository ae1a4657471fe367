"""Rows are paired by position, but never against the indices of pandas objects."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any


def require_one_order(arguments: Mapping[str, Any]) -> None:
    """Refuse two arguments about one set of rows whose indices hold the same values otherwise."""
    seen: dict[tuple[bool, int], tuple[str, Any]] = {}
    for name, is_second_set, index in _indices(arguments):
        other, first = seen.setdefault((is_second_set, len(index)), (name, index))
        if not index.equals(first) and index.isin(first).all() and first.isin(index).all():
            raise ValueError(
                f"{other} and {name} have the same index in different orders; to pair their rows "
                f"by index, pass {name}.loc[{other}.index], or by position, {name}.to_numpy()"
            )


def _indices(arguments: Mapping[str, Any]) -> Iterator[tuple[str, bool, Any]]:
    pandas = sys.modules["pandas"]
    kinds = pandas.Series, pandas.DataFrame
    for name, value in arguments.items():
        if isinstance(value, kinds):
            yield name, name == "against", value.index
        elif isinstance(value, dict) or (isinstance(value, tuple | list) and len(value) == 2):
            for key, part in value.items() if isinstance(value, dict) else enumerate(value):
                # A pair of `groups` has those of the second set last. Two shards share no rows.
                if isinstance(part, kinds) and (name != "X" or isinstance(value, dict)):
                    is_second_set = name == "against" or (name, key) == ("groups", 1)
                    yield f"{name}[{key!r}]", is_second_set, part.index
