"""Which files are encoders, which are the shards of one, and which describe their rows."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from .errors import InputError, listing
from .formats import ARROW, SUFFIXES, suffix_of
from .formats.cells import Kind, most
from .formats.stacked import Partition
from .formats.table import Table
from .join.keys import Key, find_keys
from .roles import names as roles

MANIFEST = "pairlens.json"  # Marks a folder that `pairlens embed` wrote.

# As Spark, Dask, the Hugging Face hub and pyarrow name shards.
_WRITERS_NAME = re.compile(r"(?<=^part)[-._]\d.*|-\d+-of-\d+.*|^[0-9a-f]{32}-\d+")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_VERSION = re.compile(r"(model|encoder|layer|epoch|step|checkpoint|seed|run)(_name|_id)?", re.I)


def in_order(paths: Iterable[Path]) -> list[Path]:
    """layer2 comes before layer10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def contents(folder: Path) -> list[Path]:
    """The files that may hold data, and the subfolders."""
    if (folder / "projector_config.pbtxt").exists():  # TensorBoard nests them by step and tag.
        return sorted(folder.rglob("*.tsv"))
    paths = (path for path in folder.iterdir() if not path.name.startswith((".", "~$", "_")))
    return in_order(p for p in paths if p.is_dir() or suffix_of(p) in (*SUFFIXES, ".pkl"))


def stem_of(path: Path) -> str:
    name = Path(os.path.abspath(path)).name
    return name.removesuffix(".parquet") if path.is_dir() else Path(name.removesuffix(".gz")).stem


def series_of(path: Path) -> Path:
    """What the paths share that differ only by a number."""
    name = re.sub(r"\d+", "*", _WRITERS_NAME.sub("*", stem_of(path)))
    return path if path.is_dir() else path.parent / (name + suffix_of(path))


def is_from_embed(path: Path) -> bool:
    return (path.parent / MANIFEST).exists()


def is_lone_shard(path: Path) -> bool:
    """As `data/part-0.parquet` and `img_emb/img_emb_0.npy` are, where there is no other."""
    is_numbered = _WRITERS_NAME.search(path.name) or path.stem == f"{path.parent.name}_0"
    return bool(is_numbered) and path.is_file()


def role_of(path: Path) -> str | None:
    """What a file is, if its name says that it is no encoder."""
    if path.name == MANIFEST:
        return "manifest"
    word = re.sub(r"[-_*]+$", "", stem_of(path))
    if re.fullmatch(r"meta(data)?([-_]?\d+)?", word, re.I):
        return "metadata"
    if roles.is_plain_label(word):
        return "labels"
    return "ids" if roles.is_plain_id(word) else None


def stated_parts(folder: Path) -> dict[Path, Partition]:
    """The files of a folder whose layout says that it is one table."""
    if (folder / "dataset_dict.json").exists():  # These are Hugging Face's `save_to_disk`.
        splits = json.loads((folder / "dataset_dict.json").read_bytes())["splits"]
        if len(splits) != 1:
            choice = folder / splits[0]
            raise ValueError(f"it holds the splits {listing(splits)}; choose one, as in {choice}")
        return stated_parts(folder / splits[0])
    if (folder / "state.json").exists() and (folder / "dataset_info.json").exists():
        shards = json.loads((folder / "state.json").read_bytes())["_data_files"]
        return {folder / shard["filename"]: {} for shard in shards}
    parts: dict[Path, Partition] = {}
    for path in sorted(contents(folder), key=lambda path: f"{path}/"):  # As pyarrow sorts them.
        name, is_partition, value = map(unquote, path.name.partition("="))
        if is_partition and path.is_dir() and not path.is_symlink():
            outer = {name: None if value == _NO_VALUE else value}
            parts |= {file: {**outer, **inner} for file, inner in stated_parts(path).items()}
    if not parts and (folder.suffix == ".parquet" or "=" in folder.name):
        return {path: {} for path in contents(folder) if path.suffix in ARROW and not role_of(path)}
    return parts


def are_versions(folder: Path, open_table: Callable[[Path], Table]) -> bool:
    """Whether each of a folder's partitions is an encoder of the same items."""
    partitions = [path for path in contents(folder) if path.is_dir() and "=" in path.name]
    if len(partitions) < 2 or roles.is_label(name := partitions[0].name.partition("=")[0]):
        return False
    with suppress(InputError):
        return bool(_VERSION.fullmatch(name) or _share_ids(list(map(open_table, partitions)), None))
    return False


def are_shards(parts: Sequence[Table], others: Iterable[Table], id_column: str | None) -> bool:
    """Of files whose names differ only by a number. `others` may be about the same rows."""
    if is_from_embed(parts[0].path) or len(set(map(_shape, parts))) > 1:
        return False
    if _WRITERS_NAME.search(parts[0].path.name):
        return True
    if (is_shared := _share_ids(parts, id_column)) is not None:
        return not is_shared
    lengths = [part.count_rows() for part in parts]
    if len(set(lengths)) > 1:
        return True
    known = {other.count_rows() for other in others if not _lists_some_rows(other)}
    if known & {lengths[0], sum(lengths)}:
        return sum(lengths) in known
    raise InputError(
        f"{listing((str(part.path) for part in parts), 4)} may be encoders of the same rows, or "
        "the shards of one; give --no-shards (shards=False) or --shards (shards=True)"
    )


def _lists_some_rows(table: Table) -> bool:
    return roles.ROW in table.columns and not Key(table, roles.ROW).is_numbering


def _shape(table: Table) -> tuple[int, ...]:
    widths = [column.width for column in table.columns.values() if column.kind is Kind.VECTOR]
    return (*widths,) or (sum(bool(roles.series(name)) for name in table.columns),)


def _share_ids(parts: Sequence[Table], id_column: str | None) -> bool | None:
    """None without ids. Each shard may count its own rows, so a count is the last resort."""
    keys = [key for key in find_keys(parts[0], id_column, ()) if key.is_varied]
    if not (keys := [key for key in keys if key.is_named or roles.is_text(key.name)]):
        return None
    key = min(keys, key=lambda key: key.is_counter and not key.is_text)
    others = (Key(part, key.name).rows for part in parts[1:] if key.name in part.columns)
    return all(most(value in key.rows for value in ids) for ids in others)
