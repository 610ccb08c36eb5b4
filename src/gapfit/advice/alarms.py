"""A finding for each way in which a model does not hold."""

from collections.abc import Collection, Iterator

from gapfit.metrics.alarms import Alarm
from gapfit.metrics.performance import Performance
from gapfit.model.promise import Promise
from gapfit.support.words import called, percent
from gapfit.tables.table import Finding

RECALIBRATE = "Correct the probabilities on rows like these, with gapfit validate --recalibrate."


def alarm_findings(
    alarms: Collection[Alarm],
    found: Performance,
    promise: Promise | None,
    where: str,
    recalibrate: str = RECALIBRATE,
) -> Iterator[Finding]:
    """`where` names the rows, as in "the test table"."""
    if "reversed" in alarms:
        yield Finding(
            "reversed",
            f"The model ranks the classes the wrong way round in {where} (AUC "
            f"{found['auc'].value:.2f}, where guessing gives 0.5).",
            "No correction of its risks can mend that.",
            "Check whether the labels are swapped, here or in the training table.",
        )
    if "rates_differ" in alarms:
        name, _, observed, expected, z = found.rates.iloc[found.focus]
        points = f"{100 * abs(expected - observed):.1f} percentage points"
        yield Finding(
            "rates_differ",
            f"Predicted risks of {called(name, 'class')} are too {'high' if z < 0 else 'low'} in "
            f"{where}, by {points}: the model expects {percent(expected)} of the rows, "
            f"but it is {percent(observed)}.",
            "Its probabilities, and any threshold set on them, mislead for such rows.",
            recalibrate,
        )
    if "outside_promise" in alarms and promise:
        yield Finding(
            "outside_promise",
            f"The model predicts worse in {where} than was promised: its log loss, a charge for "
            f"being confidently wrong, is {found['log_loss'].value:.3f} against a promised "
            f"{promise.log_loss.low:.3f} to {promise.log_loss.high:.3f}.",
            "Its promise covers only rows like those that it learned from.",
            "Look for columns that changed. If new rows will be like these, train on such rows.",
        )
    if "slope_differs" in alarms:
        slope = found["calibration_slope"]
        how, effect = ("bold", "less") if slope.value < 1 else ("cautious", "more")
        yield Finding(
            "slope_differs",
            f"Predicted risks are too {how} in {where}: high and low risks differ {effect} than "
            f"the model says (calibration slope {slope.value:z.2f}, where 1 is right).",
            "The highest and the lowest probabilities are the furthest off.",
            recalibrate if slope.low > 0 else "Train a new model on rows like these.",
        )
