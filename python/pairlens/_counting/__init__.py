"""The counting layer: the only part of the package that touches the extensions.

Other layers import from here or from `scale`, and not from the modules within.
"""

from .config import show_config
from .count import MOST_RADII_IN_A_SEARCH, count_and_search, count_pairs
from .counts import PairCounts, ratio
from .cuda import check_device, refuse_cuda
from .definition import pair_distances
from .job import Arrays, Counts, Job
from .native import default_threads
from .neighbors import Neighbors, nearest_neighbors, search
from .pairs import MAX_PAIRS, Pairs, check_radius, joined_within, listed_within, pairs_within
from .passes import Passes
from .radii import OFF_TIES, check_radii, default_radii
from .reductions.ranks import TIE, Ranks, figures_of_ties, ranks_of_listed
from .reductions.sieve import Sieve
from .reductions.within import joined
from .sets import labeled_job
from .view import NEAR_PAIRS, RadiusCurves, labeled_pairs

__all__ = [
    "MAX_PAIRS",
    "MOST_RADII_IN_A_SEARCH",
    "NEAR_PAIRS",
    "OFF_TIES",
    "TIE",
    "Arrays",
    "Counts",
    "Job",
    "Neighbors",
    "PairCounts",
    "Pairs",
    "Passes",
    "RadiusCurves",
    "Ranks",
    "Sieve",
    "check_device",
    "check_radii",
    "check_radius",
    "count_and_search",
    "count_pairs",
    "default_radii",
    "default_threads",
    "figures_of_ties",
    "joined",
    "joined_within",
    "labeled_job",
    "labeled_pairs",
    "listed_within",
    "nearest_neighbors",
    "pair_distances",
    "pairs_within",
    "ranks_of_listed",
    "ratio",
    "refuse_cuda",
    "search",
    "show_config",
]
