"""Arrays that are already on a GPU, read where they lie through DLPack."""

import sys
from typing import Any, NamedTuple

from .._base.limits import MAX_ROWS, MAX_WIDTH

_DLPACK_CUDA = 2
# DLPack's number for the stream that our kernels run on. The owner of an array makes that stream
# wait for whatever is still writing to it.
_LEGACY_DEFAULT_STREAM = 1


class Borrowed(NamedTuple):
    view: Any  # a _cuda.View
    owner: object  # keeps the viewed memory alive


def _card_of(array: Any) -> int | None:
    if not hasattr(array, "__dlpack_device__"):
        return None
    kind, index = array.__dlpack_device__()
    return int(index) if kind == _DLPACK_CUDA else None


def are_on_card(X: Any, against: Any) -> bool:
    """Whether the one or two sets of a call are matrices on a GPU, within the stated limits."""
    others = [] if against is None else against[:1] if isinstance(against, tuple) else [against]
    return all(
        len(getattr(array, "shape", ())) == 2
        and _card_of(array) is not None
        and 0 < array.shape[0] <= MAX_ROWS
        and 0 < array.shape[1] <= MAX_WIDTH
        for array in (X, *others)
    )


def as_card_matrix(X: Any, name: str = "X") -> Any:
    """A matrix on a GPU, in a form that its library will export."""
    torch = sys.modules.get("torch")
    if torch and isinstance(X, torch.Tensor):
        X = X.detach()
        return X.float() if X.dtype == torch.bfloat16 else X  # exact
    return X


def borrow(matrix: Any, extension: Any) -> Borrowed | None:
    """A view of rows of floats on the current card; None for anything else."""
    if _card_of(matrix) != extension.current_card():
        return None
    capsule = matrix.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
    view = extension.view_dlpack(capsule)
    return view and Borrowed(view, capsule)
