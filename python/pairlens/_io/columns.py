"""Which fields of a source are the embeddings, and which the labels."""

import shlex
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np

from . import names as roles
from .cells import Field, Kind, is_blank
from .source import InputError, Source, listing, warn

_MANY_COLUMNS = 8  # So many numbered columns are as likely an embedding as a list column is.


class NoEmbeddings(InputError):
    """A file that is sound, and about something else."""


def embedding_fields(source: Source, wanted: str | None, taken: Collection[str]) -> list[list[str]]:
    """The fields of each encoder in a source. `taken` are those that serve as labels or ids."""
    free = {name: field for name, field in source.fields.items() if name not in taken}
    if wanted is not None:
        return _chosen(source, wanted, free)
    vectors = [name for name, field in free.items() if field.kind is Kind.VECTOR]
    vectors = [name for name in vectors if not roles.has_role(name)] or (
        [] if source.is_table else vectors
    )
    numbers = [
        name for name, field in free.items() if field.is_number and not _has_role(name, free)
    ]
    if vectors:
        groups = _series(numbers) if source.is_table else {}
        rivals = [f"{prefix}*" for prefix, group in groups.items() if len(group) >= _MANY_COLUMNS]
        return [[only(source, vectors + rivals, "embeddings")]]
    for name, field in free.items():
        if field.kind is Kind.OTHER and not source.is_table:
            source.values(name)  # It may be the embeddings: an array of objects explains itself.
    if not numbers:
        raise NoEmbeddings(f"{source.path} holds no embeddings; it has {_summary(source)}")
    if not source.is_table:
        return [[only(source, numbers, "embeddings")]]
    return [_dimensions(source, free, numbers)]


def label_field(source: Source, id_column: str | None) -> str:
    """The field that holds the labels, in a file that was given for them."""
    names = [name for name in source.fields if name != id_column]
    if len(source.fields) == 1:
        return next(iter(source.fields))
    for is_likely in (roles.is_plain_label, roles.is_label):
        if likely := [name for name in names if is_likely(name)]:
            return only(source, likely, "labels")
    rest = [
        name
        for name in names
        if source.fields[name].kind in (Kind.TEXT, Kind.WHOLE)
        and not (roles.is_plain_id(name) or roles.is_index(name) or roles.is_text(name))
        and name != roles.WHY
    ]
    if len(rest) > 1:
        rest = [name for name in rest if not roles.is_id(name)] or rest
    if rest == roles.by_position(2) and is_distinct(source.fields["column1"]):
        return "column2"
    if not rest:
        raise InputError(f"{source.path} has no column of labels; it has {_summary(source)}")
    return only(source, rest, "labels")


def is_distinct(field: Field) -> bool:
    """Whether the first values could be ids."""
    return (
        field.kind in (Kind.TEXT, Kind.WHOLE)
        and not any(map(is_blank, field.sample))
        and len(set(map(str, field.sample))) == len(field.sample)
    )


def _example(source: Source, name: str) -> str:
    return shlex.quote(f"{source.path}:{name}")


def only(source: Source, names: list[str], what: str) -> str:
    if len(names) > 1:
        raise InputError(
            f"{source.path} has several candidates for the {what}: {listing(names)}; "
            f"choose one, as in {_example(source, names[0])}"
        )
    return names[0]


def _summary(source: Source) -> str:
    kinds = {Kind.OTHER: "not real numbers", Kind.WHOLE: "whole numbers", Kind.FRACTION: "numbers"}
    return listing(
        f"{name} ({kinds.get(field.kind, field.kind.name.lower())})"
        for name, field in source.fields.items()
    )


def _has_role(name: str, fields: dict[str, Field]) -> bool:
    partner = fields.get({"y": "x", "Y": "X"}.get(name, ""))
    is_coordinate = partner is not None and partner.is_number
    return roles.has_role(name) and not is_coordinate


def _chosen(source: Source, wanted: str, free: dict[str, Field]) -> list[list[str]]:
    """A name, or names and patterns between commas."""
    names: list[str] = []
    for part in [wanted] if source.find(wanted) else wanted.split(","):
        if "*" in part and not source.find(part):
            matches = [
                name
                for name, field in free.items()
                if fnmatchcase(name, part)
                and (field.is_number or field.kind is Kind.VECTOR)
                and (field.kind is Kind.FRACTION or not _has_role(name, free))
            ]
            names += matches or [source.require(part)]
        else:
            names.append(source.require(part))
    names = list(dict.fromkeys(names))
    if vectors := [name for name in names if source.fields[name].kind is Kind.VECTOR]:
        if len(vectors) < len(names) and "*" not in wanted:
            raise InputError(f"{source.path}: {wanted!r} mixes vectors with single values")
        return [[name] for name in vectors]
    return [names]


def _series(names: list[str]) -> dict[str, list[str]]:
    """Numbered columns, by their common prefix."""
    groups = defaultdict(list)
    for name in names:
        if split := roles.series(name):
            groups[split[0]].append(name)
    return {prefix: group for prefix, group in groups.items() if len(group) > 1}


def _dimensions(source: Source, fields: dict[str, Field], numbers: list[str]) -> list[str]:
    """Tell a table's dimensions from the other numbers in it, and say what is left out."""
    groups = _series(numbers)
    if 2 * sum(map(len, groups.values())) >= len(numbers) and groups:
        prefix = only(source, [f"{prefix}*" for prefix in groups], "embeddings")[:-1]
        if prefix in ("", "column"):
            kept = _without_edges(source, fields, groups[prefix], prefix)
        else:  # A member that holds no numbers is a fault to report, not a column to pass over.
            members = {name: split for name in fields if (split := roles.series(name))}
            kept = sorted((n for n in members if members[n][0] == prefix), key=members.__getitem__)
    else:
        kept = [name for name in numbers if not _is_counter(fields[name])] or numbers
        whole = [name for name in kept if fields[name].kind is Kind.WHOLE]
        if 0 < len(whole) < len(kept):
            raise InputError(
                f"{source.path}: {listing(whole)} may be ids, labels or dimensions. Name the "
                f"dimensions, as in {_example(source, ','.join(kept[:2]))}, or take every "
                f"column of numbers with {_example(source, '*')}"
            )
        if len(whole) > 1:
            warn(source.path, f"read all of {listing(kept)} as dimensions; none may be an id")

    # Ids and labels are whole numbers, so `heat_index` may be a measurement after all.
    doubtful = {
        name
        for name, field in fields.items()
        if field.kind is (Kind.FRACTION if roles.has_role(name) else Kind.EMPTY)
    }
    if unused := doubtful.union(numbers).difference(kept):
        left_out = listing(name for name in fields if name in unused)
        warn(
            source.path,
            f"{left_out} left out of the dimensions; {_example(source, '*')} takes all numbers",
        )
    return kept


def _without_edges(
    source: Source, fields: dict[str, Field], names: list[str], prefix: str
) -> list[str]:
    """Columns with no real names: ids and labels are the whole numbers at either end."""
    fractions = [i for i, name in enumerate(names) if fields[name].kind is Kind.FRACTION]
    if not fractions:
        if _is_counter(fields[names[0]]):
            return names[1:]
        if prefix:
            warn(source.path, "it has no header, so every column of numbers is a dimension")
        return names
    first, last = fractions[0], fractions[-1]
    return [
        name
        for i, name in enumerate(names)
        # A unit that never fires is a dimension still.
        if first <= i <= last or len(set(fields[name].sample)) == 1
    ]


def _is_counter(field: Field) -> bool:
    try:
        steps = np.diff(np.array(field.sample, float))
    except (TypeError, ValueError):
        return False
    return field.kind is Kind.WHOLE and len(steps) > 2 and bool((steps == 1).all())
