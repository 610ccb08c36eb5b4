"""The ways in which a model may fail to hold on other rows.

Each of four checks must be beyond chance, allowing for the chance in the model's own training
rows, and large enough to matter. Together they raise a false alarm less than once in twenty.
"""

import math
from collections.abc import Iterator
from typing import Literal

from scipy.special import ndtri

from gapfit.metrics.performance import Performance
from gapfit.model.promise import Promise

ALPHA = 0.05 / 4  # the fourth check is that of subgroups
RATE_MARGIN = 0.1  # of the expected rate, or of its complement if that is smaller
SLOPE_MARGIN = 1.25  # as a factor, either way
CLEARLY_REVERSED = 0.45  # an AUC
LOSS_MARGIN = 0.05  # of the promised loss

Alarm = Literal["reversed", "rates_differ", "outside_promise", "slope_differs"]


def alarms(found: Performance, promise: Promise | None) -> Iterator[Alarm]:
    widening = widening_for(found.rows, promise)
    if found["auc"].high < CLEARLY_REVERSED:
        yield "reversed"
    _, _, observed, expected, z = found.rates.iloc[found.focus]
    tests = len(found.rates) if len(found.rates) > 2 else 1
    if misfit(observed, expected) > RATE_MARGIN and abs(z) > widening * ndtri(
        1 - ALPHA / tests / 2
    ):
        yield "rates_differ"
    if promise:
        loss, promised = found["log_loss"], promise.log_loss
        error = math.hypot(loss.error, (promised.high - promised.value) / ndtri(0.975))
        allowed = max(ndtri(1 - ALPHA) * error, LOSS_MARGIN * promised.value)
        if loss.value - promised.value > allowed:
            yield "outside_promise"
    slope = found["calibration_slope"]
    is_large = slope.value < 1 / SLOPE_MARGIN or slope.value > SLOPE_MARGIN
    if is_large and abs(slope.value - 1) > widening * ndtri(1 - ALPHA / 2) * slope.error:
        yield "slope_differs"


def widening_for(rows: int, promise: Promise | None) -> float:
    """Of a standard error. A model without a promise is taken to have had as many rows as these."""
    return math.sqrt(1 + (rows / promise.rows if promise else 1))


def misfit(observed: float, expected: float) -> float:
    """How far a rate is off, as a share of the expected one or of its complement."""
    return abs(observed - expected) / max(min(expected, 1 - expected), 1e-12)
