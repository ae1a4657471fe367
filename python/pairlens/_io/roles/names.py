"""What the name of a column, array or file says about its role."""

import re
import shlex
from collections.abc import Callable
from functools import lru_cache

from ..errors import InputError, listing
from ..formats.table import Table

# In the tables that commands write: a number from 0, a reason, and a copy of the label.
ROW, LABEL, WHY, PREDICTED, STATUS = "row", "label", "why", "predicted", "status"
STATUSES = ("given", "safe", "fits no class", "check")

_NUMBERED = re.compile(r"(?<![^\W\d_])\d+([_x]\d+)+$|\d+$")


@lru_cache(2**13)
def words(name: str) -> str:
    """'obs/cellType ID' -> 'cell_type_id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition("/")[2])
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def _named(pattern: str, but: Callable[[str], bool] = lambda _: False) -> Callable[[str], bool]:
    compiled = re.compile(pattern)
    return lambda name: bool(compiled.fullmatch(words(name))) and not but(name)


is_plain_label = _named("labels?")
is_label = _named(
    r"(.*_)?(labels?|class(es)?|categor(y|ies)|targets?|clusters?|choices?)"
    r"(_(ids?|idx|index|names?|text|responses))?|y(_true|_train|_test|_val)?|(train|test|val)_y"
    r"|accept"  # Prodigy's chosen options
)
is_annotator = _named(r"(.*_)?(annotat(or|ion)|worker|rater|labell?er|completed_by)(_.*)?")
is_group = _named("(split|fold|group|camera|cam)s?(_id)?")
is_plain_id = _named("ids?")
is_id = _named(
    r"(.*_)?(ids?|u?uid|guid|barcode|file|file_?names?|paths?|image_name)|key|name|image|img",
    but=lambda name: is_label(name) or is_annotator(name),
)
is_index = _named(r"(.*_)?(index|idx)|row(_number|_num)?|unnamed(_\d+)+|level_\d+", but=is_label)
is_text = _named(r"(.*_)?(texts?|sentences?|captions?|content|documents?|body)", but=is_label)
is_embedding = _named(
    r"(.*_)?(emb(ed(ding)?)?|vec(tor)?)s?(_(values?|float|b64|base64|bytes|hex|json|str|blob))?"
)
# Also `features`, `embedding_path` and the `dim_` of `dim_0`, which may be something else.
hints_embedding = _named(
    r"(.*_)?(emb(ed(ding)?)?|vec(tor)?|feat(ure)?|representation|encoding|latent)s?(_.*)?|dim|e"
)


def has_role(name: str) -> bool:
    return is_label(name) or is_id(name) or is_index(name) or words(name) in ("split", "fold")


def is_known(name: str) -> bool:
    return has_role(name) or is_text(name) or is_embedding(name)


def annotators(table: Table) -> list[str]:
    return list(filter(is_annotator, table.columns))


def series(name: str) -> tuple[str, tuple[int, ...]] | None:
    """Split a numbered name: 'dim_3' -> ('dim_', (3,)), 'pixel_0_7' -> ('pixel_', (0, 7))."""
    if re.fullmatch(r"\d+\.\d+", name):  # A wavelength, such as 400.5.
        return "", ()
    if (number := _NUMBERED.search(name)) is None:
        return None
    return name[: number.start()], tuple(map(int, re.findall(r"\d+", number[0])))


def address(table: Table, name: str) -> str:
    return shlex.quote(f"{table.path}:{name}")


def only(table: Table, names: list[str], what: str) -> str:
    """The one candidate for a role."""
    if len(names) == 1:
        return names[0]
    found = f"several candidates for the {what}" if names else f"no column of {what}; it has"
    raise InputError(
        f"{table.path} has {found}: {listing(names or table.columns)}; "
        f"choose one, as in {address(table, names[0] if names else 'NAME')}"
    )
