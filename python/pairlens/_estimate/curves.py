"""The two curves, and where more rows would sharpen them."""

import math

import numpy as np

from .._base.types import Floats, Indices
from . import sampler as sampling
from .result import LEAST_CONGREGATION
from .sampler import Sampler
from .share import Share

# With fewer groups, a spread that is small by chance would stop the sampling too soon.
_FEWEST_GROUPS = 64
_GROUPS_BETWEEN_LOOKS = 16
# Labelled rows may keep apart where the others are near. No sample would then tell of alignment.
_LEAST_LABELED_SHARE = LEAST_CONGREGATION / 10


class _Stream:
    """Groups from all rows, or from those listed, and the shares that they inform."""

    def __init__(
        self,
        sampler: Sampler,
        radii: Floats,
        among: Indices | None,
        congregation: Share | None,
        alignment: Share | None,
    ) -> None:
        self.congregation, self.alignment = congregation, alignment
        self._sampler, self._asked = sampler, (radii, among, alignment is not None)
        self._groups = sampler.groups(*self._asked)
        self._n = sampler.n if among is None else len(among)
        self.n_groups, self.is_complete = 0, False

    def extend(self, may_count_all: bool) -> None:
        groups_in_all = math.comb(self._n, 2) / math.comb(sampling.GROUP_ROWS, 2)
        if groups_in_all <= max(_FEWEST_GROUPS, self.n_groups * may_count_all):
            counts, self.is_complete = self._sampler.census(*self._asked), True
            if self.congregation:
                self.congregation.settle(counts.total, counts.n_pairs)
            if self.alignment:
                self.alignment.settle(counts.same, counts.same + counts.different)
            return
        for _ in range(_GROUPS_BETWEEN_LOOKS):
            counts = next(self._groups)
            self.n_groups += 1
            if self.congregation:
                self.congregation.add(counts.total, counts.n_pairs, counts.n - 1)
            if self.alignment:
                assert counts.point_same is not None and counts.point_different is not None
                busiest = (counts.point_same + counts.point_different).max(axis=0)
                self.alignment.add(counts.same, counts.same + counts.different, busiest)


class SampledCurves:
    """Congregation and alignment from one stream of groups, or two if labels are scarce."""

    def __init__(self, sampler: Sampler, radii: Floats, confidence: float) -> None:
        self.congregation, self.alignment = Share(len(radii)), Share(len(radii))
        self._confidence = confidence
        if (labeled := sampler.scarce_labeled_rows()) is None:
            streams = [_Stream(sampler, radii, None, self.congregation, self.alignment)]
        else:
            streams = [
                _Stream(sampler, radii, None, self.congregation, None),
                _Stream(sampler, radii, labeled, None, self.alignment),
            ]
        self._margins = dict.fromkeys(streams, 1.0)

    @property
    def margin(self) -> float:
        return max(self._margins.values())

    def sharpness(self, tolerance: float) -> float:
        """Roughly the share of the needed sample that has been drawn; 1 once it all has."""
        return min(self._sharpness(stream, tolerance) for stream in self._margins)

    def extend(self, tolerance: float, may_count_all: bool) -> None:
        for stream in self._margins:
            if self._sharpness(stream, tolerance) < 1:
                stream.extend(may_count_all)
        self._margins = {stream: self._margin(stream) for stream in self._margins}

    def _sharpness(self, stream: _Stream, tolerance: float) -> float:
        if stream.is_complete:
            return 1
        return min(1, stream.n_groups / _FEWEST_GROUPS, (tolerance / self._margins[stream]) ** 2)

    def _margin(self, stream: _Stream) -> float:
        if stream.is_complete:
            return 0.0
        margins = [stream.congregation.margin(self._confidence)] if stream.congregation else []
        if stream.alignment:
            pairs = stream.n_groups * math.comb(sampling.GROUP_ROWS, 2)
            wanted = self.congregation.interval(self._confidence)[1] >= LEAST_CONGREGATION
            wanted &= stream.alignment.trials >= _LEAST_LABELED_SHARE * pairs
            margins.append(stream.alignment.margin(self._confidence)[wanted])
        # Only a count of all rows has no margin at all.
        return float(np.concatenate(margins).max(initial=np.finfo(float).eps))
