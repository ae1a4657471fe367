from kernels import kernel  # noqa: F401
