"""Measuring on a noisy machine."""

import ctypes
import os
import platform
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pairlens


class Timing(NamedTuple):
    seconds: float
    result: Any


def race(
    runs: Mapping[str, Callable[[], Any]], rounds: int = 3, patience: float = 3.0
) -> dict[str, Timing]:
    """The best time of each run. They take turns, so that a slow spell hits them all.

    A run sits out once it has used `patience` seconds.
    """
    times: dict[str, list[float]] = {name: [] for name in runs}
    results = {}
    for _ in range(rounds):
        for name, run in runs.items():
            if sum(times[name]) < patience:
                start = time.perf_counter()
                results[name] = run()
                times[name].append(time.perf_counter() - start)
    return {name: Timing(min(times[name]), results[name]) for name in runs}


def timed(run: Callable[[], Any]) -> Timing:
    return race({"": run}, rounds=1)[""]


def with_peak_memory(run: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and how many MB the resident set rose on the way. NaN except on Linux."""
    if platform.system() != "Linux":
        return run(), float("nan")

    def kilobytes(field: str) -> int:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = kilobytes("VmRSS")
    return run(), (kilobytes("VmHWM") - before) / 1024


def describe_machine() -> None:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    fields = re.findall(r"(model name|cpu family|model)\s*: (.*)", text)
    print("CPU:", ", ".join(f"{k} {v}" for k, v in dict(fields).items()) or platform.processor())
    pairlens.show_config()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        if name in os.environ:
            print(f"warning: {name} is set, and may slow NumPy {np.__version__} down")
