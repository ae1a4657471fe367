"""Labelling a pool: `suggest` and `predict` against the usual ways.

    python -m bench.labelling loop ZOO... --out FOLDER    from no label: error against labels
    python -m bench.labelling random ZOO...               with labels drawn at random
    python -m bench.labelling audit ZOO...                what an audit frees, and its advice
    python -m bench.labelling unseen ZOO...               with a class that has no label
    python -m bench.labelling.cost [ZOO]                  time and memory

The loop keeps its results in FOLDER: delete a file to compute it again.
"""

import argparse
from pathlib import Path

from ..papers.zoo import load_zoo
from .audits import study_audit
from .studies import study_loop, study_random, study_unseen


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=["loop", "random", "audit", "unseen"])
    parser.add_argument("zoos", nargs="+", type=load_zoo)
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("labelling-study"))
    options = parser.parse_args(arguments)
    if options.study == "loop":
        study_loop(options.zoos, options.runs, options.out)
    elif options.study == "random":
        study_random(options.zoos, options.runs)
    elif options.study == "audit":
        study_audit(options.zoos, options.runs)
    else:
        study_unseen(options.zoos, options.runs)


if __name__ == "__main__":
    main()
