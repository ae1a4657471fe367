"""Takes the choices that change no result out of the package's hands."""

from contextlib import contextmanager
from unittest import mock

from pairlens import _core
from pairlens._counting.job import Reduction
from pairlens._counting.reductions.histogram import Histogram
from pairlens._counting.reductions.nearest import Nearest


def _choices(enum):
    return [name for name in enum.__members__ if name != "automatic"]


FILTERS, WALKS = _choices(_core.Filter), _choices(_core.Walk)
TALLIES, ROUTES = _choices(_core.Tally), _choices(_core.Route)
# A sketch's head, whole length and cells. With none, a trial chooses them.
SIZES = [(0, 0, 0), (20, 48, 16), (48, 48, 64), (36, 112, 32), (172, 176, 16), (260, 496, 48)]
PLANS = [(first, walk) for first in FILTERS for walk in WALKS if walk != "cells"]
PLANS += [("sketch", walk, sizes) for walk in WALKS for sizes in SIZES[walk != "cells" :]]


@contextmanager
def forced(
    first="automatic", walk="automatic", sizes=SIZES[0], tally="automatic", route="automatic"
):
    plan = getattr(_core.Filter, first), getattr(_core.Walk, walk), *sizes
    with (
        mock.patch.object(Reduction, "plan", plan),
        mock.patch.object(Histogram, "tally", getattr(_core.Tally, tally)),
        mock.patch.object(Nearest, "route", getattr(_core.Route, route)),
    ):
        yield


def plan_of(effort):
    return tuple(choice.name for choice in effort.plan[:2])
