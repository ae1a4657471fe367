"""Numbers and users' labels as text."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from unicodedata import east_asian_width

from .._base.text import plain

MISSING = "–"


def number(value: float, digits: int = 3) -> str:
    """A few significant digits, without an exponent for everyday sizes."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    is_whole = 10 ** (digits - 1) <= abs(value) < 1e7
    size = f"{abs(value):,.0f}" if is_whole else f"{abs(value):.{digits}g}"  # 1e-06 can be pasted
    return f"−{size}" if value < 0 else size


def fixed(value: float, digits: int = 2) -> str:
    if not math.isfinite(value):
        return number(value)
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def percent(share: float, digits: int = 0) -> str:
    """Never rounded to none or all: a rare event is not an impossible one."""
    if math.isnan(share):
        return MISSING
    step = 10.0 ** -(digits + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{digits}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{digits}%}"
    return f"{share:.{digits}%}"


def share_of_pairs(share: float, interval: Iterable[float] = ()) -> str:
    """A percentage with one decimal, or two significant digits below 1%."""
    if math.isnan(share):
        return "no pairs"
    value, *ends = (f"{100 * x:{'.1f' if x >= 0.01 else '.2g'}}" for x in (share, *interval))
    return f"{value}% ({' to '.join(ends)})" if ends else f"{value}%"


def labeled_in_classes(n_labeled: int, n_classes: int) -> str:
    return f"{n_labeled:,} labelled, in {counted(n_classes, 'class')}"


def listed(names: Sequence[object], most: int = 10) -> str:
    hidden = len(names) - most
    return ", ".join(map(shortened, names[:most])) + f" and {hidden:,} more" * (hidden > 0)


def counted(count: int, noun: str) -> str:
    if count != 1 and noun.endswith("ry"):
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def shortened(label: object, columns: int = 24) -> str:
    """A label in so many columns. The middle goes, since names often differ only at one end."""
    text = plain(label)
    widths = [2 if east_asian_width(letter) in "WF" else 1 for letter in text]
    if sum(widths) <= columns:
        return text
    head = sum(used <= columns // 2 for used in accumulate(widths))
    tail = sum(used < columns // 2 for used in accumulate(reversed(widths)))
    return f"{text[:head]}…{text[-tail:]}"


def split_verdict(verdict: str) -> tuple[str, str]:
    """The first clause, as a heading, and the rest."""
    end = re.search(r"[:.] |(?<=\?) |\.$", verdict)
    if end is None:
        return verdict, ""
    heading, rest = verdict[: end.start()], verdict[end.end() :]
    return heading, rest[:1].upper() + rest[1:] if end[0] == ": " else rest
