"""Checks of the arguments that mean the same in every function."""

import math
import operator
from typing import Any

import numpy as np

from .limits import MAX_THREADS
from .types import Progress


def real_number(value: Any, name: str) -> float:
    if isinstance(value, bool) or not hasattr(value, "__float__") or np.ndim(value):
        raise TypeError(f"{name} must be one real number, not {value!r:.60}")
    return float(value)


def positive_number(value: Any, name: str) -> float:
    number = real_number(value, name)
    if not 0 < number < math.inf:
        raise ValueError(f"{name} must be finite and above 0, not {number}")
    return number


def check_confidence(confidence: Any) -> float:
    level = real_number(confidence, "confidence")
    if not 0 < level < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95, not {level}")
    return level


def check_seed(seed: Any) -> int:
    return whole_number(seed, "seed", 2**128, least=0)


def check_method(method: Any, methods: tuple[str, ...]) -> None:
    if method not in methods:
        raise ValueError(f"method must be one of {', '.join(methods)}; not {method!r}")


def whole_number(value: Any, name: str, most: int, least: int = 1) -> int:
    """Return `value` as an int, or say why it is not one in the range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {value}")
    return operator.index(value)


def check_threads(threads: Any) -> int | None:
    """Return the thread count asked for; None, like scikit-learn's -1, leaves it to us."""
    if threads is None or (isinstance(threads, int) and threads == -1):
        return None
    return whole_number(threads, "threads", MAX_THREADS)


def check_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a callable (done, total), not {progress!r}")
    return progress if progress is not None else lambda done, total: None


def check_metric(metric: str) -> str:
    if metric not in ("euclidean", "cosine"):
        raise ValueError(f"metric must be 'euclidean' or 'cosine', not {metric!r}")
    return metric
