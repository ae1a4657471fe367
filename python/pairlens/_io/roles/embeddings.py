"""Which columns of a table are the embeddings."""

from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

from ..errors import InputError, NoEmbeddings, listing, warn
from ..formats.cells import Kind
from ..formats.table import Column, Table
from . import names as roles
from .unread import holds_unread_vectors

_MANY_COLUMNS = 8  # So many numbered columns are as likely an embedding as a list column is.

Columns = dict[str, Column]


def embedding_columns(table: Table, wanted: str | None, taken: Collection[str]) -> list[list[str]]:
    """The columns of each encoder in a table. `taken` are those that serve as labels or ids."""
    free = {name: column for name, column in table.columns.items() if name not in taken}
    if wanted is not None:
        return _chosen(table, wanted, free)
    numbers = [
        name for name, column in free.items() if column.is_number and not _has_role(name, free)
    ]
    series = _series(numbers) if table.is_flat else {}
    vectors = [name for name, column in free.items() if column.kind is Kind.VECTOR]
    vectors = [name for name in vectors if not roles.has_role(name)] or vectors * (
        not table.is_flat
    )
    if any(roles.is_embedding(name) and "." not in name for name in vectors):
        vectors = [name for name in vectors if "." not in name]  # Nested ones are copies or parts.
    is_named = any(map(roles.is_embedding, vectors))
    if not is_named:
        _refuse_unread(table, free, vectors or numbers, by_name_only=bool(vectors or series))
    if vectors:
        rivals = [
            f"{prefix}*"
            for prefix, group in series.items()
            if len(group) >= _MANY_COLUMNS or (roles.hints_embedding(prefix) and not is_named)
        ]
        return [[roles.only(table, vectors + rivals, "embeddings")]]
    if not numbers:
        raise NoEmbeddings(f"{table.path} holds no embeddings; it has {listing(table.columns)}")
    if not table.is_flat:
        return [[roles.only(table, numbers, "embeddings")]]
    return [_dimensions(table, free, numbers, series)]


def holds_embeddings(table: Table) -> bool:
    """As vectors or a numbered series, and not as a few numbers that may be about anything."""
    columns = {name: column for name, column in table.columns.items() if not roles.has_role(name)}
    numbers = [name for name, column in columns.items() if column.is_number]
    return bool(_series(numbers)) or any(column.kind is Kind.VECTOR for column in columns.values())


def may_hold_embeddings(table: Table) -> bool:
    kinds = {column.kind for column in table.columns.values()}
    is_ours = {roles.ROW, roles.PREDICTED} <= table.columns.keys()
    return not is_ours and (holds_embeddings(table) or Kind.FRACTION in kinds)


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
            raise InputError(
                f"{table.path}: {name!r} looks like the embeddings, but holds cells like "
                f"{listing(column.sample[:1])}; save a list of numbers a row, in quotes in a CSV"
                + f". If the embeddings are {listing(others, 4)}, give {choice}"
                * bool(others)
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
        whole = [name for name in kept if free[name].kind is Kind.WHOLE]
        if len(kept) > 1 and _holds_ids(free[kept[0]], beside_fractions=len(whole) < len(kept)):
            kept, whole = kept[1:], whole[1:]
        if series:  # Ids and labels lie at the ends. A unit that never fires is a dimension still.
            whole = [name for name in whole if name in (kept[0], kept[-1])]
            whole = [name for name in whole if len(set(free[name].sample)) > 1]
        doubtful = whole * any(free[name].kind is Kind.FRACTION for name in kept)
        if doubtful := doubtful or [n for n in kept if roles.has_role(n) and n.lower() != "y"]:
            raise InputError(
                f"{table.path}: {listing(doubtful)} may be ids, labels or dimensions. Give --id or "
                f"--labels, name the dimensions, as in {roles.address(table, ','.join(kept[:2]))}, "
                f"or take every column of numbers with {roles.address(table, '*')}"
            )
    if left_out := [name for name in numbers if name not in set(kept)]:
        choice = roles.address(table, "*")
        warn(table.path, f"{listing(left_out)} left out of the dimensions; {choice} takes all")
    return kept


def _holds_ids(column: Column, *, beside_fractions: bool) -> bool:
    """Of a first column: whole numbers that count the rows or, beside fractions, never repeat."""
    if column.kind is not Kind.WHOLE or column.variety < 1 or len(column.sample) < 4:
        return False
    first = int(float(column.sample[0]))
    counted = map(str, range(first, first + len(column.sample)))
    return beside_fractions or list(map(str, column.sample)) == list(counted)
