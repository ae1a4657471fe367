"""Columns that look like the embeddings, though they are no vectors."""

import base64
import re
from contextlib import suppress
from typing import Any

import numpy as np

from ..formats.cells import Kind, is_blank, most, variety
from ..formats.table import Column
from . import names as roles

_BLOB_BYTES = 65  # More than a key or a hash has. Shorter cells count only if they hold floats.
_SPLIT_VECTOR = re.compile(r"\s*[\w.]*[\[({]+\s*[-+]?[\d.]+(e[-+]?\d+)?\s*")  # "[0.5"
_NUMBERS = re.compile(r"(-?\d+\.\d+(e[-+]?\d+)?['\"]?[,;\s]+['\"]?(\d+:)?){3}|^[01]{20,}$")
_NO_WORD = re.compile(r"^[\[<{(]|\.(np[yz]|pt|bin)$")


def holds_unread_vectors(name: str, column: Column, *, by_name_only: bool) -> bool:
    cells = [cell for cell in column.sample[:20] if not is_blank(cell)]
    texts = list(map(str, cells))
    if most(map(_SPLIT_VECTOR.fullmatch, texts)):
        return True
    if column.kind is Kind.VECTOR:
        return not by_name_only and not roles.is_label(name)
    if roles.is_embedding(name) or (roles.hints_embedding(name) and not by_name_only):
        is_short = most(max(map(len, text.split())) < 16 for text in texts)
        are_words = is_short or 0 < variety(column.sample) <= 0.5
        return not column.is_number and (not are_words or most(map(_NO_WORD.search, texts)))
    if by_name_only or roles.has_role(name) or roles.is_text(name):
        return False
    return most(map(_NUMBERS.search, texts)) or (not column.is_number and _are_encoded(cells))


def _are_encoded(cells: list[Any]) -> bool:
    """Other bytes, read as floats, are soon huge or tiny."""
    blobs = list(map(_decoded, cells))
    if len(set(map(len, blobs))) != 1 or len(blobs[0]) < 8:
        return False
    for dtype in ("<f2", "<f4", "<f8"):
        with suppress(ValueError), np.errstate(invalid="ignore"):
            sizes = abs(np.frombuffer(b"".join(blobs), dtype).astype(float))
            if ((sizes < 1000) & ((sizes > 1e-9) | (sizes == 0))).all():
                return True
    return len(blobs[0]) >= _BLOB_BYTES


def _decoded(cell: Any) -> bytes:
    for decode in bytes.fromhex, lambda text: base64.b64decode(text, validate=True):
        with suppress(ValueError, TypeError):
            return cell if isinstance(cell, bytes) else decode(cell)
    return b""
