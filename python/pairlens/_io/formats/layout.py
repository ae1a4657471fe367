"""How a table in text is laid out: where it starts, its separator and its quotes."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .cells import Kind, kind_of, most
from .records import Layout
from .table import IsName, open_text

_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t ]*', re.IGNORECASE)  # Excel's first line.
_COUNTS = re.compile(r' *"?(\d+)"?([\t ,;])+"?(\d+)"?[\s,;]*')  # word2vec's: rows and width.
_QUOTED_CELL = re.compile(r'"(?<![^\t;, \r\n]")([^"]*(""[^"]*)*)("|$)')  # Not 5" disk.
_QUOTED_TSV_CELL = re.compile(r'"(?<![^\t]")[^"]*(""[^"]*)*"(?![^\t])')
# As spreadsheets write numbers. Beside tabs, 1,234 may be a thousand, and 1,2 a list.
_DECIMAL_COMMA = {";": r'(^|;)"?-?\d+,\d+([eE]|"?(;|$))', "\t": r'(^|\t)"?-?0,\d\d+"?(\t|$)'}
_MOST_TITLES = 10

Rows = list[list[str]]  # In which a cell that was in quotes is a quote and one word.


def find_layout(path: Path, suffix: str, is_name: IsName) -> Layout:
    """The separator that best makes a table of the first lines; else each line is one value."""
    with open_text(path) as file:
        filled = (pair for pair in enumerate(file) if pair[1].strip(' \t\r\n,;"'))
        numbered = {number: line.rstrip("\r\n") for number, line in islice(filled, 50)}
    numbers, head, marks = list(numbered), list(numbered.values()), "\t;, "
    if head and (declared := _DECLARED.fullmatch(head[0])):
        numbers, head, marks = numbers[1:], head[1:], declared[1]
    if not head:
        return Layout(",", has_quotes=True, skipped=len(numbered))
    if head[1:] and (counts := _COUNTS.fullmatch(head[0])):
        n_rows, mark, width = counts.groups()
        if len(_split(head[1].rstrip(",;\t"), mark)) == int(width) + 1 > 2:
            return Layout(mark, mark != " ", numbers[1], has_words=True, promised=int(n_rows))
    if _are_words_and_numbers(head[:20]):
        return Layout(" ", has_words=True)

    text = "\n".join(head).replace('\\""', '"').replace('\\"', "")  # R writes a quote as \".
    lines = _QUOTED_CELL.sub(lambda c: '"' + re.sub(r"\W", "_", c[1][:40]), text).split("\n")
    merits = {}
    for mark in marks:
        rows = [_split(line, mark) for line in lines]
        has_row_names = _has_row_names(rows, mark, is_name)
        start = 0 if has_row_names else _count_titles(rows, numbers, is_name)
        rows = rows[start:]
        if has_row_names or len(marks) == 1 or _is_table(rows, mark, suffix, is_name):
            has_commas = mark in _DECIMAL_COMMA and re.search(_DECIMAL_COMMA[mark], text, re.M)
            layout = Layout(
                mark,
                has_quotes=mark != " " or any(map(_is_quoted, rows[0] + rows[-1])),
                skipped=numbers[start],
                has_row_names=has_row_names,
                quotes_all_text=all(map(_is_quoted, rows[0])) and '"' in "".join(lines[1:]),
                has_decimal_commas=bool(has_commas) and not re.search(r"\t-?\d+\.\d", text),
            )
            is_even = has_row_names or mark == "\t" or len(rows[0]) == len(rows[:2][-1])
            merits[layout] = any(map(is_name, rows[0])), is_even, -start
    if not merits:
        return _list_layout(lines, numbers, suffix, is_name)
    layout = max(merits, key=merits.__getitem__)
    if layout.separator == "\t" and not _has_sound_quotes(path, layout):
        return layout._replace(has_quotes=False, quotes_all_text=False)
    return layout


def _list_layout(lines: list[str], numbers: list[int], suffix: str, is_name: IsName) -> Layout:
    """One value a line. What stands above a lone name, such as `label`, is a title."""
    is_quoted = _is_quoted(lines[0]) and all(_is_quoted(x) or x.strip() == "NA" for x in lines)
    # R calls a lone vector x.
    is_from_r = is_quoted and (lines[0] == '"x' or is_name(lines[0]) or "NA" in lines)
    top = [line for line in lines[:_MOST_TITLES] if suffix != ".txt" and lines.count(line) == 1]
    header = next((line for line in top if is_name(line) and " " not in line), None)
    layout = Layout(
        skipped=numbers[lines.index(header)] if header else 0, quotes_all_text=is_from_r
    )
    # A spreadsheet that would part columns by semicolons leaves commas as they are.
    if suffix == ".csv" and not any("," in line.rstrip(", ") for line in lines):
        layout = layout._replace(separator=",")
    return layout._replace(has_quotes=suffix == ".csv" or is_from_r)


def _split(line: str, mark: str) -> list[str]:
    return re.split(" +", line.strip(" ")) if mark == " " else line.split(mark)


def _is_quoted(cell: str) -> bool:
    return bool(re.fullmatch(r' *"\w* *', cell))


def _count_numbers(cells: list[str], kinds: tuple[Kind, ...] = (Kind.FRACTION, Kind.WHOLE)) -> int:
    return sum(kind_of(cell) in kinds for cell in cells)


def _are_words_and_numbers(head: list[str]) -> bool:
    """GloVe's text, whose words may be commas and quotes."""
    rows = [_split(line, " ") for line in head]
    words = {w for w, *_ in rows if kind_of(w) is Kind.TEXT and not re.search('.[,;"\t]', w)}
    if 2 * len(words) <= len(rows) or len(set(map(len, rows))) > 1:
        return False
    with suppress(ValueError):
        first, *_ = (list(map(float, row[1:])) for row in rows)
        return len(first) > 1 and first[:2] not in ([0, 1], [1, 2])  # Those number the columns.
    return False


def _count_titles(rows: Rows, numbers: list[int], is_name: IsName) -> int:
    """Lines above a header: above the one with most names, or else half empty or set apart."""
    top = rows[: min(_MOST_TITLES, len(rows) - 1)]
    names = [sum(map(is_name, r)) if len(r) == len(rows[k + 1]) else 0 for k, r in enumerate(top)]
    if max(names, default=0) > 1:
        return names.index(max(names))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for start, row in enumerate(top):
        is_apart = numbers[start + 1] > numbers[start] + 1 and not names[start]
        if row[0] and (is_apart or 2 * filled[start] <= max(filled)):
            continue
        below = _count_numbers(rows[start + 1])
        is_header = names[start] or not row[0] or _count_numbers(row) < below
        are_short = all(len(r) < len(row) and not _count_numbers(r) for r in rows[:start])
        return start if is_header or (below and are_short) else 0
    return 0


def _is_table(rows: Rows, mark: str, suffix: str, is_name: IsName) -> bool:
    """A label or a text may hold a comma or a space, so those take numbers or a header."""
    cells = rows[0]
    if mark != " " and sum(map(is_name, cells)) > 1:
        return True
    if len(cells) < 2 or most(len(row) == 1 for row in rows):
        return False
    if mark == "\t" or cells[0].startswith(("[", "{")):
        return mark == "\t"
    if _count_numbers(cells) > max(1, len(cells) / 2):
        return True
    if mark != " ":
        return suffix == ".csv" or any(map(is_name, cells)) or all(map(_is_quoted, cells))
    width = len(cells) - (cells[0] == "#")  # np.savetxt makes its header a comment.
    if {len(row) for row in rows[1:-1] or rows[1:]} != {width}:
        return False
    is_named = sum(map(is_name, cells)) > 1 and cells[0] != rows[1][0]
    n_fractions, n_numbers = _count_numbers(rows[1], (Kind.FRACTION,)), _count_numbers(rows[1])
    has_numbers = n_fractions > 1 or n_numbers > max(2, width / 2)
    return is_named or has_numbers or all(map(_is_quoted, cells))


def _has_row_names(rows: Rows, mark: str, is_name: IsName) -> bool:
    """R's write.table starts each row with a name, and gives that column no title."""
    titles, body = rows[0], rows[1:-1] or rows[1:]  # The last of the first lines may be cut.
    if not body or any(len(row) != len(titles) + 1 or not row[-1].strip() for row in body):
        return False
    names = [row[0] for row in body]
    if len(set(names)) < len(names) or is_name(names[0]) or _count_numbers(titles):
        return False
    if all(map(_is_quoted, titles + names)):
        return True
    if len(titles) < 2 or _count_numbers(names, (Kind.FRACTION,)):
        return False
    # Beside commas and spaces, the extra cell is more likely one of those within a cell.
    if mark in ",;":
        return names[0] == "1" and _count_numbers(body[0][1:]) > 0
    return mark == "\t" or _count_numbers(body[0]) > 0


def _has_sound_quotes(path: Path, layout: Layout) -> bool:
    """pandas and Excel quote TSV as they do CSV. Most other writers leave quotes as they are."""
    with suppress(ValueError):
        rests = (_QUOTED_TSV_CELL.sub("", text) for _, text in layout.filled(path) if '"' in text)
        n_tabs = len(layout.cells(next(layout.filled(path)))) - 1
        return all(rest.count("\t") >= n_tabs and '\t"' not in f"\t{rest}" for rest in rests)
    return False
