from each_kernel import kernel  # noqa: F401
