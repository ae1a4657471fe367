"""What every result can do: save, load, plot and show itself."""

import logging  # noqa: F401 (it locks itself for a fork, which must come after our wait)
import os
from collections.abc import Iterator
from threading import RLock
from typing import TYPE_CHECKING

from .._base.atomic import FilePath, write_text
from .._base.stored import Stored
from .blocks import Block

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# matplotlib draws under a lock of its own, and is imported under others. A child that was forked
# meanwhile would wait on them for ever, so a fork waits until the drawing is done.
_drawing = RLock()
os.register_at_fork(
    before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
)


class Result(Stored):
    def _view(self) -> Iterator[Block]:
        """A verdict, and then all else that the terminal, the page and the plot show."""
        raise NotImplementedError

    def plot(self) -> "Figure":
        """The result's main charts, as one matplotlib figure. Needs the ``report`` extra."""
        with _drawing:
            from .figures import plot

            return plot(self._view(), type(self).__name__)

    def to_html(self, path: FilePath | None = None, *, title: str | None = None) -> str:
        """A self-contained HTML report; also written to `path`, if one is given.

        `title` heads the page: the name of the data set, say. Needs the ``report`` extra.
        """
        with _drawing:
            from .pages import page

            text = page(self._view(), title=title)
        if path is not None:
            write_text(path, text)
        return text

    def _repr_html_(self) -> str | None:
        """The notebook view. None, as without the ``report`` extra, makes Jupyter use `repr`."""
        with _drawing:
            try:
                from .pages import notebook_cell
            except ImportError:
                return None
            return notebook_cell(self._view())
