"""Results as pages and figures.

`contents` says which charts a result has, `curves`, `mixing` and `bars` draw them, and the
template named after the result's class sets them in a page.
"""

from .._base.extras import require

require("matplotlib", "report")
require("jinja2", "report")

from .figures import plot  # noqa: E402
from .pages import notebook_view, page  # noqa: E402

__all__ = ["notebook_view", "page", "plot"]
