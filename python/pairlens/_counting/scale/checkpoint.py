"""The state of a long pass, on disk.

Format 1 is an .npz archive of:

    pairlens_checkpoint   the format's version
    rows, labels          digests of the values as float64, and of the label codes
    tag NAME              a digest of each tag that the rows have
    metric, reduction     the name of each; a file without a reduction is from a count
    todo                  (T, 4) the tiles not yet reduced, as top, bottom, left, right

and, under their own names, the reduction's settings and its outputs for all other pairs.
Where a call makes several passes, the names of the second start with "pass 2/", and so on.
"""

import os
import time
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.atomic import atomic_path, check_output
from ..._base.matrix import row_blocks
from ..._base.types import Matrix
from ..job import Arrays, Job, Reduction
from .tiles import Tile

FORMAT_VERSION = 1
# Counting goes on this many times as long as the last save took, so saving costs about 2%.
_WORK_PER_SAVE = 50


def digest_rows(matrix: Matrix, first_row: int) -> int:
    """A sum over the rows and their places, so it is the same however they are split."""
    total = 0
    for start, block in row_blocks(matrix, 2**16):
        for place, row in enumerate(np.ascontiguousarray(block, "<f8"), first_row + start):
            digest = blake2b(row.data, digest_size=16, salt=place.to_bytes(8, "little")).digest()
            total += int.from_bytes(digest, "little")
    return total


def check_checkpoint(path: Any) -> Path | None:
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"checkpoint must be the name of a file, not {path!r}")
    check_output(path)
    if os.path.exists(path):
        _read(Path(path), "", but="")  # refuse another kind of file before any row is read
    return Path(path)


class Checkpoint:
    def __init__(
        self, path: Path, reduction: Reduction, job: Job, digests: Sequence[int], number: int
    ) -> None:
        self._path, self._names, self._due = path, list(reduction.outputs(0)), 0.0
        self._prefix = f"pass {number + 1}/" if number else ""
        self._earlier: Arrays = {}  # what the passes before this one stored
        tags = sorted({name for rows in job.sets for name in rows.tags})
        self._settings = {
            "reduction": (reduction.name, "another purpose"),
            "rows": ([f"{digest % 2**128:032x}" for digest in digests], "other rows"),
            "labels": (_digest(rows.codes for rows in job.sets), "other labels"),
            "metric": (job.metric, "another metric"),
            "tags": (tags, "another choice of groups"),
            **{
                f"tag {name}": (_digest(job.tags(name)), f"another {name} for a row")
                for name in tags
            },
            **reduction.settings(),
        }

    def load(self) -> tuple[Arrays, list[Tile]] | None:
        """What has been reduced and what has not, or None if the file is yet to be written."""
        if not self._path.exists():
            return None
        stored = _read(self._path, self._prefix)
        if self._prefix:
            self._earlier = _read(self._path, "", but=self._prefix)
            if not stored:
                return None
        stored = {"reduction": "count", "tags": []} | stored
        is_ours = stored["reduction"] == self._settings["reduction"][0]
        if is_ours and stored.keys().isdisjoint(self._names):  # a release's, of other figures
            return None
        for name, (value, difference) in self._settings.items():
            if not np.array_equal(stored.get(name, ""), value):
                raise ValueError(
                    f"the checkpoint {self._path} is from a count with {difference}; "
                    "delete it, or choose another name"
                )
        return {name: stored[name] for name in self._names}, [
            Tile(*t) for t in stored["todo"].tolist()
        ]

    def save(self, found: Arrays, todo: list[Tile]) -> None:
        began = time.monotonic()
        arrays: Any = {name: value for name, (value, _) in self._settings.items()} | found
        arrays["todo"] = np.array(todo, np.int64).reshape(-1, 4)
        arrays = self._earlier | {self._prefix + name: array for name, array in arrays.items()}
        try:
            with atomic_path(self._path) as draft, draft.open("wb") as file:
                np.savez(file, pairlens_checkpoint=FORMAT_VERSION, **arrays)
        finally:
            now = time.monotonic()
            self._due = now + _WORK_PER_SAVE * (now - began)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def update(self, found: Arrays, todo: list[Tile]) -> None:
        """A failure is only a warning: the count in memory is still good."""
        try:
            self.save(found, todo)
        except OSError as error:
            warnings.warn(
                f"the checkpoint {self._path} could not be updated ({error.strerror or error}); "
                "it is left as it was, and the count goes on",
                stacklevel=2,
            )


def _digest(arrays: Iterable[NDArray[Any]]) -> str:
    digest = blake2b(digest_size=16)
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _read(path: Path, prefix: str, but: str | tuple[()] = ()) -> dict[str, Any]:
    """The arrays whose names start with `prefix`, and not with `but`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            version = int(archive["pairlens_checkpoint"])
            if version <= FORMAT_VERSION:
                names = set(archive.files) - {"pairlens_checkpoint"}
                names = {n for n in names if n.startswith(prefix) and not n.startswith(but)}
                return {name.removeprefix(prefix): archive[name] for name in names}
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, NotImplementedError):
        raise ValueError(
            f"{path} is damaged, or is not a pairlens checkpoint; choose another name"
        ) from None
    raise ValueError(
        f"the checkpoint {path} has format {version}, and this pairlens reads up to "
        f"{FORMAT_VERSION}; upgrade pairlens"
    )
