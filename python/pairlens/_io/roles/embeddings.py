"""Which columns of a table are the embeddings."""

from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

from ..errors import InputError, listing, warn
from ..formats.cells import Kind, variety
from ..formats.table import Column, Table
from . import names as roles
from .unread import holds_unread_vectors

_MANY_COLUMNS = 8  # So many numbered columns are as likely an embedding as a list column is.

Columns = dict[str, Column]


def embedding_columns(table: Table, wanted: str, taken: Collection[str]) -> list[list[str]]:
    """The columns of each encoder in a table. `taken` are those that serve as labels or ids."""
    free = {name: column for name, column in table.columns.items() if name not in taken}
    if wanted:
        return _chosen(table, wanted, free)
    numbers = [name for name in free if free[name].is_number and not _has_role(name, free)]
    series = _series(numbers) if table.is_flat else {}
    lists = [name for name in free if free[name].kind is Kind.VECTOR]
    vectors = [name for name in lists if not roles.has_role(name)]
    if not (vectors or table.is_flat):  # An array may be called `image` or `target`.
        vectors = lists
    if any(roles.is_embedding(name) and "." not in name for name in vectors):
        vectors = [name for name in vectors if "." not in name]  # Nested ones are copies or parts.
    if not (is_named := any(map(roles.is_embedding, vectors))):
        _refuse_unread(table, free, vectors or numbers, by_name_only=bool(vectors or series))
    if vectors:
        for prefix, group in series.items():
            if len(group) >= _MANY_COLUMNS or (roles.hints_embedding(prefix) and not is_named):
                vectors.append(f"{prefix}*")
    elif not numbers:
        raise InputError(f"{table.path} holds no embeddings; it has {listing(table.columns)}")
    elif table.is_flat:
        return [_dimensions(table, free, numbers, series)]
    return [[roles.only(table, vectors or numbers, "embeddings")]]


def holds_embeddings(table: Table) -> bool:
    """As vectors or a numbered series, and not as a few numbers that may be about anything."""
    columns = {name: column for name, column in table.columns.items() if not roles.has_role(name)}
    numbers = [name for name, column in columns.items() if column.is_number]
    return bool(_series(numbers)) or any(column.kind is Kind.VECTOR for column in columns.values())


def may_hold_embeddings(table: Table) -> bool:
    """A few numbers will do, unless it is about other rows, as the tables of commands are."""
    has_fractions = any(column.kind is Kind.FRACTION for column in table.columns.values())
    return holds_embeddings(table) or (has_fractions and roles.ROW not in table.columns)


def _has_role(name: str, columns: Columns) -> bool:
    partner = columns.get({"y": "x", "Y": "X"}.get(name, ""))
    is_coordinate = partner is not None and partner.is_number
    is_measured = columns[name].kind is Kind.FRACTION and "_" in roles.words(name)  # heat_index
    return roles.has_role(name) and not (is_coordinate or is_measured)


def _series(names: list[str]) -> dict[str, list[str]]:
    """Numbered columns that stand out among `names`, by their common prefix."""
    groups = defaultdict(list)
    for name in names:
        if split := roles.series(name):
            groups[split[0]].append(name)
    series = {prefix: group for prefix, group in groups.items() if len(group) > 1}
    are_most = 2 * sum(map(len, series.values())) >= len(names)
    return series if are_most or any(map(roles.is_embedding, series)) else {}


def _chosen(table: Table, wanted: str, free: Columns) -> list[list[str]]:
    """A name, or names and patterns between commas."""
    names: list[str] = []
    for part in [wanted] if table.find(wanted) else wanted.split(","):
        matches = [
            name
            for name, column in free.items()
            if "*" in part and fnmatchcase(name, part)
            if column.kind is Kind.FRACTION or not _has_role(name, free)
            if column.is_number or column.kind is Kind.VECTOR
        ]
        names += matches or [table.require(part)]
    names = list(dict.fromkeys(names))
    vectors = [name for name in names if table.columns[name].kind is Kind.VECTOR]
    if 0 < len(vectors) < len(names) and "*" not in wanted:
        raise InputError(f"{table.path}: {wanted!r} mixes vectors with single values")
    return [[name] for name in vectors] or [names]


def _refuse_unread(table: Table, free: Columns, instead: list[str], *, by_name_only: bool) -> None:
    for name, column in free.items():
        if name not in instead and column.kind is Kind.OTHER and not (table.is_flat or instead):
            table.values(name)  # An array of objects explains itself.
        if holds_unread_vectors(name, column, by_name_only=by_name_only or not instead):
            others = [other for other in instead if other != name]
            choice = roles.address(table, "*" if len(others) > 4 else ",".join(others))
            advice = f". If the embeddings are {listing(others, 4)}, give {choice}"
            raise InputError(
                f"{table.path}: {name!r} looks like the embeddings, but holds cells like "
                f"{listing(column.sample[:1])}; save a list of numbers a row, in quotes in a CSV"
                f"{advice if others else ''}"
            )


def _dimensions(
    table: Table, free: Columns, numbers: list[str], series: dict[str, list[str]]
) -> list[str]:
    """Tell the dimensions from the other numbers of a table."""
    prefix = roles.only(table, [f"{each}*" for each in series], "embeddings")[:-1] if series else ""
    if prefix not in ("", "column"):
        # A member that holds no numbers is a fault to report, not a column to pass over.
        members = {name: split for name in free if (split := roles.series(name))}
        kept = sorted((n for n in members if members[n][0] == prefix), key=members.__getitem__)
    else:
        kept = series[prefix] if series else numbers
        has_fractions = any(free[name].kind is Kind.FRACTION for name in kept)
        if len(kept) > 1 and _holds_ids(free[kept[0]], beside_fractions=has_fractions):
            kept = kept[1:]
        whole = [name for name in kept if has_fractions and free[name].kind is Kind.WHOLE]
        if series:  # Ids and labels lie at the ends. A unit that never fires is a dimension still.
            whole = [n for n in whole if n in (kept[0], kept[-1]) and len({*free[n].sample}) > 1]
        if doubtful := whole or [n for n in kept if roles.has_role(n) and n.lower() != "y"]:
            raise InputError(
                f"{table.path}: {listing(doubtful)} may be ids, labels or dimensions. Give --id or "
                f"--labels, name the dimensions, as in {roles.address(table, ','.join(kept[:2]))}, "
                f"or take every column of numbers with {roles.address(table, '*')}"
            )
    if left_out := sorted(set(numbers) - set(kept), key=numbers.index):
        choice = roles.address(table, "*")
        warn(table.path, f"{listing(left_out)} left out of the dimensions; {choice} takes all")
    return kept


def _holds_ids(column: Column, *, beside_fractions: bool) -> bool:
    """Of a first column: whole numbers that count the rows or, beside fractions, never repeat."""
    if column.kind is not Kind.WHOLE or variety(column.sample) < 1 or len(column.sample) < 4:
        return False
    first = int(float(column.sample[0]))
    return beside_fractions or all(str(c) == str(first + k) for k, c in enumerate(column.sample))
