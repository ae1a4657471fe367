"""Stated limits, and the checks that refuse a job before its work starts."""

import os
import resource
from functools import cache
from pathlib import Path

MAX_ROWS = 2**31 - 2**16
MAX_WIDTH = 2**22
MAX_RADII = 2**20
MAX_THREADS = 4096
MAX_CLASSES = 20_000  # of a classifier; a count takes any number


@cache
def cgroup_values(*names: str) -> tuple[int, ...]:
    """The numbers in a container's control files; empty where it sets no such limit."""
    try:
        text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names)
        values = tuple(int(word) for word in text.split())
    except (OSError, ValueError):  # "max" is no limit
        return ()
    return values if all(value > 0 for value in values) else ()


def memory_ceiling() -> int:
    """The most bytes that this process could hold: the machine's, the container's or ulimit's."""
    ulimits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min(
        [
            os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
            *cgroup_values("memory.max"),
            *cgroup_values("memory/memory.limit_in_bytes"),
            *(limit for limit in ulimits if limit != resource.RLIM_INFINITY),
        ]
    )


def require_memory(size: int, what: str, advice: str) -> None:
    """Refuse an output of `size` bytes that cannot fit."""
    if size > 2**24 and size > (ceiling := memory_ceiling()):
        raise ValueError(
            f"{what} would take {size / 2**30:,.1f} GiB of memory, "
            f"and at most {ceiling / 2**30:,.1f} GiB is available; {advice}"
        )
