"""What tells a person which rows a result lists."""

from dataclasses import dataclass

from .blocks import Cell, Name, Picture, Words
from .result import Result
from .words import shortened

_LONGEST_TEXT = 160


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Captioned(Result):
    """A command sets these, for the rows of `_listed_rows`. A picture is a `data:` address."""

    ids: dict[int, str] | None = None
    texts: dict[int, str] | None = None
    pictures: dict[int, str] | None = None

    def _listed_rows(self) -> list[int]:
        raise NotImplementedError

    def _caption_headings(self) -> list[str]:
        columns = {"Id": self.ids, "Text": self.texts, "Image": self.pictures}
        return ["Row", *(heading for heading, column in columns.items() if column)]

    def _caption(self, row: int) -> list[Cell]:
        cells: list[Cell] = [str(row)]
        if self.ids:
            cells.append(Name(self.ids.get(row, "")))
        if self.texts:
            cells.append(Words(shortened(self.texts.get(row, ""), _LONGEST_TEXT)))
        if self.pictures:
            cells.append(Picture(self.pictures.get(row, "")))
        return cells
