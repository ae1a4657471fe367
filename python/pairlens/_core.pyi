from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Rows: TypeAlias = tuple[NDArray[Any], NDArray[np.int32]]
_Call: TypeAlias = tuple[Sequence[_Rows], bool, int, Callable[[int], object] | None]
_Tags: TypeAlias = Sequence[NDArray[np.int32]]
_Outputs: TypeAlias = dict[str, NDArray[Any]]

FEWEST_RADII_FOR_FLOATS: int
HAS_OPENMP: bool
MOST_RADII: int

class BadRow(ValueError): ...

class Filter(Enum):
    automatic = 0
    none = 1
    sketch = 2
    leading = 3
    int16 = 4
    float32 = 5

class Walk(Enum):
    automatic = 0
    blocks = 1
    tree = 2
    cells = 3

class Tally(Enum):
    automatic = 0
    binned = 1
    tabled = 2
    weighted = 3

class Route(Enum):
    automatic = 0
    exhaustive = 1
    screened = 2
    rash = 3

_Plan: TypeAlias = tuple[Filter, Walk, int, int, int]  # and a sketch's head, length and cells

class Effort:
    plan: _Plan
    tally: Tally
    estimated: int  # pairs that the filter left open
    exact: int  # pairs that only the definition could settle

_Search: TypeAlias = tuple[Sequence[int], int, _Plan, Route]

def count(
    call: _Call,
    outputs: _Outputs,
    radii: NDArray[np.float64],
    n_classes: int,
    plan: _Plan,
    tally: Tally,
    search: _Search | None,
    /,
) -> Effort: ...
def nearest(call: _Call, outputs: _Outputs, search: _Search, /) -> int: ...
def within(
    call: _Call, outputs: _Outputs, radii: NDArray[np.float64], spanning: bool, plan: _Plan, /
) -> int: ...
def sieve(
    call: _Call,
    outputs: _Outputs,
    radii: NDArray[np.float64],
    groups: _Tags,
    units: _Tags,
    n_units: int,
    marks: Sequence[int],
    kept_bins: Sequence[tuple[int, int]],
    plan: _Plan,
    /,
) -> int: ...
def ranks(
    call: _Call,
    arrays: _Outputs,
    groups: _Tags,
    first_row: int,
    measure: bool,
    count: bool,
    cuts: list[int],
    first_stage: Filter,
    /,
) -> None: ...
def figures(arrays: _Outputs, n_positives: NDArray[np.int64], cuts: list[int], /) -> None: ...
def distances(call: _Call, pairs: NDArray[np.int32], /) -> NDArray[np.float64]: ...
def survey(
    call: _Call, step: int, pairs: NDArray[np.int32], /
) -> tuple[NDArray[np.float64], list[float]]: ...
def allowed_threads() -> int: ...
def kernel() -> str: ...
def kernels() -> list[str]: ...
