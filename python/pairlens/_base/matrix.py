"""From what users pass as embeddings to a real matrix."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .limits import MAX_ROWS, MAX_WIDTH
from .types import Indices, Mask, Matrix


def from_tensor(value: Any) -> Any:
    """A torch tensor or a CuPy array as a NumPy array; leave anything else alone."""
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(value, cupy.ndarray):
        return value.get()
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return value
    if value.is_floating_point() and value.dtype not in (torch.half, torch.float, torch.double):
        value = value.float()  # NumPy has no bfloat16 or float8; float32 holds them exactly
    return value.numpy(force=True)


def as_matrix(X: Any, name: str = "X") -> Matrix:
    """View `X` as a 2-D real array, keeping its dtype and copying only where NumPy must."""
    matrix = X if type(X) is np.ndarray else _as_array(X, name)
    if matrix.dtype.kind == "O":
        matrix = _from_objects(matrix, name)
    if matrix.dtype.kind not in "fiub" and not np.can_cast(matrix.dtype, np.float32):
        raise TypeError(f"{name} must hold real numbers, not {matrix.dtype}")
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2:
        raise ValueError(
            f"{name} must be 2-D, with one embedding a row, but is {matrix.ndim}-D with shape "
            f"{matrix.shape}" + ("; pool or flatten the other axes" if matrix.ndim > 2 else "")
        )
    n, width = matrix.shape
    if n and not width:
        raise ValueError(f"{name} has no columns")
    if n > MAX_ROWS or width > MAX_WIDTH:
        raise ValueError(
            f"{name} has shape {matrix.shape}; "
            f"the limit is {MAX_ROWS:,} rows of width {MAX_WIDTH:,}"
        )
    return matrix


def _as_array(X: Any, name: str) -> Matrix:
    if hasattr(X, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if hasattr(X, "mask") and isinstance(X, np.ndarray) and np.ma.is_masked(X):
        row = np.argwhere(np.ma.getmaskarray(X))[0, 0]
        raise ValueError(f"{name} has a masked value in row {row}; drop or fill that row")
    if hasattr(X, "iloc") and X.ndim == 2 and len(types := set(X.dtypes)):
        is_plain = all(isinstance(dtype, np.dtype) and dtype.kind != "b" for dtype in types)
        if not is_plain and all(dtype.kind in "biuf" for dtype in types):
            return X.to_numpy(np.float64, na_value=np.nan)  # or pandas would hand over objects
    if isinstance(X, list | tuple):
        return _from_rows(X, name)
    return np.asarray(from_tensor(X))


def _from_rows(rows: Any, name: str) -> Matrix:
    rows = [from_tensor(row) for row in rows] if "torch" in sys.modules else list(rows)
    try:
        return np.asarray(rows)
    except ValueError:
        sizes = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
        odd = next((i for i, size in enumerate(sizes) if size != sizes[0]), None)
        where = f": row {odd} has {sizes[odd]} values and row 0 has {sizes[0]}" if odd else ""
        raise ValueError(f"{name} is ragged{where}") from None


def _from_objects(objects: Matrix, name: str) -> Matrix:
    """A Series of vectors, or a DataFrame whose columns differ in type."""
    if objects.ndim == 1:
        objects = _from_rows(objects, name)
    if objects.dtype.kind != "O":
        return objects
    for index, value in np.ndenumerate(objects):
        # astype would parse text, and so read an id column as a dimension.
        if isinstance(value, str | bytes | complex) or not hasattr(value, "__float__"):
            where = f" in row {index[0]}" if index else ""
            raise TypeError(f"{name} must hold real numbers, but has {value!r:.60}{where}")
    return objects.astype(np.float64)


def column_names(X: Any) -> list[Any]:
    """Those of a pandas, polars or Arrow table; an array has none."""
    return list(getattr(X, "column_names", getattr(X, "columns", ())))


def require_same_columns(mine: list[Any], theirs: list[Any], other: str) -> None:
    """Columns go by position, so named ones must be the same in X and in `other`."""
    for place, (name, wanted) in enumerate(zip(mine, theirs, strict=False)):
        if name != wanted:
            raise ValueError(
                f"column {place} is {name!r:.60} in X and {wanted!r:.60} in {other}; "
                "select the same columns in the same order, or pass arrays to go by position"
            )


def row_blocks(matrix: Matrix, values: int = 2**18) -> Iterator[tuple[int, Matrix]]:
    """Yield (first row, block), so that a temporary stays small."""
    step = max(1, values // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), step):
        yield start, matrix[start : start + step]


def runs_of(mask: Mask) -> Indices:
    """(runs, 2): where each run of True starts, and where it has ended."""
    return np.flatnonzero(np.diff(np.r_[0, mask, 0])).reshape(-1, 2)


def require_finite(matrix: Matrix, name: str = "X", first_row: int = 0) -> None:
    """Raise a ValueError that names the first row holding NaN or an infinity."""
    if matrix.dtype.kind in "iub":
        return
    for start, block in row_blocks(matrix):
        finite = np.isfinite(block)
        if not finite.all():
            row, column = np.argwhere(~finite)[0]
            value = "NaN" if np.isnan(block[row, column]) else float(block[row, column])
            raise ValueError(
                f"{name} has {value} in row {first_row + start + row}, column {column}; "
                "drop or fill that row"
            )
