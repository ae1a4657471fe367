"""Optional dependencies."""

import re
from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`, or say in one line which extra installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        missing = str(error.name).partition(".")[0]
        raise ImportError(
            f'{missing} is not installed; in the pairlens folder, run: pip install ".[{extra}]"'
        ) from None


def unpickles_safely(torch: Any) -> bool:
    """Before 2.10, a crafted file gets past `weights_only` (CVE-2025-32434, CVE-2026-24747)."""
    return tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) >= (2, 10)
