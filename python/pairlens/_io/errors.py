"""Faults in files, with the file named."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    pass


class NoRows(InputError):
    """A file with nothing in it, as a shard may be."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote items for a message, leaving out the middle of a long list."""
    quoted = [f"{item!r:.60}" for item in items]
    if len(quoted) > most:
        quoted[most - 2 : -2] = [f"... ({len(quoted) - most:,} more)"]
    return ", ".join(quoted) or "nothing"


def warn(path: Path, message: str) -> None:
    warnings.warn(f"{path}: {message}", stacklevel=2)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name on whatever goes wrong. Each format's library has its own errors."""
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except ImportError as error:
        raise ImportError(f"{path}: {error}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it with the UTF-8 encoding") from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        if type(error) is ValueError:
            raise InputError(f"{path}: {error}") from error
        raise InputError(f"{path} is damaged, or not what its name says: {error}") from error
