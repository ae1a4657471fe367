from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class BadRow(ValueError): ...

class View:
    @property
    def itemsize(self) -> int: ...

def describe_card() -> str: ...
def current_card() -> int: ...
def view_host(matrix: NDArray[Any], /) -> View: ...
def view_dlpack(capsule: object, /) -> View | None: ...
def count(
    sets: Sequence[tuple[View, NDArray[np.int32]]],
    cosine: bool,
    outputs: dict[str, NDArray[Any]],
    radii: NDArray[np.float64],
    memory: int,
    queue: int,
    progress: Callable[[float], object],
    /,
) -> tuple[int, int, int]: ...
