"""Names for what passes between modules."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]  # one embedding a row, of any real dtype
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Codes = NDArray[np.int32]  # each row's index into the classes, or -1 for no label
Progress = Callable[[int, int], object]  # called with (work done, work in all)
