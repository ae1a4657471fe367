"""A map over threads. The statistics' matrices are too small for BLAS to share out well."""

import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

from .._base.arguments import check_progress
from .._base.types import Progress
from .._counting import default_threads

_Item = TypeVar("_Item")
_T = TypeVar("_T")
Step = Callable[[], object]

_cancelled: ContextVar[Event] = ContextVar("cancelled")


def in_parallel(
    function: Callable[[_Item], _T], items: Iterable[_Item], threads: int | None, step: Step = int
) -> list[_T]:
    """The results in order. The calling thread calls `step` after each."""
    results, cancelled = [], Event()
    executor = ThreadPoolExecutor(threads or default_threads(), "", _cancelled.set, (cancelled,))
    try:
        for result in executor.map(function, items):
            results.append(result)
            raise_if_cancelled()
            step()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        cancelled.set()
        executor.shutdown()
    return results


def raise_if_cancelled() -> None:
    """Ctrl-C reaches the main thread alone, so long loops in the others ask between their steps."""
    if (cancelled := _cancelled.get(None)) and cancelled.is_set():
        raise CancelledError


def steps_of(progress: Progress | None, total: int) -> Step:
    report, done = check_progress(progress), itertools.count(1)
    return lambda: report(next(done), total)
