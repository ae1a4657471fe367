"""The files of one reading: each opened once, and sorted into encoders and what describes them."""

import errno
import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._base.watch import Watch
from . import folders
from .errors import InputError, NoRows, blaming, listing, warn
from .formats import ARROW, open_table
from .formats.stacked import Stacked
from .formats.table import Table
from .roles import names as roles
from .roles.embeddings import holds_embeddings, may_hold_embeddings

Name = str | os.PathLike[str]
Address = tuple[Path, str | None]  # FILE, or FILE:NAME.


@dataclass(frozen=True)
class Options:
    """What the user said. `pairlens.read` describes each."""

    labels: Sequence[Name] = ()
    id_column: str | None = None
    unlabeled: object = None
    classes: Name | Collection[object] | None = None
    texts: Name | bool = False
    groups: Name | None = None
    shards: bool | None = None
    packed_bits: bool | None = None
    audit: Name | None = None

    def said(self) -> list[str]:
        """The names of files and columns that are about the rows."""
        names = (*self.labels, self.id_column, self.texts, self.groups)
        return [os.fspath(name) for name in names if isinstance(name, str | os.PathLike)]


def find_file(text: Name) -> Address | None:
    """Split at the last colon that leaves an existing path, so a path may hold colons too."""
    text = os.path.expanduser(text)
    for end in (len(text), *reversed([colon.start() for colon in re.finditer(":", text)])):
        if os.path.exists(text[:end]):
            return Path(text[:end]), text[end + 1 :] or None
    return None


def locate(text: Name) -> Address:
    if (address := find_file(text)) is None:
        raise FileNotFoundError(errno.ENOENT, "no such file or folder", os.fspath(text))
    return address


def expanded(name: Name) -> Sequence[Name]:
    """The files that a pattern fits, where no shell has listed them; or else the name itself."""
    found = [] if os.path.exists(name) else folders.in_order(map(Path, glob.glob(str(name))))
    return found or [name]


class Files:
    def __init__(self, names: Sequence[Name], options: Options):
        self.options, self._tables = options, dict[Path, Table]()
        self._words = {w for text in (*names, *options.said()) for w in re.split("[:,]", str(text))}
        self.beside: dict[Path, dict[str, list[Path]]] = {}  # By encoder, and then by role.
        self.watch = Watch()  # A file is read in several goes.

    def _is_name(self, word: str) -> bool:
        return word.strip(' "') in self._words or roles.is_known(word)

    def open(self, path: Path) -> Table:
        if (real := path.resolve()) in self._tables:
            return self._tables[real]
        self.watch.add(path)
        if not path.is_dir():
            table = self._tables[real] = open_table(path, self._is_name)
            table.is_settled = path.name == "labels.npy" and folders.is_from_embed(path)
        elif not self._is_stated_table(path):
            paths = folders.contents(path)
            if len(set(map(folders.series_of, paths))) != 1:
                raise InputError(f"{path} is not one table; it has {listing(os.listdir(path))}")
            self.stack(path, paths)
        return self._tables[real]

    def stack(self, path: Path, parts: Collection[Path]) -> Path:
        """Make one table of files, to be opened as `path`. A dict gives each its partition."""
        if path not in parts:
            if not (tables := self._opened(parts)):
                raise NoRows(f"{path}: it has no rows")
            partitions = [parts[part] for part in tables] if isinstance(parts, dict) else []
            self._tables[path.resolve()] = Stacked(path, list(tables.values()), partitions)
        return path

    def _opened(self, paths: Iterable[Path], but: type[InputError] = NoRows) -> dict[Path, Table]:
        """Spark writes a file for every task, with rows or none."""
        tables = {}
        for path in paths:
            with suppress(but):
                tables[path] = self.open(path)
        return tables

    def _is_stated_table(self, folder: Path) -> bool:
        with blaming(folder):
            parts = folders.stated_parts(folder)
            is_one = parts and (self.options.shards or not folders.are_versions(folder, self.open))
            return bool(is_one and self.stack(folder, parts))

    def encoders_in(self, folder: Path) -> list[Path]:
        paths = folders.contents(folder)
        described = list(filter(folders.role_of, paths))
        if self._is_stated_table(folder):
            return self.sort([folder, *described])
        paths = [p for p in paths if p.is_file() or p in described or self._is_table(p, described)]
        return self.sort(paths)

    def _is_table(self, subfolder: Path, around: list[Path]) -> bool:
        try:
            files = list(filter(Path.is_file, folders.contents(subfolder)))
            return self._is_stated_table(subfolder) or self.sort(files, around) == [subfolder]
        except InputError as error:
            warn(subfolder, f"it is passed over, since {error}")
            return False

    def sort(self, paths: Sequence[Path], around: Sequence[Path] = ()) -> list[Path]:
        """The encoders among some files, with shards stacked. The rest are noted as `beside`."""
        series, beside = defaultdict[Path, list[Path]](list), defaultdict[str, list[Path]](list)
        for path in paths:
            series[folders.series_of(path)].append(path)
        has_arrays = any(name.suffix == ".npy" and len(own) > 1 for name, own in series.items())
        witnesses = [*around, *(Path(text) for text in self.options.said() if os.path.exists(text))]
        for name, members in list(series.items()):
            shown = name if len(members) > 1 else members[0]
            if role := folders.role_of(shown) or self._role_by_content(members[0], has_arrays):
                beside[role].append(self.stack(shown, folders.in_order(series.pop(name))))
            if role == "metadata" or (len(members) == 1 and role != "manifest"):
                witnesses.append(shown)
        encoders = [path for members in series.values() for path in members]
        if self.options.shards and len(encoders) == len(series) > 1:  # Of any names, as given.
            encoders = [self.stack(encoders[0].parent, encoders)]
        else:
            encoders = []
            for name, members in series.items():
                if self._are_shards(members, witnesses):
                    shown = members[0].parent if len(series) == 1 else name
                    members = [self.stack(shown, folders.in_order(members))]
                encoders += members
        self.beside |= {encoder: dict(beside) for encoder in encoders}
        return encoders

    def _role_by_content(self, path: Path, has_arrays: bool) -> str | None:
        """`y.npy` or `target.csv` may be an encoder, and so may Parquet beside numbered arrays."""
        with suppress(InputError):  # It is reported when it is read as an encoder.
            if roles.is_label(folders.stem_of(path)) and not may_hold_embeddings(self.open(path)):
                return "y"
            if has_arrays and path.suffix in ARROW and not holds_embeddings(self.open(path)):
                return "metadata"
        return None

    def _are_shards(self, paths: list[Path], witnesses: list[Path]) -> bool:
        if len(paths) == 1:
            return folders.is_lone_shard(paths[0])
        if self.options.shards is not None:
            return self.options.shards
        parts = list(self._opened(paths).values())
        if not parts or not all(map(may_hold_embeddings, parts)):
            return False
        others = self._opened(set(witnesses) - set(paths), but=InputError).values()
        return folders.are_shards(parts, others, self.options.id_column)
