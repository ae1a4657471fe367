"""Limiting the threads of NumPy's and SciPy's linear algebra."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_limiting = Lock()


@contextmanager
def blas_threads(threads: int | None) -> Iterator[None]:
    """Hold BLAS to `threads`, unless that is None or another call already holds it.

    The limit is process-wide. A call that overlapped another would save that one's limit as the
    original, and restore it for good. Nor can the last call to end restore it for all, since
    threadpoolctl may ignore every thread but the one that set it.
    """
    if threads is None or not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with threadpool_limits(threads, "blas"):
            yield
    finally:
        _limiting.release()
