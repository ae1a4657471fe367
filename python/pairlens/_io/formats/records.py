"""From a text file to whole records, and from a record to its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .table import open_text

csv.field_size_limit(2**31 - 1)  # A cell may print a long vector.

_QUOTED_OR_NA = re.compile(r'("[^"]*")|(?<![^,;\t ])NA(?![^,;\t ])')

Record = tuple[int, str]  # The line on which it starts, and its text.


class Layout(NamedTuple):
    separator: str = "\N{UNIT SEPARATOR}"  # No text has one, so each line is one value.
    has_quotes: bool = False
    skipped: int = 0  # Lines above the table: a title, or a note for its reader.
    has_words: bool = False  # Each line is a word and its vector, as word2vec and GloVe write.
    promised: int | None = None  # The number of rows that word2vec's note states.
    has_row_names: bool = False  # The header lacks the title of the first column.
    quotes_all_text: bool = False  # So NA without quotes is no value, as in R.
    has_decimal_commas: bool = False

    def records(self, path: Path) -> Iterator[Record]:
        """A blank record has no text, unless it is "", as pandas writes an empty cell."""
        is_spaced = self.separator == " "
        blanks = " \t\N{NO-BREAK SPACE}" + self.separator + ('"' if self.has_quotes else "")
        with open_text(path) as file:
            texts = (text.replace('\\"', '""') for text in file) if is_spaced else file  # R's quote
            lines = islice(enumerate(texts, 1), self.skipped, None)
            for line, text in lines:
                if self.has_quotes and '"' in text and text.count('"') % 2:
                    text = self._completed((line, text), lines)
                text = text.rstrip(" \r\n" if is_spaced else "\r\n")
                if self.quotes_all_text and "NA" in text:
                    text = _QUOTED_OR_NA.sub(lambda found: found[1] or '""', text)
                yield line, text if text.strip(blanks) or text == '""' else ""

    def filled(self, path: Path) -> Iterator[Record]:
        return (record for record in self.records(path) if record[1] not in ("", '""'))

    def cells(self, record: Record) -> list[str]:
        return self._parse(record[0], [record[1]])

    def _completed(self, first: Record, lines: Iterator[Record]) -> str:
        """With the further lines of a cell in quotes."""
        texts = [first[1]]

        def as_needed() -> Iterator[str]:
            yield first[1]
            for _, text in lines:
                texts.append(text)
                yield text

        self._parse(first[0], as_needed())
        return "".join(texts)

    def _parse(self, line: int, texts: Iterable[str]) -> list[str]:
        quote = '"' if self.has_quotes else None
        reader = csv.reader(
            texts, delimiter=self.separator, quotechar=quote, skipinitialspace=True, strict=True
        )
        try:
            return next(reader) or [""]
        except csv.Error:
            raise ValueError(
                f"line {line} has a quote that is not closed at the end of its cell; "
                'put such a cell in quotes, and write each " inside it as ""'
            ) from None
