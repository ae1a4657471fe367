"""A long randomised run against the definition: python tests/soak.py [MINUTES] [FIRST_SEED]"""

import itertools
import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "support"))

from checks import assert_finds_nearest, assert_tallies_exactly
from hard_cases import make_case
from pairlens import _core


def main(minutes=10.0, first_seed=None):
    first_seed = int(time.time()) if first_seed is None else int(first_seed)
    deadline = time.monotonic() + 60 * float(minutes)
    plans = [_core.Plan.direct, _core.Plan.filtered, _core.Plan.pruned]
    settings = itertools.cycle(itertools.product(_core.kernels(), plans))
    for seed, (kernel, plan) in enumerate(settings, first_seed):
        os.environ["PAIRLENS_KERNEL"] = kernel
        case, threads = make_case(seed), 1 + seed % 5
        try:
            assert_tallies_exactly(case, lambda h, job: h.run_once(job, threads, plan=plan)[0])  # noqa: B023
            assert_finds_nearest(case, 1 + seed % 23, threads)
        except AssertionError:
            print(f"seed {seed}, {kernel}, {plan.name}, {threads} threads: {case}")
            raise
        if time.monotonic() > deadline:
            print(f"seeds {first_seed} to {seed} agree with the definition on {_core.kernels()}")
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
