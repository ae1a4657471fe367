"""Several embeddings of the same rows."""

from collections.abc import Iterable, Mapping
from typing import Any

from .arguments import check_metric
from .matrix import as_matrix
from .points import require_countable
from .types import Matrix


def named_encoders(encoders: Any) -> list[tuple[str, Any]]:
    """Each encoder's embeddings, after the words that name it in a message."""
    if not isinstance(encoders, Mapping):
        raise TypeError(
            "encoders must map each name to its embeddings, as in {'small': X1, 'large': X2}, "
            f"not be a {type(encoders).__name__}"
        )
    if not encoders:
        raise ValueError("encoders is empty; pass at least one")
    for name in encoders:
        if not isinstance(name, str):
            raise TypeError(f"an encoder's name must be a str, not {name!r}")
    return [(f"encoder {name!r}", X) for name, X in encoders.items()]


def matching_matrices(named: Iterable[tuple[str, Any]], metric: str) -> list[Matrix]:
    """Matrices with one number of rows, from each of which `metric` gives a distance."""
    check_metric(metric)
    matrices = [(name, as_matrix(X, name)) for name, X in named]
    first, n = matrices[0][0], len(matrices[0][1])
    if not n:
        raise ValueError(f"{first} has no rows")
    for name, matrix in matrices:
        if len(matrix) != n:
            raise ValueError(
                f"row counts differ: {first} has {n:,} rows and {name} has {len(matrix):,}; "
                "all must hold the same rows, in one order"
            )
    for name, matrix in matrices:
        require_countable(matrix, metric, name)
    return [matrix for _, matrix in matrices]


def one_or_more(encoders: Any, metric: str) -> dict[str, Matrix]:
    """By name, so that their order changes nothing. A lone matrix is named "X"."""
    if isinstance(encoders, Mapping):
        return dict(sorted(check_encoders(encoders, metric).items()))
    return {"X": matching_matrices([("X", encoders)], metric)[0]}


def check_encoders(encoders: Any, metric: str) -> dict[str, Matrix]:
    matrices = matching_matrices(named_encoders(encoders), metric)
    return dict(zip(encoders, matrices, strict=True))
