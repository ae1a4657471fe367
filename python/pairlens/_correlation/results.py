"""What `correlate_bounds` returns."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .._base.types import Floats
from .._results import Result


@dataclass(frozen=True, eq=False)
class Correlation:
    """One coefficient between one bound and one loss, taken across encoders within each task."""

    bound: str
    loss: str
    coefficient: str  # "spearman", "kendall" or "pearson"
    mean: float  # over the tasks where it is defined
    interval: tuple[float, float]  # of `mean`, by the bootstrap over tasks; NaN for a single task
    per_task: Floats  # NaN where the bound or the loss is the same for every encoder


@dataclass(frozen=True, eq=False, repr=False)
class BoundCorrelations(Result):
    """How well each bound orders encoders by the loss of their probes.

    Attributes
    ----------
    encoders : tuple of str
    tasks : ndarray, shape (T, 2)
        The two labels of each task.
    values : dict of str to ndarray, shape (T, encoders)
        Means over the trials. The losses are "training_loss", "test_loss" and "gap" (test less
        training). The bounds are "published_lower", "knapsack_lower", "published_excess",
        "corrected_excess", "published_rademacher", "classical_rademacher" and
        "centered_rademacher". "weight_norm" is that of the probes.
    correlations : tuple of Correlation
        Each lower bound with the training and the test loss, and every other bound with the gap.
    shots, trials, C, confidence
        The settings.
    """

    encoders: tuple[str, ...]
    tasks: NDArray[Any]
    values: dict[str, Floats]
    correlations: tuple[Correlation, ...]
    shots: int
    trials: int
    C: float
    confidence: float

    def correlation(self, bound: str, loss: str, coefficient: str = "spearman") -> Correlation:
        """Look up one of `correlations`."""
        found = {(c.bound, c.loss, c.coefficient): c for c in self.correlations}
        if (bound, loss, coefficient) not in found:
            pairs = ", ".join(dict.fromkeys(f"{c.bound} with {c.loss}" for c in self.correlations))
            raise ValueError(
                f"there is no {coefficient!r} correlation of {bound!r} with {loss!r}; "
                f"there are 'spearman', 'kendall' and 'pearson' of {pairs}"
            )
        return found[bound, loss, coefficient]

    @property
    def verdict(self) -> str:
        """The two main figures in plain words."""
        lower = self.correlation("knapsack_lower", "training_loss").mean
        excess = self.correlation("corrected_excess", "gap").mean
        return (
            f"Across {len(self.encoders)} encoders, the lower bound has a mean rank correlation of "
            f"{lower:.2f} with the training loss, and the excess-loss probability one of "
            f"{excess:.2f} with the gap between test and training loss."
        )

    def __repr__(self) -> str:
        lines = [f"{'bound':22}{'loss':15}{'Spearman':23}Kendall  Pearson"]
        for c in self.correlations:
            if c.coefficient == "spearman":
                kendall, pearson = (
                    self.correlation(c.bound, c.loss, name).mean for name in ("kendall", "pearson")
                )
                spearman = f"{c.mean:5.2f} ({c.interval[0]:.2f} to {c.interval[1]:.2f})"
                lines.append(f"{c.bound:22}{c.loss:15}{spearman:23}{kendall:7.2f}{pearson:9.2f}")
        return "\n".join(lines)
