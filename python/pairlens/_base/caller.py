"""Warnings that point at the user's own line."""

import contextlib
import inspect
import os
import warnings

# The package, and the module whose wrappers decorate some of its functions.
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__


def warn_caller(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
