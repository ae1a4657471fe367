"""Intervals for error rates among pairs that share rows and classes.

Whole units, each a class or a row, are left out in turn. That gives a rate's variance, and so the
number of independent trials for Wilson's interval (Fogliato, Patil and Perona, 2024). A threshold
is itself estimated, so its own interval is carried through the curve, and the two are combined
from their limits (Zou and Donner, 2008).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from .._base.intervals import normal_reach, share_interval
from .._base.types import Codes, Floats, Integers
from .protocol import Protocol

# With fewer classes, their spread is too ill known to be of use, and they are seldom a sample.
FEWEST_CLASSES = 20
_MOST_UNITS = 4096  # more are pooled at random, which leaves the variance as it is


class Units(NamedTuple):
    are_classes: bool
    of_rows: list[Codes]  # for each set
    ends: Integers  # [same, different][unit]: the ends of all pairs

    @classmethod
    def of(cls, protocol: Protocol, resample: str | None) -> "Units":
        sets, with_positives = protocol.job.sets, protocol.classes_with_positives
        if resample == "classes" and with_positives < 3:
            raise ValueError("resample='classes' needs positive pairs in three classes or more")
        are_classes = resample == "classes" or (not resample and with_positives >= FEWEST_CLASSES)
        codes = np.concatenate([rows.codes for rows in sets])
        units = codes if are_classes else np.where(codes >= 0, (codes >= 0).cumsum() - 1, -1)
        units[len(sets[0].codes) + protocol.selves[1]] = units[protocol.selves[0]]
        pooled = np.random.RandomState(0).permutation(units.max() + 1) % _MOST_UNITS
        units = pooled[units].astype(np.int32)
        partners = (
            np.concatenate(each[: len(sets)]) for each in (protocol.positives, protocol.negatives)
        )
        ends = np.array([np.bincount(units, each, pooled.max() + 1) for each in partners], np.int64)
        return cls(are_classes, np.split(units, [len(sets[0].codes)])[: len(sets)], ends)

    def rates(self, accepted: Integers, confidence: float) -> "tuple[Rate, Rate]":
        """The true and the false accept rate, from the ends of the accepted pairs."""
        rates = []
        for kind, (mine, ends) in enumerate(zip(accepted, self.ends, strict=True)):
            hits, pairs = mine.sum() / 2, ends.sum() / 2
            inside = 2 if self.are_classes and kind == 0 else 1  # both ends lie in the unit
            left = pairs - ends / inside
            shifts = np.divide(
                hits - mine / inside, left, np.full(len(left), hits / pairs), where=left > 0
            )
            present = np.count_nonzero(ends)
            # Where no spread shows: one trial for each unit, or for each two.
            trials = present / (3 - inside) if kind == 0 else present * (present - 1) / 2
            rates.append(Rate(hits / pairs, shifts - shifts.mean(), pairs, trials, confidence))
        return rates[0], rates[1]


class Rate(NamedTuple):
    value: float
    shifts: Floats  # when each unit is left out
    pairs: float
    trials: float
    confidence: float

    @property
    def interval(self) -> Floats:
        squares, units = self.shifts**2, len(self.shifts)
        error = np.sqrt(squares.sum() * (units - 1) / units) * (0 < self.value < 1)
        if error > 1e-12 * self.value:
            # Satterthwaite: where a few units hold most errors, the variance is itself unsure.
            freedom = min(2 / max(squares.var() * units / squares.sum() ** 2, 1e-9), units - 1)
            error *= stdtrit(freedom, (1 + self.confidence) / 2) / normal_reach(self.confidence)
        else:
            error = 0.0
        return share_interval(
            self.value, np.float64(error), self.pairs, 2 * max(self.trials, 1), self.confidence
        )

    def correlation(self, other: "Rate") -> float:
        scale = np.linalg.norm(self.shifts) * np.linalg.norm(other.shifts)
        return float((self.shifts * other.shifts).sum() / scale) if scale else 0.0


class Roc(NamedTuple):
    """Points of the curve, by increasing false accept rate above 0."""

    far: Floats
    tar: Floats

    def tar_at(self, far: float) -> float:
        """Below the lowest point nothing is known, so it falls straight to 0."""
        if far < self.far[0]:
            return float(self.tar[0] * far / self.far[0])
        return float(np.interp(np.log(far), np.log(self.far), self.tar))

    def swing(self, far: Rate) -> Floats:
        """How far the true accept rate falls and rises if the threshold is at its limits."""
        value = max(far.value, 1 / far.pairs)
        low, high = far._replace(value=value).interval
        # If the true rate at the threshold is twice the one seen, the right one is at half of it.
        odds = np.array([high, low]).clip(1e-300, 1 - 1e-16)
        here = min(value, 1 - 1e-16) / max(1 - value, 1e-16)
        moved = 1 - 1 / (1 + here * here * (1 - odds) / odds)
        return np.abs([self.tar_at(rate) - self.tar_at(value) for rate in moved])


def tar_interval(tar: Rate, far: Rate, roc: Roc) -> tuple[float, float]:
    return _combined(
        tar.value, np.abs(tar.interval - tar.value), roc.swing(far), -tar.correlation(far)
    )


def eer_interval(eer: float, tar: Rate, far: Rate, roc: Roc) -> tuple[float, float]:
    """Each rate moves the crossing by a share that depends on the slope of the curve there."""
    slope = roc.swing(far).sum() / np.ptp(far.interval)
    weight = slope / (1 + slope)
    shifts = weight * far.shifts - (1 - weight) * tar.shifts
    low, high = tar._replace(value=eer, shifts=shifts).interval
    return float(low), float(high)


def cost_interval(cost: float, tar: Rate, far: Rate, prior: float) -> tuple[float, float]:
    """That of the cost at the best threshold, taken as fixed."""
    scale = min(prior, 1 - prior)
    misses = np.abs(tar.interval - tar.value)[::-1] * prior / scale
    false_accepts = np.abs(far.interval - far.value) * (1 - prior) / scale
    return _combined(cost, misses, false_accepts, -tar.correlation(far))


def _combined(value: float, a: Floats, b: Floats, correlation: float) -> tuple[float, float]:
    """From how far each of two errors can move a value down, and up."""
    down, up = np.sqrt(np.maximum(a * a + b * b + 2 * correlation * a * b, 0))
    return float(max(value - down, 0)), float(min(value + up, 1))
