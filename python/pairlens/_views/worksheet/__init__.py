"""A page in which a person labels rows, and downloads the table that a command would write."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any


def worksheet_page(
    table: Sequence[Sequence[str]],
    items: Sequence[Mapping[str, Any]],
    classes: Sequence[str],
    settings: Mapping[str, Any],
) -> str:
    """`items` has the `name`, `text`, `picture` and `likeliest` classes of each line of `table`.

    `settings` are the download's name (`file`), the pattern of labels to guard (`fragile`), whether
    this `isAudit`, and whether the list of classes `isClosed`.
    """
    page, style, script = (
        files(__name__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "style.css", "script.js")
    )
    # Browsers share one store among local files, so the answers are kept under the table's digest.
    key = f"pairlens {_digest(json.dumps(table))}"
    sheet = json.dumps({"table": table, "items": items, "classes": classes, "key": key, **settings})
    inert = sheet.replace("<", "\\u003c")  # So that no text can end the element that holds it.
    return Template(page).substitute(
        style=style, script=script, digest=_digest(script), sheet=inert
    )


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
