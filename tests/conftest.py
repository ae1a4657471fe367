import os

import numpy as np
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# PAIRLENS_TEST_SEED=3 moves every seeded generator of this process, the package's own too.
if SHIFT := int(os.environ.get("PAIRLENS_TEST_SEED", 0)):
    unshifted = np.random.default_rng

    def shifted(seed=None):
        return unshifted(seed + (SHIFT << 32) if isinstance(seed, int | np.integer) else seed)

    np.random.default_rng = shifted
