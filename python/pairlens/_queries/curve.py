"""What is known of the same-label and different-label pairs within each distance."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Mask


class Curve(NamedTuple):
    """Bin k holds the distances above radius k - 1 and within radius k. The last radius is inf."""

    radii: Floats
    same: NDArray[
        Any
    ]  # pairs within each radius, after a 0: bin k lies between entries k and k + 1
    different: NDArray[Any]
    measured: Mask  # for each bin: all of its pairs lie at its radius

    @classmethod
    def of(cls, radii: Floats, counts: NDArray[Any]) -> "Curve":
        """From the pairs of each kind in each bin."""
        same, different = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
        return cls(radii, same, different, np.zeros(len(radii), bool))

    @property
    def sizes(self) -> NDArray[Any]:
        return np.diff(self.same + self.different)

    @property
    def settled(self) -> Mask:
        """The bins of which there is no more to learn."""
        one_value = np.diff(self.radii.view(np.int64), prepend=-1) == 1
        return self.measured | one_value | (self.sizes == 0)

    def joined(self, other: "Curve") -> "Curve":
        radii, first = np.unique(np.append(self.radii, other.radii), return_index=True)
        same, different = (
            np.append(0, np.append(mine[1:], theirs[1:])[first])
            for mine, theirs in ((self.same, other.same), (self.different, other.different))
        )
        measured = [curve.measured[curve.radii.searchsorted(radii)] for curve in (self, other)]
        return Curve(radii, same, different, measured[0] | measured[1])

    def with_distances(self, bins: Mask, distances: Floats, is_different: Mask) -> "Curve":
        """Given every pair of these bins."""
        # Distances are never negative, so their bits order as they do, and have one to spare.
        keys = np.append(distances, self.radii).view(np.uint64) << np.uint64(1)
        keys[: len(distances)] |= is_different
        keys.sort()
        values, kinds = keys >> np.uint64(1), (keys & np.uint64(1)).view(np.int64)
        last = np.flatnonzero(np.append(values[1:] != values[:-1], True))
        radii, different = values[last].view(np.float64), kinds.cumsum()[last]
        edges = np.zeros(len(radii), np.int64)
        edges[radii.searchsorted(self.radii)] = 1
        reached = edges.cumsum()  # each of the old radii was sorted in as a same-label pair
        listed = last + 1 - reached - different, different
        others = (
            np.append(0, (np.diff(each) * ~bins).cumsum()) for each in (self.same, self.different)
        )
        same, different = (
            np.append(0, a + b[reached]) for a, b in zip(listed, others, strict=True)
        )
        return Curve(radii, same, different, (self.measured | bins)[reached - edges])

    def last_same(self, place: int) -> float:
        """The largest same-label distance in the bins before `place`, or NaN."""
        found = self.same[place]
        return float(self.radii[self.same.searchsorted(found) - 1]) if found else np.nan

    def just_within(self, place: int) -> float:
        """A radius that holds the bins before `place`, which is settled, and no more."""
        return float(np.nextafter(self.radii[place], -np.inf))


class Questions(NamedTuple):
    """Each answer is a place: a number of bins that are accepted."""

    allowed: Sequence[int]  # different-label pairs
    prior: float  # of a same-label pair, in the detection cost
    n_same: int
    n_different: int

    def cost(self, same: Any, different: Any) -> Any:
        misses, false_accepts = 1 - same / self.n_same, different / self.n_different
        p = self.prior
        return (p * misses + (1 - p) * false_accepts) / min(p, 1 - p)

    def at_rate(self, curve: Curve, allowed: int) -> int:
        return int(curve.different.searchsorted(allowed, "right")) - 1

    def at_equal_error(self, curve: Curve) -> int:
        """The first place at which false accepts are as common as false rejects."""
        return int(np.argmax(curve.different / self.n_different >= 1 - curve.same / self.n_same))

    def at_least_cost(self, curve: Curve) -> int:
        return int(self.cost(curve.same, curve.different).argmin())

    def open_bins(self, low: Curve, high: Curve) -> Mask:
        """The bins in which an answer can lie, if the true counts are between these two."""
        wanted = (
            self.cost(high.same[1:], low.different[:-1])
            <= self.cost(low.same, high.different).min()
        )
        settled = high.settled
        for allowed in self.allowed:
            first, last = self.at_rate(high, allowed), self.at_rate(low, allowed)
            wanted[first : last + 1] = True
            # The threshold is the last same-label distance before the place, which may lie earlier.
            if high.same[first] and (low is not high or first == len(wanted) or settled[first]):
                wanted[high.same.searchsorted(high.same[first]) - 1] = True
        wanted[max(self.at_equal_error(high) - 1, 0) : self.at_equal_error(low)] = True
        return wanted
