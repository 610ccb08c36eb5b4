"""Findings for a model that does not hold on other rows.

Each of three checks must be beyond chance, allowing for the chance in the model's own training
rows, and large enough to matter. Together they raise a false alarm less than once in twenty.
"""

import math
from collections.abc import Iterator

from scipy.special import ndtri

from gapfit.model.promise import Promise
from gapfit.study.scoring.performance import Performance
from gapfit.support.words import called
from gapfit.tables.table import Finding

LEVEL = 0.05 / 3
RATE_MARGIN = 0.1  # of the expected rate, or of its complement if that is smaller
SLOPE_MARGIN = 1.25  # as a factor, either way
LOSS_MARGIN = 0.05  # of the promised loss
RECALIBRATE = "Correct the probabilities on rows like these, with gapfit validate --recalibrate."


def alarms(found: Performance, promise: Promise | None, where: str) -> Iterator[Finding]:
    """`where` names the rows, as in "the test table"."""
    # A model that does not say how many rows it had is taken to have had as many as these.
    widening = math.sqrt(1 + (found.rows / promise.rows if promise else 1))
    yield from _rates(found, widening, where)
    if promise:
        yield from _loss(found, promise, where)
    yield from _slope(found, widening, where)


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or not share else f"{100 * share:.1g}%"


def _rates(found: Performance, widening: float, where: str) -> Iterator[Finding]:
    name, _, observed, expected, z = found.rates.iloc[found.focus]
    tests = len(found.rates) if len(found.rates) > 2 else 1
    is_large = abs(observed - expected) > RATE_MARGIN * min(expected, 1 - expected)
    if is_large and abs(z) > widening * ndtri(1 - LEVEL / tests / 2):
        points = f"{100 * abs(expected - observed):.1f} percentage points"
        yield Finding(
            "rates_differ",
            f"Predicted risks of {called(name, 'class')} are too {'high' if z < 0 else 'low'} in "
            f"{where}, by {points}: the model expects {percent(expected)} of the rows, "
            f"but it is {percent(observed)}.",
            "Its probabilities, and any threshold set on them, mislead for such rows.",
            RECALIBRATE,
        )


def _loss(found: Performance, promise: Promise, where: str) -> Iterator[Finding]:
    loss, promised = found["log_loss"], promise.log_loss
    error = math.hypot(loss.error, (promised.high - promised.value) / ndtri(0.975))
    if loss.value - promised.value > max(ndtri(1 - LEVEL) * error, LOSS_MARGIN * promised.value):
        yield Finding(
            "outside_promise",
            f"The model predicts worse in {where} than was promised: its log loss, a charge for "
            f"being confidently wrong, is {loss.value:.3f} against a promised {promised.low:.3f} "
            f"to {promised.high:.3f}.",
            "Its promise covers only rows like those that it learned from.",
            "Look for columns that changed. If new rows will be like these, train on such rows.",
        )


def _slope(found: Performance, widening: float, where: str) -> Iterator[Finding]:
    slope = found["calibration_slope"]
    is_large = slope.value < 1 / SLOPE_MARGIN or slope.value > SLOPE_MARGIN
    if is_large and abs(slope.value - 1) > widening * ndtri(1 - LEVEL / 2) * slope.error:
        how, effect = ("bold", "less") if slope.value < 1 else ("cautious", "more")
        yield Finding(
            "slope_differs",
            f"Predicted risks are too {how} in {where}: high and low risks differ {effect} than "
            f"the model says (calibration slope {slope.value:z.2f}, where 1 is right).",
            "The highest and the lowest probabilities are the furthest off.",
            RECALIBRATE if slope.low > 0 else "Train a new model on rows like these.",
        )
