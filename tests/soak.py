"""A long randomised run against the definition: python tests/soak.py [MINUTES] [FIRST_SEED]"""

import itertools
import os
import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "support"))

import query_checks as queries
from checks import assert_finds_nearest, assert_tallies_exactly
from hard_cases import make_case
from pairlens import _core
from plans import PLANS, ROUTES, TALLIES, forced


def check(seed, plan, threads):
    case, labeled = make_case(seed), queries.labeled_case(seed)
    tally, route = TALLIES[seed % 19 % len(TALLIES)], ROUTES[seed % 17 % len(ROUTES)]
    blocks = queries.in_blocks(90 if seed % 7 == 0 else None, 200 if seed % 11 < 3 else 2**23)
    with forced(*plan, tally=tally, route=route), blocks:
        assert_tallies_exactly(case, lambda count, job: count.run_once(job, threads)[0])
        assert_finds_nearest(case, 1 + seed % 23, threads)
        queries.assert_lists_pairs(case, threads=threads)
        queries.assert_groups_rows(case, threads=threads)
        queries.assert_verifies(*labeled, (0.01, 0.5)[seed % 13 < 4], threads=threads)
        queries.assert_retrieves(*labeled, threads=threads)


def main(minutes=10.0, first_seed=None):
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "X and against share no label")
    warnings.filterwarnings("ignore", ".* to square in float64")
    first_seed = int(time.time()) if first_seed is None else int(first_seed)
    deadline = time.monotonic() + 60 * float(minutes)
    settings = itertools.cycle(itertools.product(_core.kernels(), PLANS))
    for seed, (kernel, plan) in enumerate(settings, first_seed):
        os.environ["PAIRLENS_KERNEL"] = kernel
        try:
            check(seed, plan, 1 + seed % 5)
        except Exception:
            print(f"seed {seed}, {kernel}, {plan}: {make_case(seed)}")
            raise
        if time.monotonic() > deadline:
            print(f"seeds {first_seed} to {seed} agree with the definition on {_core.kernels()}")
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
