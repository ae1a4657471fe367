"""Drop-ins for SciPy, scikit-learn and pytorch-metric-learning, with their conventions."""

from typing import TYPE_CHECKING, Any

from ._counts import alignment_scorer, count_neighbors, two_point_correlation
from ._neighbors import knn, radius_neighbors_graph, trustworthiness

if TYPE_CHECKING:
    from ._transformer import KNeighborsTransformer

__all__ = [
    "KNeighborsTransformer",
    "alignment_scorer",
    "count_neighbors",
    "knn",
    "radius_neighbors_graph",
    "trustworthiness",
    "two_point_correlation",
]


def __getattr__(name: str) -> Any:
    if name != "KNeighborsTransformer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._transformer import KNeighborsTransformer  # only this needs scikit-learn

    return KNeighborsTransformer
