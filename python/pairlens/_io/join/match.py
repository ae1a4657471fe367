"""Rows join by key, or else by position, and never by position against evidence."""

from contextlib import suppress

from ..errors import InputError, listing
from ..roles import names as roles
from .keys import NO_ID, Key, Rows, spelling
from .pairs import Pair, Places, pairs_of

_BY_POSITION = f"or, if their rows are in the same order, give --id {NO_ID}"


def match(ours: Rows, theirs: Rows, id_column: str | None) -> tuple[Places, Key] | None:
    """Our row for each of their lines, and the key that gave it; None for by position."""
    pairs = [] if id_column == NO_ID else pairs_of(ours.keys, theirs.keys)
    if not theirs.is_encoder and (numbered := _by_row(ours, theirs, pairs)):
        return numbered
    if links := [pair for pair in pairs if pair.joins]:
        best = max(
            links, key=lambda p: (p.overlap == 1, p.ours.is_unique, p.is_named, p.has_one_name)
        )
        places = _by_key(best)
        _refuse_witnesses(ours, theirs, pairs, places or range(ours.length), best)
        return None if places is None else (places, best.theirs)
    unmatched = [pair for pair in pairs if pair.is_about_items]
    if unmatched and not any(pair.confirms_position() for pair in unmatched):
        ids = " against ".join(
            listing(k.values[:3]) for k in (unmatched[0].ours, unmatched[0].theirs)
        )
        raise InputError(
            f"{unmatched[0]} do not match ({ids}); write the ids alike, {_BY_POSITION}"
        )
    chosen = [key for key in (*theirs.keys, *ours.keys) if key.is_chosen and key.numbers]
    if chosen and not unmatched:
        return _by_number(ours, theirs, chosen[0])
    if ours.length != theirs.length:
        raise InputError(
            f"{theirs.table.path} has {theirs.length:,} rows, but {ours.table.path} has "
            f"{ours.length:,}; {_advice(ours, theirs)}"
        )
    _refuse_witnesses(ours, theirs, pairs, range(ours.length), None)
    if id_column != NO_ID and not unmatched:
        _refuse_lone_keys(ours, theirs, pairs)
    return None


def _by_row(ours: Rows, theirs: Rows, pairs: list[Pair]) -> tuple[Places, Key] | None:
    """By the column `row` that commands write, unless ids or texts say otherwise."""
    if theirs.table.is_list or not (name := theirs.table.find(roles.ROW)):
        return None
    key = Key(theirs.table, name)
    is_ours = any(map(theirs.table.find, (roles.WHY, roles.PREDICTED)))
    is_other = not key.is_varied or key.is_counter or ours.table.find(roles.ROW)  # As on a plate.
    if _stray_line(key, ours.length) is not None or (
        theirs.length == ours.length and is_other and not is_ours
    ):
        return None
    places = [_row_number(value, ours.length) for value in key.values]
    for pair in (pair for pair in pairs if pair.is_about_items):
        is_same_id = pair.has_one_name and pair.is_named
        if pair.differs(places) if is_same_id else pair.first_moved(places) is not None:
            return None
    return places, key


def _row_number(text: str | None, count: int) -> int | None:
    """However a spreadsheet or a keyboard wrote it."""
    with suppress(ValueError):
        number = float((text or "").removesuffix(",0").removesuffix(",00"))
        return int(number) if number.is_integer() and 0 <= number < count else None
    return None


def _stray_line(key: Key, count: int) -> int | None:
    return next((k for k, v in enumerate(key.values) if v and _row_number(v, count) is None), None)


def _by_key(pair: Pair) -> Places | None:
    ours, theirs = pair.ours, pair.theirs
    if ours.values == theirs.values:
        return None
    for row, value in enumerate(ours.values):
        if value in theirs.rows and ours.rows[value] != row:
            raise InputError(
                f"{ours.table.path}: {ours.place(row)} and {ours.place(ours.rows[value])} have the "
                f"same id, {value!r:.60}, in {ours.name!r}; give both files an id column"
            )
    # Ids that we lack are of other items, unless they are ours, shifted or respelled.
    if strangers := [value for value in theirs.rows if value not in ours.rows]:
        is_shifted = (
            ours.is_numbering and theirs.is_numbering and len(ours.rows) == len(theirs.rows)
        )
        missed = {spelling(value) for value in ours.rows if value not in theirs.rows}
        for value in (value for value in strangers if is_shifted or spelling(value) in missed):
            raise InputError(
                f"{theirs.table.path}: {theirs.place(theirs.rows[value])} has {value!r:.60}, "
                f"which {ours} seems to write otherwise; write the ids alike, {_BY_POSITION}"
            )
    return list(map(ours.rows.get, theirs.values))


def _by_number(ours: Rows, theirs: Rows, key: Key) -> tuple[Places, Key]:
    """By the numbers in a key of one side. They count from 0, unless they pass the end."""
    other = ours if key in theirs.keys else theirs
    start = max(0, max(key.numbers) + 1 - other.length)
    if (
        min(key.numbers) < start
        or (start > 1 and len(key.rows) != other.length)
        or not (other is ours or key.is_unique)
    ):
        raise InputError(
            f"{other.table.path} has no {key.name!r}, and {key} does not number its "
            f"{other.length:,} rows; give it that column, {_BY_POSITION}"
        )
    lines = {number - start: row for row, number in enumerate(key.numbers)}
    return [n - start for n in key.numbers] if other is ours else [
        *map(lines.get, range(other.length))
    ], key


def _refuse_witnesses(
    ours: Rows, theirs: Rows, pairs: list[Pair], places: Places, link: Pair | None
) -> None:
    """No other column of both tables may put a line in another row than `link` or its position."""
    is_weak = link is None or link.theirs.is_counter  # A labelling tool numbers its own rows.
    for pair in () if link and link.is_chosen else (pair for pair in pairs if pair is not link):
        if pair.is_index:  # pandas renumbers rows freely, so only a shuffle shows.
            is_witness = link is None and pair.ours.rows.keys() == pair.theirs.rows.keys()
        elif pair.is_about_items:  # Any two columns of small numbers overlap.
            is_witness = pair.is_text or pair.has_one_name or is_weak > pair.theirs.is_counter
        else:  # Each encoder may have guesses of its own.
            is_witness = is_weak and pair.has_one_name and not theirs.is_encoder
        if is_witness and (line := pair.first_moved(places)) is not None:
            advice = (
                f"choose with {pair.flag}"
                if pair.ours.is_unique
                else "give both files an id column"
            )
            row, how = places[line] or 0, repr(link.theirs.name) if link else "position"
            raise InputError(
                f"{theirs.table.path}: {theirs.table.place(line)} is {pair.ours.place(row)} of "
                f"{ours.table.path} by its {how}, but another by its {pair.theirs.name!r}; "
                f"{advice}, {f'or {link.flag}' if link else _BY_POSITION}"
            )


def _refuse_lone_keys(ours: Rows, theirs: Rows, pairs: list[Pair]) -> None:
    if ours.table.is_partitioned != theirs.table.is_partitioned:
        raise InputError(
            f"{ours.table.path} and {theirs.table.path} share no ids, and one was sorted into "
            f"partitions when it was written; give both an id column, {_BY_POSITION}"
        )
    if any(
        pair.is_index and pair.ours.values == pair.theirs.values and not pair.ours.is_counter
        for pair in pairs
    ):
        return
    for key in (*theirs.keys, *ours.keys):
        is_key = key.is_named or key.is_index or (key.is_text and not key.is_prose)
        if not (is_key and key.is_varied) or key.is_writers_index:
            continue
        repeats = key.is_named and key in theirs.keys and not theirs.is_encoder
        repeats = repeats and len(key.rows) < len(key.values) - key.values.count(None)
        if repeats or (key.is_numbering and not key.is_counter):
            other = ours if key in theirs.keys else theirs
            fault = "repeats some ids" if repeats else "numbers the rows in another order"
            raise InputError(
                f"{key} {fault}, and {other.table.path} has no such key; if its numbers are that "
                f"file's rows, give --id {key.name}, {_BY_POSITION}"
            )


def _advice(ours: Rows, theirs: Rows) -> str:
    """For tables of different lengths that share no key."""
    table = theirs.table
    if theirs.is_encoder:
        return "every encoder must have the same rows"
    for key in (key for key in theirs.keys if key.name.lower() == roles.ROW):
        line = _stray_line(key, ours.length) or 0
        return f"its rows count from 0, and {table.place(line)} has {key.values[line]!r:.40}"
    for key in (key for key in theirs.keys if (key.is_named or key.is_index) and key.numbers):
        return f"if its {key.name!r} holds rows from 0, give --id {key.name}"
    if table.is_list and theirs.length > ours.length:
        first = table.values(next(iter(table.columns)))[0]
        return f"if its first line is a header, give {roles.address(table, f'{first!s:.60}')}"
    return "give both files an id column"
