"""What a person sees of a row: its id, its text or its image."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from .._embed.folder import images_of
from .._embed.images import thumbnail
from .._io.formats.cells import FRAGILE_IN_JAVASCRIPT
from .._io.writing import as_lines
from .._labelling import Suggestion
from .._views.captions import Captioned
from .._views.worksheet import worksheet_page
from .inputs import Inputs
from .output import Outputs, print_warning

_IN_A_REPORT, _TO_LABEL = 128, 448  # pixels a side

_Shown = TypeVar("_Shown", bound=Captioned)


def captioned(result: _Shown, data: Inputs) -> _Shown:
    rows = result._listed_rows()
    ids, texts = (
        None if column is None else {row: str(column[row]) for row in rows if column[row]}
        for column in (data.ids, data.texts)
    )
    return replace(result, ids=ids if result.ids is None else result.ids, texts=texts)


def emit_captioned(result: Captioned, data: Inputs, outputs: Outputs) -> None:
    result, rows = captioned(result, data), result._listed_rows()
    pictures = _pictures(rows, data, outputs, _IN_A_REPORT) if outputs.writing.html else None
    outputs.emit(result, pictured=replace(result, pictures=pictures))


def labelling_page(
    result: Suggestion, table: dict[str, Any], data: Inputs, outputs: Outputs
) -> str:
    rows, known = result.rows.tolist(), list(map(str, result.classes.tolist()))
    classes, pictures = data.rounds.classes or known, _pictures(rows, data, outputs, _TO_LABEL)
    if not (pictures or "text" in table or data.ids is not None):
        print_warning("the page can show only the rows' numbers; give --texts")
    items = [
        {
            "name": f"Row {row}" if data.ids is None else str(data.ids[row]),
            "text": None if data.texts is None else data.texts[row],
            "picture": pictures.get(row),
            "likeliest": [classes.index(known[code]) for code in guesses],
        }
        for row, guesses in zip(rows, result.likeliest or [()] * len(rows), strict=True)
    ]
    settings = {
        "file": Path(outputs.out or "").with_suffix(".csv").name,
        "fragile": FRAGILE_IN_JAVASCRIPT,
        "isAudit": result.is_audit,
        "isClosed": bool(data.rounds.classes),
    }
    return worksheet_page(as_lines(table), items, classes, settings)


def _pictures(rows: Sequence[int], data: Inputs, outputs: Outputs, side: int) -> dict[int, str]:
    if data.ids is None or (folder := images_of(Path(outputs.inputs[0]).expanduser())) is None:
        return {}
    found = {row: thumbnail(folder / data.ids[row], side) for row in rows}
    if lost := [row for row, picture in found.items() if picture is None]:
        print_warning(
            f"{len(lost):,} of the images are missing or damaged, such as "
            f"{folder / data.ids[lost[0]]}; their rows show the id"
        )
    return {row: picture for row, picture in found.items() if picture}
