"""The tables behind the curves of one class against the rest."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from gapfit.metrics.scores import flagged
from gapfit.metrics.uncertainty import Sampling, mean
from gapfit.support.arrays import Floats, Mask

ROC_POINTS = 200
CALIBRATION_BINS = 10
THRESHOLDS = (0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 100)))


def roc(log_odds: Floats, is_case: Mask, weights: Floats) -> pd.DataFrame:
    """A corner after each distinct score, thinned evenly. It is the precision-recall curve too."""
    _, found, false = flagged(log_odds, is_case, weights)
    hits, alarms = pd.Series(found), pd.Series(false)  # where 0 / 0 is a blank, with no warning
    x, y, precision = alarms / false[-1], hits / found[-1], (hits / (hits + alarms)).bfill()
    curve = pd.DataFrame(
        {"false_positive_rate": x, "true_positive_rate": y, "precision": precision}
    )
    steps = pd.Series(np.ceil(((x + y) * ROC_POINTS / 2).round(6)))
    return curve.loc[steps.dropna().drop_duplicates(keep="last").index]


def calibration(log_odds: Floats, is_case: Mask, sampling: Sampling, repeats: int) -> pd.DataFrame:
    """Bins of rows with like predictions, from the lowest up."""
    # Bins of equal width would put a rare class's rows into one, and bins of equal count would
    # show nothing above its rate. So a row is placed halfway between its value and its rank.
    distinct, which = np.unique(expit(log_odds), return_inverse=True)
    by_value = (distinct - distinct[0]) / (np.ptp(distinct) or 1)
    sizes = np.bincount(which, sampling.weights)
    by_rank = (sizes.cumsum() - sizes / 2) / sizes.sum()
    bins = ((by_value + by_rank) * CALIBRATION_BINS / 2).astype(int)[which]
    table = []
    for number in np.flatnonzero(np.bincount(bins, sampling.weights)):
        rows = np.flatnonzero(bins == number)
        own = Sampling(sampling.groups[rows], sampling.weights[rows])
        observed = own.estimate(mean(is_case[rows], own.weights))
        predicted = mean(distinct[which[rows]], own.weights).value
        table.append((predicted, *observed[:3], -(-len(rows) // repeats)))
    return pd.DataFrame(table, columns=["predicted", "observed", "low", "high", "rows"])


def by_threshold(
    log_odds: Floats, is_case: Mask, weights: Floats, repeats: int, own: float
) -> pd.DataFrame:
    """What each threshold would do, with its net benefit (Vickers, Elkin 2006)."""
    grid = np.unique([*THRESHOLDS, own])
    levels, found, false = flagged(log_odds, is_case, weights / repeats)
    cases, others = found[-1], false[-1]
    place = np.searchsorted(-levels, -logit(grid), "right")
    hits, alarms, harm = pd.Series(found[place]), pd.Series(false[place]), grid / (1 - grid)
    counts = {"found": hits.round(6).round(), "false_alarms": alarms.round(6).round()}
    return pd.DataFrame(
        {
            "threshold": grid,
            "found": counts["found"].astype(int),
            "missed": (cases.round(6).round() - counts["found"]).astype(int),
            "false_alarms": counts["false_alarms"].astype(int),
            "sensitivity": hits / cases,
            "specificity": 1 - alarms / others,
            "ppv": hits / (hits + alarms),
            "npv": (others - alarms) / (others - alarms + (cases - hits)),
            "net_benefit": (hits - harm * alarms) / (cases + others),
            "net_benefit_all": (cases - harm * others) / (cases + others),
        }
    )
