"""The counting layer: the only part of the package that touches the extensions.

Other layers import from here or from `scale`, and not from the modules within.
"""

from .config import show_config
from .count import count_pairs
from .counts import PairCounts, ratio
from .cuda import check_device
from .definition import pair_distances
from .job import Counts
from .native import default_threads
from .neighbors import Neighbors, nearest_neighbors
from .radii import check_radii, default_radii
from .view import NEAR_PAIRS, RadiusCurves, labeled_pairs

__all__ = [
    "NEAR_PAIRS",
    "Counts",
    "Neighbors",
    "PairCounts",
    "RadiusCurves",
    "check_device",
    "check_radii",
    "count_pairs",
    "default_radii",
    "default_threads",
    "labeled_pairs",
    "nearest_neighbors",
    "pair_distances",
    "ratio",
    "show_config",
]
