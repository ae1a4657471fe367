"""The records that a `Ranking` holds."""

from dataclasses import dataclass

# Below this probability of being best, the leader is not called the winner.
DECISIVE = 0.8
ONE_POINT = 0.01  # accuracies that are this close are equivalent


@dataclass(frozen=True)
class Evidence:
    """One encoder's pair counts at the radius of Hariharan and Phoo's score.

    Attributes
    ----------
    width : int
        The encoder's number of columns.
    radius : float
        The smallest class diameter among the labelled rows.
    alignment : float
        The share of labelled pairs within `radius` that have one label.
    congregation : float
        The share of all pairs, the pool's too, that lie within `radius`.
    loss_lower_bound : float
        The published lower bound on the ramp loss, (1 − alignment) × congregation / 2.
    excess_loss_probability : float
        The published estimate, (1 − alignment × congregation) ** labelled rows. Both mix labelled
        and unlabelled pairs, so neither is a guarantee.
    """

    width: int
    radius: float
    alignment: float
    congregation: float
    loss_lower_bound: float
    excess_loss_probability: float
