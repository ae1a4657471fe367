"""What this installation runs on."""

import numpy as np

from .. import _core
from .._base.version import __version__
from .cuda import cuda_status
from .native import default_threads


def show_config() -> None:
    """Print the version, the CPU kernel in use, the default thread count and the CUDA status.

    The environment variable PAIRLENS_KERNEL forces one of the kernels listed.
    """
    openmp = "OpenMP" if _core.HAS_OPENMP else "built without OpenMP"
    print(f"pairlens: {__version__} (NumPy {np.__version__})")
    print(f"kernel: {_core.kernel()}")
    print(f"usable kernels: {', '.join(_core.kernels())}")
    print(f"threads: {default_threads()} ({openmp})")
    print(f"CUDA: {cuda_status()}")
