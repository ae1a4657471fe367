"""The state of a long count, on disk.

Format 1 is an .npz archive of:

    pairlens_checkpoint   the format's version
    rows, labels          digests of the values as float64, and of the label codes
    radii, metric, outputs
    todo                  (T, 4) the tiles not yet counted, as top, bottom, left, right
    counts, points, by_class   the tally of all other pairs; the last two only if asked for
"""

import os
import time
import warnings
import zipfile
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.atomic import atomic_path, check_output
from ..._base.matrix import row_blocks
from ..._base.types import Matrix
from ..job import Job, Tally
from .tiles import Tile

FORMAT_VERSION = 1
# Counting goes on this many times as long as the last save took, so saving costs about 2%.
_WORK_PER_SAVE = 50
_DIFFERENCES = {
    "rows": "other rows",
    "labels": "other labels",
    "metric": "another metric",
    "radii": "other radii",
    "outputs": "another choice of per_point and by_class",
}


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
        _read(Path(path), [])  # refuse another kind of file before any row is read
    return Path(path)


class Checkpoint:
    def __init__(self, path: Path, job: Job, digests: Sequence[int]) -> None:
        self._path, self._job, self._due = path, job, 0.0
        labels = blake2b(digest_size=16)
        for rows in job.sets:
            labels.update(np.ascontiguousarray(rows.codes, "<i4").data)
        self._identity: dict[str, Any] = {
            "rows": [f"{digest % 2**128:032x}" for digest in digests],
            "labels": labels.hexdigest(),
            "metric": job.metric,
            "radii": job.radii,
            "outputs": [job.per_point, job.by_class],
        }

    def load(self) -> tuple[Tally, list[Tile]] | None:
        """What has been counted and what has not, or None if the file is yet to be written."""
        if not self._path.exists():
            return None
        stored = _read(self._path, list(self._identity))
        for name, difference in _DIFFERENCES.items():
            if not np.array_equal(stored[name], self._identity[name]):
                raise ValueError(
                    f"the checkpoint {self._path} is from a count with {difference}; "
                    "delete it, or choose another name"
                )
        names = ["counts"] + ["points"] * self._job.per_point + ["by_class"] * self._job.by_class
        stored = _read(self._path, ["todo", *names])
        tally = Tally(stored["counts"], stored.get("points"), stored.get("by_class"))
        return tally, [Tile(*tile) for tile in stored["todo"].tolist()]

    def save(self, tally: Tally, todo: list[Tile]) -> None:
        began = time.monotonic()
        arrays = {name: part for name, part in tally._asdict().items() if part is not None}
        arrays["todo"] = np.array(todo, np.int64).reshape(-1, 4)
        try:
            with atomic_path(self._path) as draft, draft.open("wb") as file:
                np.savez(file, pairlens_checkpoint=FORMAT_VERSION, **self._identity, **arrays)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None
        finally:
            now = time.monotonic()
            self._due = now + _WORK_PER_SAVE * (now - began)

    def save_if_due(self, tally: Tally, todo: list[Tile]) -> None:
        """A failure is only a warning: the count in memory is still good."""
        if todo and time.monotonic() < self._due:
            return
        try:
            self.save(tally, todo)
        except OSError as error:
            warnings.warn(
                f"the checkpoint {self._path} could not be updated ({error.strerror}); "
                "it is left as it was, and the count goes on",
                stacklevel=2,
            )


def _read(path: Path, names: list[str]) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            version = int(archive["pairlens_checkpoint"])
            if version <= FORMAT_VERSION:
                return {name: archive[name] for name in names}
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, NotImplementedError):
        raise ValueError(
            f"{path} is damaged, or is not a pairlens checkpoint; choose another name"
        ) from None
    raise ValueError(
        f"the checkpoint {path} has format {version}, and this pairlens reads up to "
        f"{FORMAT_VERSION}; upgrade pairlens"
    )
