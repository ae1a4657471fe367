"""Refusing a result whose input files changed while it was computed."""

import inspect
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import takewhile
from types import TracebackType
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .atomic import FilePath
from .indices import require_one_order

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class InputChanged(ValueError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]} changed while it was being read, so no result can be trusted; "
            "run again when nothing is writing to it"
        )


class Watch:
    """The files behind some matrices, as they were when first seen.

    As a context it checks on the way out, after an error too: the change is then the likely cause.
    """

    def __init__(self, *inputs: Any) -> None:
        self._seen: dict[str, os.stat_result] = {}
        self.add(*inputs)

    def add(self, *inputs: Any) -> None:
        for value in inputs:
            for path in _files(value):
                if path not in self._seen and os.path.isfile(path):
                    self._seen[path] = os.stat(path)

    def check(self) -> None:
        for path, before in self._seen.items():
            try:
                now = os.stat(path)
            except FileNotFoundError:  # A map outlives its file, and a read by name fails itself.
                continue
            if _was_written(before, now):
                raise InputChanged(path)

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if error is None or (isinstance(error, Exception) and type(error) is not InputChanged):
            self.check()


def watching(
    *names: str,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Run a function under a `Watch` of these arguments, and check pandas objects' order."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        parameters = list(inspect.signature(function).parameters)
        places = {name: parameters.index(name) for name in names}

        @wraps(function)
        def watched(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            if "pandas" in sys.modules:
                require_one_order(dict(zip(parameters, args, strict=False), **kwargs))
            given = [args[i] if i < len(args) else kwargs.get(name) for name, i in places.items()]
            if not any(map(_may_be_on_disk, given)):  # Small calls must stay quick.
                return function(*args, **kwargs)
            with Watch(*given):
                return function(*args, **kwargs)

        return watched

    return decorate


class _MappedElsewhere:
    def __init__(self, array: NDArray[Any], path: FilePath) -> None:
        self.__array_interface__, self._array = array.__array_interface__, array
        self.filename = os.path.abspath(path)


def mapped_from(path: FilePath, array: NDArray[Any]) -> NDArray[Any]:
    """The same array, known to lie in a file that Arrow or torch has mapped."""
    return np.asarray(_MappedElsewhere(array, path))


def _was_written(before: os.stat_result, now: os.stat_result) -> bool:
    def differ(*fields: str) -> bool:
        return any(getattr(before, field) != getattr(now, field) for field in fields)

    # The status time also shows a write whose date was put back, but chmod and ln move it too.
    return differ("st_size", "st_mtime_ns") or (
        differ("st_ctime_ns") and not differ("st_mode", "st_uid", "st_gid", "st_nlink")
    )


def _may_be_on_disk(value: Any) -> bool:
    return value is not None and (type(value) is not np.ndarray or value.base is not None)


def _files(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.path.abspath(value)
    elif isinstance(value, np.ndarray):
        yield from _mapped_file(value)
    elif isinstance(value, dict) or (isinstance(value, tuple) and len(value) == 2):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files(item)
    elif isinstance(value, list | tuple):
        for item in takewhile(_may_be_shard, value):  # and not rows or labels
            yield from _files(item)
    elif hasattr(type(value), "stores"):  # Rows in several places list them.
        for store in value.stores():
            yield from _files(store)
    elif type(value).__module__.startswith("h5py") and value.file.mode == "r":
        yield os.path.abspath(value.file.filename)


def _may_be_shard(item: Any) -> bool:
    is_path = isinstance(item, str | os.PathLike) and os.path.isfile(item)
    return is_path or getattr(item, "ndim", 0) == 2


def _mapped_file(array: Any) -> Iterator[str]:
    while isinstance(array, np.ndarray) and not isinstance(array.base, mmap.mmap):
        array = array.base
    if isinstance(array, np.memmap) and array.filename:
        if cast(mmap.mmap, array.base).size() < array.offset + array.nbytes:
            raise InputChanged(array.filename)  # To touch the lost pages would be a bus error.
        yield os.fspath(array.filename)
    elif isinstance(array, _MappedElsewhere):
        yield array.filename
