"""Writing a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_path(target: FilePath) -> Iterator[Path]:
    """Yield a hidden path to write, which replaces `target` if the block ends without error.

    It keeps the target's suffix, for writers that go by it.
    """
    check_output(target)
    path = Path(target).resolve()  # Write through a link, not over it.
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(target: FilePath, text: str) -> None:
    with atomic_path(target) as draft:
        draft.write_text(text, encoding="utf-8")


def check_output(target: FilePath, inputs: Iterable[Path] = ()) -> None:
    """Refuse a target that cannot be written, or that is one of `inputs` under any name."""
    path = Path(target)
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write {path}: its folder is read-only")
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot write {path}: it is not a regular file; give a file name")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"cannot write {path}: it is an input; choose another name")
