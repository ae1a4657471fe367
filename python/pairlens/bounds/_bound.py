"""What every bound returns."""

from dataclasses import dataclass

from .._base.stored import Stored


@dataclass(frozen=True)
class Bound(Stored):
    """A number, and what may be claimed for it. ``float(bound)`` is the number.

    Attributes
    ----------
    value : float
    method : str
        The formula that was used; never "auto".
    guarantee : bool
        True if a theorem backs the value, under the assumptions that its function states.
        False for an estimate.
    vacuous : bool
        True if the value rules nothing out, such as a loss of at least 0.
    confidence : float or None
        The chance, over the draw of the rows, that the value holds for their population.
    radius : float or None
        The counted radius that was used, where the formula takes just one.
    standard_error : float or None
        Of a Monte Carlo estimate.
    """

    value: float
    method: str
    guarantee: bool
    vacuous: bool
    confidence: float | None = None
    radius: float | None = None
    standard_error: float | None = None

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __str__(self) -> str:
        error = f" ± {self.standard_error:.2g}" if self.standard_error else ""
        notes = [self.method, "guarantee" if self.guarantee else "estimate"]
        if self.confidence is not None:
            notes.append(f"{100 * self.confidence:g}% confidence")
        if self.vacuous:
            notes.append("vacuous")
        return f"{self.value:.4g}{error} ({', '.join(notes)})"
