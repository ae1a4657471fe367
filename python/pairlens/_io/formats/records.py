"""From a text file to whole records, with their lines, in which a separator always parts cells."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from .table import open_bytes

# Larger blocks leave the cache, and smaller ones repeat each column's setup. Set on 768 columns.
_BLOCK_BYTES = 2**22
_THREADS = min(pa.cpu_count(), 8)  # Each holds a block.
# UTF-8 has none of these bytes. The first ends a cell that was in quotes, the second stands for a
# separator within it, and the others hold places while many cells are changed at once.
QUOTED, _INNER, _BETWEEN, _QUOTE, _NEXT = (bytes([byte]) for byte in range(0xFB, 0x100))

Record = tuple[int, bytes]  # The line on which it starts, and its text.


class Layout(NamedTuple):
    separator: bytes = b"\n"  # Which makes each line one value.
    has_quotes: bool = False
    skipped: int = 0  # Lines above the table: a title, or a note for its reader.
    has_words: bool = False  # Each line is a word and its vector, as word2vec and GloVe write.
    promised: int | None = None  # The number of rows that word2vec's note states.
    has_row_names: bool = False  # The header lacks the title of the first column.
    has_bare_na: bool = False  # Text is in quotes, so NA without them is no value, as in R.
    has_decimal_commas: bool = False

    def records(self, path: Path) -> Iterator[Record]:
        mark, lines = self.separator, islice(enumerate(_lines(path), 1), self.skipped, None)
        opening = b'"(?:(?<![^%b]")|(?<=[%b] "))' % (mark, mark)  # Not the quote of 5" disk.
        # One match takes a run of quoted cells, which is far quicker. R writes a quote as \".
        within = b'""|"(?<=[^"]")[%b]"(?=[^"])' % mark + b'|"(?<=\\\\")' * (mark == b" ")
        quoted = re.compile(b'%b([^"]*(?:(?:%b)[^"]*)*)([^%b\r\n]*)' % (opening, within, mark))
        changes = [(b'\\"', _QUOTE)] * (mark == b" ") + [(b'""', _QUOTE), (b'"%b"' % mark, _NEXT)]
        changes += [(mark, _INNER), (_NEXT, QUOTED + mark), (_QUOTE, b'"')]
        for line, text in lines:
            if self.has_quotes and b'"' in text:
                pieces = quoted.split(text)  # What is outside quotes, inside, and the closing one.
                while faults := set(pieces[2::3]) - {b'"'}:
                    if faults != {b""} or not (more := _up_to_a_quote(lines)):
                        raise ValueError(
                            f"line {line} has a quote that is not closed at the end of its cell; "
                            'put such a cell in quotes, and write each " inside it as ""'
                        )
                    pieces = quoted.split(text := text + more)
                inside = _BETWEEN.join(pieces[1::3])
                for old, new in changes:
                    inside = inside.replace(old, new)
                pieces[1::3] = inside.split(_BETWEEN)[: len(pieces) // 3]
                pieces[2::3] = [QUOTED] * (len(pieces) // 3)
                text = b"".join(pieces)
            if mark == b" ":
                text = mark.join(filter(None, text.rstrip().replace(b"\t", mark).split(mark)))
            yield line, text.rstrip(b"\r\n")

    def texts(self, cells: Sequence[bytes]) -> list[str]:
        """Cells of records, as they were meant."""
        if self.has_bare_na:
            cells = [b"" if cell == b"NA" else cell for cell in cells]
        joined = _BETWEEN.join(cells).replace(QUOTED, b"").replace(_INNER, self.separator)
        return [cell.decode() for cell in joined.split(_BETWEEN)]

    def is_blank(self, text: bytes) -> bool:
        return not text[-1:].isalnum() and not text.strip(b" \t\xc2\xa0" + self.separator + QUOTED)


def map_blocks(work: Callable[[list[Record]], Any], records: Iterable[Record]) -> Iterator[Any]:
    """Work on blocks of records in threads, and read only a little ahead of them."""
    with ThreadPoolExecutor(_THREADS) as pool:
        block: list[Record] = []
        size, jobs = 0, deque[Future[Any]]()
        for record in records:
            if size > _BLOCK_BYTES:
                jobs.append(pool.submit(work, block))
                block, size = [], 0
            if len(jobs) > _THREADS:
                yield jobs.popleft().result()
            block.append(record)
            size += len(record[1])
        jobs += [pool.submit(work, block)] if block else []
        yield from (job.result() for job in jobs)


def _lines(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as file:
        for text in file:
            if not text.isascii():
                text = text.decode("utf-8-sig").encode()  # Checks it, and drops a byte-order mark.
            yield from text.splitlines(True) if b"\r" in text.removesuffix(b"\r\n") else [text]


def _up_to_a_quote(lines: Iterator[Record]) -> bytes:
    """The next lines, through the first that may close a cell; nothing if none does."""
    texts = []
    for _, text in lines:
        texts.append(text)
        if b'"' in text.replace(b'""', b""):
            return b"".join(texts)
    return b""
