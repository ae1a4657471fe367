"""Rows join by key, or else by position, and never by position against evidence."""

import re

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
        link = max(links, key=Pair.merit)
        places = _by_key(link)
        _refuse_witnesses(ours, theirs, pairs, places or range(ours.length), link)
        if places and link.ours.is_assumed and theirs.length == ours.length and not link.is_chosen:
            raise InputError(
                f"{link} are in different orders, and {ours.table.path} has no ids; put both in "
                f"its order, or, if the first is so already, give {link.flag}"
            )
        return None if places is None else (places, link.theirs)
    unmatched = [pair for pair in pairs if pair.is_about_items]
    if unmatched and not any(pair.confirms_position() for pair in unmatched):
        pair = max(unmatched, key=lambda pair: pair.is_text)
        raise InputError(
            f"{pair} do not match ({listing(pair.ours.values[:3])} against "
            f"{listing(pair.theirs.values[:3])}); write the ids alike, {_BY_POSITION}"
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
    places = [_row_number(value, ours.length) for value in key.values]
    is_ours = any(map(theirs.table.find, (roles.WHY, roles.PREDICTED)))
    is_other = not key.is_varied or key.is_counter or ours.table.find(roles.ROW)  # As on a plate.
    is_full = theirs.length == ours.length
    if places.count(None) > key.values.count(None) or (is_full and is_other and not is_ours):
        return None
    for pair in pairs:
        is_own = pair.theirs.name == name and not pair.has_one_name
        if pair.is_about_items and not is_own and pair.contradicts(places):
            is_from_tool = pair.theirs.is_counter or roles.annotators(theirs.table)
            if is_from_tool and not (pair.is_text or pair.is_chosen or key.is_counter):
                raise InputError(
                    f"{key} and its {pair.theirs.name!r} name different rows of {ours.table.path}; "
                    f"choose with --id {name}, or {pair.flag}"
                )
            return None
    return places, key


def _row_number(text: str | None, count: int) -> int | None:
    found = re.fullmatch(r"(\d{1,18})(,0+)?", text or "")  # A spreadsheet may add decimals.
    return int(found[1]) if found and int(found[1]) < count else None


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
            len(ours.rows) == len(theirs.rows) and ours.is_numbering and theirs.is_numbering
        )
        missed = {spelling(value) for value in ours.rows if value not in theirs.rows}
        if odd := next((v for v in strangers if is_shifted or spelling(v) in missed), None):
            raise InputError(
                f"{theirs.table.path}: {theirs.place(theirs.rows[odd])} has {odd!r:.60}, "
                f"which {ours} seems to write otherwise; write the ids alike, {_BY_POSITION}"
            )
    return list(map(ours.rows.get, theirs.values))


def _by_number(ours: Rows, theirs: Rows, key: Key) -> tuple[Places, Key]:
    """By the numbers in a key of one side. They count from 0, unless they pass the end."""
    other = ours if key in theirs.keys else theirs
    start = max(0, max(key.numbers) + 1 - other.length)
    numbers = [number - start for number in key.numbers]
    is_start_clear = start <= 1 or len(key.rows) == other.length
    if min(numbers) < 0 or not is_start_clear or not (other is ours or key.is_unique):
        raise InputError(
            f"{other.table.path} has no {key.name!r}, and {key} does not number its "
            f"{other.length:,} rows; give it that column, {_BY_POSITION}"
        )
    if other is ours:
        return numbers, key
    row_of = {line: row for row, line in enumerate(numbers)}
    return list(map(row_of.get, range(other.length))), key


def _refuse_witnesses(
    ours: Rows, theirs: Rows, pairs: list[Pair], places: Places, link: Pair | None
) -> None:
    """No other column of both tables may put a line in another row than `link` or its position."""
    is_weak = link is None or link.theirs.is_counter  # A labelling tool numbers its own rows.
    for pair in pairs:
        if pair is link or (link and link.is_chosen):
            continue
        if pair.is_index:  # pandas renumbers rows freely, so only a shuffle shows.
            is_witness = link is None and pair.ours.rows.keys() == pair.theirs.rows.keys()
        elif pair.is_about_items:  # Any two columns of small numbers overlap.
            is_stronger = is_weak and not pair.theirs.is_counter
            is_witness = pair.is_text or pair.has_one_name or is_stronger
        else:  # Each encoder may have guesses of its own.
            is_witness = is_weak and pair.has_one_name and not theirs.is_encoder
        if is_witness and (line := pair.first_moved(places)) is not None:
            is_key = pair.ours.is_unique and pair.overlap
            advice = f"choose with {pair.flag}" if is_key else "give both files an id column"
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
        p.is_index and p.ours.values == p.theirs.values and not p.ours.is_counter for p in pairs
    ):
        return  # The two were shuffled together.
    for key in (*theirs.keys, *ours.keys):
        is_key = key.is_named or key.is_index or (key.is_text and not key.is_prose)
        if not (is_key and key.is_varied) or key.is_writers_index:
            continue
        other = ours if key in theirs.keys else theirs
        has_repeats = len(key.rows) + key.values.count(None) < len(key.values)
        if has_repeats and key.is_named and other is ours and not theirs.is_encoder:
            fault = "repeats some ids"
        elif key.is_numbering and not key.is_counter:
            fault = "numbers the rows in another order"
        else:
            continue
        cure = f"if its numbers are that file's rows, give --id {key.name}"
        raise InputError(
            f"{key} {fault}, and {other.table.path} has no such key; "
            f"{cure if key.numbers else 'give it that column'}, {_BY_POSITION}"
        )


def _advice(ours: Rows, theirs: Rows) -> str:
    """For tables of different lengths that share no key."""
    if theirs.is_encoder:
        return "every encoder must have the same rows"
    for key in theirs.keys:
        strays = [v for v in key.rows if _row_number(v, ours.length) is None]
        if key.name.lower() == roles.ROW and strays:
            return (
                f"its rows count from 0, and {key.place(key.rows[strays[0]])} has {strays[0]!r:.40}"
            )
        if (key.is_named or key.is_index) and key.numbers and not theirs.table.find(roles.ROW):
            return f"if its {key.name!r} holds rows from 0, give --id {key.name}"
    if theirs.table.is_list and theirs.length == ours.length + 1:
        first = f"{theirs.table.values(*theirs.table.columns)[0]:.60}"
        return f"if its first line is a header, give {roles.address(theirs.table, first)}"
    return "give one line a row, or give both files an id column"
