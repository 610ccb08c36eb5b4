"""Scores of predicted log probabilities, each with its standard error.

With more than two classes, AUC, sensitivity, specificity and the calibration slope are means over
the classes, each taken against the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from gapfit.logistic.curvature import Hessian
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem
from gapfit.model.predictions import decide
from gapfit.support.arrays import Floats, Ints, Mask

Z_95 = 1.959964
RATES = ("error_rate", "auc", "balanced_accuracy", "sensitivity", "specificity")


class Score(NamedTuple):
    value: float
    error: float
    rows: int = 0  # that a rate rests on


def row_losses(log_p: Floats, labels: Ints) -> Floats:
    """Of (rows, classes), or of a stack of such."""
    return -log_p[..., np.arange(len(labels)), labels]


def all_scores(log_p: Floats, labels: Ints, positive: int, threshold: float) -> dict[str, Score]:
    n_classes, predicted = log_p.shape[1], decide(log_p, positive, threshold)
    present = np.flatnonzero(np.bincount(labels)).tolist()
    classes = [positive] if n_classes == 2 else present
    recalls = {k: _mean(predicted[labels == k] == k) for k in range(n_classes)}
    p = np.exp(log_p)
    misses = p - np.eye(n_classes)[labels]
    odds = {k: _log_odds(log_p, p, k) for k in classes}
    return {
        "log_loss": _mean(row_losses(log_p, labels)),
        "error_rate": _mean(predicted != labels),
        "auc": _average([_auc(odds[k], labels == k) for k in classes]),
        "brier": _mean(np.einsum("ik,ik->i", misses, misses) / (2 if n_classes == 2 else 1)),
        "balanced_accuracy": _average([recalls[k] for k in present], independent=True),
        "sensitivity": _average([recalls[k] for k in classes], independent=True),
        "specificity": _average([_mean(predicted[labels != k] != k) for k in classes]),
        "calibration_slope": _average([_slope(odds[k], labels == k) for k in classes]),
    }


def interval(name: str, score: Score) -> tuple[float, float]:
    """A 95% interval: Wilson's for a rate, at the sample size that its error implies."""
    value, error, rows = score
    if name not in RATES:
        floor = -math.inf if name == "calibration_slope" else 0.0
        return max(value - Z_95 * error, floor), value + Z_95 * error
    if math.isnan(value):
        return value, value
    pull = Z_95**2 / (value * (1 - value) / error**2 if error > 1e-12 else rows)
    reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    return (value + pull / 2 - reach) / (1 + pull), (value + pull / 2 + reach) / (1 + pull)


_UNDEFINED = Score(math.nan, math.nan)


def _mean(values: Floats | Mask) -> Score:
    if not len(values):
        return _UNDEFINED
    mean = float(values.sum()) / len(values)
    squares = float(np.vdot(values, values)) / len(values) if values.dtype != bool else mean
    return Score(mean, math.sqrt(max(squares - mean**2, 0) / len(values)), len(values))


def _average(scores: list[Score], independent: bool = False) -> Score:
    """Scores that share rows get the largest error that their mean could have."""
    scores = [score for score in scores if not math.isnan(score.value)]
    if not scores:
        return _UNDEFINED
    values, errors, rows = zip(*scores, strict=True)
    error = math.hypot(*errors) if independent else sum(errors)
    return Score(sum(values) / len(scores), error / len(scores), min(rows))


def _log_odds(log_p: Floats, p: Floats, k: int) -> Floats:
    if log_p.shape[1] == 2:
        return log_p[:, k] - log_p[:, 1 - k]
    rest = p @ (np.arange(p.shape[1]) != k)
    odds: Floats = log_p[:, k] - np.log(np.maximum(rest, 1e-300))
    return odds.round(7)


def _auc(odds: Floats, is_case: Mask) -> Score:
    """With DeLong's error."""
    cases, others = np.sort(odds[is_case]), np.sort(odds[~is_case])
    if not len(cases) or not len(others):
        return _UNDEFINED

    def beaten(own: Floats, rivals: Floats) -> Score:
        ranks = np.searchsorted(rivals, own) + np.searchsorted(rivals, own, "right")
        return _mean(ranks / (2 * len(rivals)))

    wins, losses = beaten(cases, others), beaten(others, cases)
    return Score(wins.value, math.hypot(wins.error, losses.error), min(wins.rows, losses.rows))


def _slope(odds: Floats, is_case: Mask) -> Score:
    """The slope of the outcome on the predicted log odds: under 1, predictions are too bold."""
    cases, others = odds[is_case], odds[~is_case]
    if (
        not len(cases)
        or not len(others)
        or cases.min() >= others.max()
        or cases.max() <= others.min()
    ):
        return _UNDEFINED
    problem = Problem(odds[:, None].copy(), is_case.astype(np.int64), 2, 0.0)
    optimum = find_optimum(problem, Start(np.array([[0.0, 1.0]])))
    variance = Hessian(problem, optimum.theta).solve(np.array([[0.0, 1.0]]))[0, 1] / len(odds)
    return _UNDEFINED if optimum.failure else Score(float(optimum.theta[0, 1]), math.sqrt(variance))
