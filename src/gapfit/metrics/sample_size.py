"""How many rows a prediction model needs (Riley et al. 2020)."""

import math
from collections.abc import Sequence

SHRINKAGE, RISK_MARGIN = 0.9, 0.05


def cox_snell(log_loss: float, prior_log_loss: float) -> float:
    return 1 - math.exp(2 * (log_loss - prior_log_loss))


def rows_needed(parameters: int, r_squared: float, rates: Sequence[float]) -> int | None:
    """For little overfitting, and for each class's overall risk. None for a model without skill."""
    if r_squared <= 0:
        return None
    explained = min(r_squared / SHRINKAGE, 0.99)  # many classes can pass the shrinkage itself
    for_shrinkage = parameters / ((SHRINKAGE - 1) * math.log(1 - explained))
    for_risk = max((1.96 / RISK_MARGIN) ** 2 * rate * (1 - rate) for rate in rates)
    return math.ceil(max(for_shrinkage, for_risk))
