"""A reduction in blocks of rows: split the pairs into tiles, reduce each, merge.

shards.py reads blocks, budget.py sizes them, tiles.py splits and merges, and blocked.py drives the
run, in this process or on a Dask cluster (cluster.py), saving as it goes (checkpoint.py).
"""

from .blocked import Blocks, Scale
from .shards import Shards, as_source, joined_labels, selected

__all__ = ["Blocks", "Scale", "Shards", "as_source", "joined_labels", "selected"]
