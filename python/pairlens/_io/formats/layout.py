"""How a table in text is laid out: where it starts, its separator and its quotes."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .cells import Kind, kind_of
from .records import QUOTED, Layout
from .table import IsName, open_text

_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t ]*', re.IGNORECASE)  # Excel's first line.
_COUNTS = re.compile(r'"?(\d+)"?([\s,;])+"?(\d+)"?[\s,;]*')  # word2vec's: rows and width.
_QUOTED_CELL = re.compile(r'"(?<![^\t;, \r\n]")([^"]*(""[^"]*)*)("|$)')  # Not 5" disk.
# As spreadsheets write numbers. Beside tabs, 1,234 may be a thousand, and 1,2 a list.
_DECIMAL_COMMA = {";": r'(^|;)"?-?\d+,\d+([eE]|"?(;|$))', "\t": r'(^|\t)"?-?0,\d\d+"?(\t|$)'}
_MOST_TITLES = 10

Rows = list[list[str]]  # In which a cell that was in quotes is one word, after a quote.


def find_layout(path: Path, suffix: str, is_name: IsName) -> Layout:
    """The separator that best makes a table of the first lines; else each line is one value."""
    with open_text(path) as file:
        filled = (pair for pair in enumerate(file) if pair[1].strip(' \t\r\n,;"'))
        numbered = {number: line.rstrip("\r\n") for number, line in islice(filled, 50)}
    numbers, head, marks = [*numbered, 0], list(numbered.values()), "\t;, "
    if head and (declared := _DECLARED.fullmatch(head[0])):
        numbers, head, marks = numbers[1:], head[1:], declared[1]
    if len(head) > 1 and (counts := _COUNTS.fullmatch(head[0].strip())):
        mark = " " if counts[2].isspace() else counts[2]
        if len(_split(head[1].rstrip(",;"), mark)) == int(counts[3]) + 1 > 2:
            return Layout(mark.encode(), mark != " ", numbers[1], True, int(counts[1]))
    if _are_words_and_numbers(head[:20]):
        return Layout(b" ", has_words=True)

    def is_title(cell: str) -> bool:
        return is_name(cell.strip(' "'))

    text = "\n".join(head).replace('\\""', '"').replace('\\"', "")  # R writes a quote as \".
    lines = _QUOTED_CELL.sub(lambda c: '"' + re.sub(r"\W", "_", c[1][:40]), text).split("\n")
    tables = {}
    for mark in marks:
        rows = [_split(line, mark) for line in lines]
        has_row_names = _has_row_names(rows, mark, is_title)
        start = 0 if has_row_names else _count_titles(rows, is_title)
        rows = rows[start:]
        if has_row_names or len(marks) == 1 or _is_table(rows, mark, suffix, is_title):
            has_commas = re.search(_DECIMAL_COMMA.get(mark, "$."), text, re.M)
            layout = Layout(
                mark.encode(),
                has_quotes=mark != " " or any(map(_is_quoted, rows[0] + rows[-1])),
                skipped=numbers[start],
                has_row_names=has_row_names,
                has_bare_na=all(map(_is_quoted, rows[0])) and '"' in "".join(lines[1:]),
                has_decimal_commas=bool(has_commas) and not re.search(r"\t-?\d+\.\d", text),
            )
            is_even = has_row_names or len(rows[0]) == len(rows[1 % len(rows)])
            tables[layout] = any(map(is_title, rows[0])), is_even or mark == "\t", -start
    if tables:
        layout = max(tables, key=tables.__getitem__)
        return _with_sound_quotes(path, layout) if layout.separator == b"\t" else layout

    is_quoted = _is_quoted(lines[0]) and all(_is_quoted(x) or x.strip() == "NA" for x in lines)
    # R calls a lone vector x.
    is_from_r = is_quoted and (lines[0] == '"x' or is_title(lines[0]) or "NA" in lines)
    start = next((k for k, line in enumerate(lines[:_MOST_TITLES]) if " " not in line.strip()), 0)
    has_title = start and suffix != ".txt" and is_title(lines[start])
    layout = Layout(skipped=numbers[start] if has_title else 0, has_bare_na=is_quoted)
    if suffix != ".csv" and not is_from_r:
        return layout
    # A spreadsheet that would part columns by semicolons leaves commas as they are.
    are_bare = any("," in line.rstrip(", ") for line in lines[1:]) and "," not in lines[0]
    return layout._replace(separator=b";" if are_bare else b",", has_quotes=True)


def _split(line: str, mark: str) -> list[str]:
    return (re.findall(r"[^ \t]+", line) or [""]) if mark == " " else line.split(mark)


def _is_quoted(cell: str) -> bool:
    return bool(re.fullmatch(r' *"\w* *', cell))


def _count_numbers(cells: list[str], kinds: tuple[Kind, ...] = (Kind.FRACTION, Kind.WHOLE)) -> int:
    return sum(kind_of(cell) in kinds for cell in cells)


def _is_data(cells: list[str]) -> bool:
    fractions = _count_numbers(cells, (Kind.FRACTION,))
    return fractions > 1 or _count_numbers(cells) > max(2, len(cells) / 2)


def _are_words_and_numbers(head: list[str]) -> bool:
    """GloVe's text, whose words may be commas and quotes."""
    rows = [_split(line, " ") for line in head]
    words = [
        row[0] for row in rows if kind_of(row[0]) is Kind.TEXT and not re.search('.[,;"]', row[0])
    ]
    if 2 * len({*words}) <= len(rows) or len(set(map(len, rows))) != 1 or "\t" in "".join(head):
        return False
    with suppress(ValueError):
        first, *_ = (list(map(float, row[1:])) for row in rows)
        return len(first) > 1 and first[:2] not in ([0, 1], [1, 2])  # Those number the columns.
    return False


def _count_titles(rows: Rows, is_name: IsName) -> int:
    """Lines above a header: above the one with most names, or else those that are half empty."""
    top = rows[: min(_MOST_TITLES, len(rows) - 1)]
    names = [sum(map(is_name, row)) * (len(row) == len(rows[k + 1])) for k, row in enumerate(top)]
    if max(names, default=0) > 1:
        return names.index(max(names))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for start, row in enumerate(top):
        if 2 * filled[start] > max(filled) or not row[0]:
            below, titles = _count_numbers(rows[start + 1]), rows[:start]
            is_apart = all(len(title) < len(row) and not _count_numbers(title) for title in titles)
            is_header = names[start] or not row[0] or _count_numbers(row) < below
            return start if is_header or (below and is_apart) else 0
    return 0


def _is_table(rows: Rows, mark: str, suffix: str, is_name: IsName) -> bool:
    """A label or a text may hold a comma or a space, so those take numbers or a header."""
    cells = rows[0]
    if len(cells) < 2 or 2 * sum(len(row) > 1 for row in rows) < len(rows):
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
    return is_named or all(map(_is_quoted, cells)) or _is_data(rows[1])


def _has_row_names(rows: Rows, mark: str, is_name: IsName) -> bool:
    """R's write.table starts each row with a name, and gives that column no title."""
    titles, body = rows[0], rows[1:-1] or rows[1:]  # The last of the first lines may be cut.
    if not body or any(len(row) != len(titles) + 1 or not row[-1].strip() for row in body):
        return False
    names = [row[0] for row in body]
    if len(set(names)) < len(names) or is_name(names[0]) or _count_numbers(titles):
        return False
    # Beside commas, the extra cell is more likely a comma within one.
    is_plain = (
        len(titles) > 1 and (mark in "\t " or names[0] == "1") and _count_numbers(body[0][1:])
    )
    return bool(is_plain and not _count_numbers(names, (Kind.FRACTION,))) or all(
        map(_is_quoted, titles + names)
    )


def _with_sound_quotes(path: Path, layout: Layout) -> Layout:
    """pandas and Excel quote TSV as they do CSV. Most other writers leave quotes as they are."""
    with suppress(ValueError):
        texts = (text for _, text in layout.records(path) if not layout.is_blank(text))
        least = next(texts).count(b"\t")
        if all(text.count(b"\t") >= least for text in texts if QUOTED in text):
            return layout
    return layout._replace(has_quotes=False)
