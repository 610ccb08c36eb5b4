"""Scores of predicted log probabilities. A weight of 2 counts as a repeated row.

With more than two classes, a class's score is the mean over all, each against the rest.
"""

import numpy as np

from gapfit.metrics.calibration import slope
from gapfit.metrics.uncertainty import UNDEFINED, Score, average, mean
from gapfit.model.predictions import decide
from gapfit.support.arrays import Floats, Ints, Mask


def row_losses(log_p: Floats, labels: Ints) -> Floats:
    """Of (rows, classes), or of a stack of such."""
    return -log_p[..., np.arange(len(labels)), labels]


def main_scores(
    log_p: Floats, labels: Ints, weights: Floats, positive: int, threshold: float
) -> dict[str, Score]:
    """Those that every candidate gets."""
    n_classes, predicted = log_p.shape[1], decide(log_p, positive, threshold)
    is_case = {k: labels == k for k in range(n_classes)}
    classes, is_right = _rated(log_p, labels, positive), predicted == labels
    recalls = [mean(is_right, weights, rows) for rows in is_case.values()]
    p = np.exp(log_p)
    misses = p - np.eye(n_classes).take(labels, axis=0)
    squares = np.einsum("ik,ik->i", misses, misses) / (2 if n_classes == 2 else 1)
    log_odds = {k: log_odds_of(log_p, p, k) for k in classes}
    return {
        "log_loss": mean(row_losses(log_p, labels), weights),
        "error_rate": mean(~is_right, weights),
        "auc": average([auc(log_odds[k], is_case[k], weights) for k in classes]),
        "brier": mean(squares, weights),
        "balanced_accuracy": average(recalls),
        "sensitivity": average([recalls[k] for k in classes]),
        "specificity": average([mean(predicted != k, weights, ~is_case[k]) for k in classes]),
        "calibration_slope": average([slope(log_odds[k], is_case[k], weights) for k in classes]),
    }


def predictive_values(
    log_p: Floats, labels: Ints, weights: Floats, positive: int, threshold: float
) -> dict[str, Score]:
    """How often an answer is right."""
    predicted, p = decide(log_p, positive, threshold), np.exp(log_p)
    classes = _rated(log_p, labels, positive)
    return {
        "ppv": average([mean(labels == k, weights, predicted == k) for k in classes]),
        "npv": average([mean(labels != k, weights, predicted != k) for k in classes]),
        "average_precision": average(
            [_average_precision(log_odds_of(log_p, p, k), labels == k, weights) for k in classes]
        ),
    }


def cost(
    log_p: Floats, labels: Ints, weights: Floats, positive: int, threshold: float, miss_cost: float
) -> Score:
    """Of two classes: the cost a row, where a false alarm costs 1."""
    is_wrong = decide(log_p, positive, threshold) != labels
    return mean(is_wrong * np.where(labels == positive, miss_cost, 1.0), weights)


def log_odds_of(log_p: Floats, p: Floats, k: int) -> Floats:
    """Of class `k` against the rest."""
    if log_p.shape[1] == 2:
        return log_p[:, k] - log_p[:, 1 - k]
    rest = p @ (np.arange(p.shape[1]) != k)
    log_odds: Floats = log_p[:, k] - np.log(np.maximum(rest, 1e-300))
    return log_odds.round(7)


def flagged(log_odds: Floats, is_case: Mask, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct odds from the highest down, and the cases and other rows at or above each.

    The counts have a 0 in front, for a threshold above all rows.
    """
    order = np.argsort(log_odds)[::-1]
    log_odds, weights = log_odds[order], weights[order]
    ends = np.append(np.flatnonzero(log_odds[1:] != log_odds[:-1]), len(log_odds) - 1)
    cases = weights * is_case[order]
    found, false = (np.append(0, rows.cumsum()[ends]) for rows in (cases, weights - cases))
    return log_odds[ends], found, false


def _rated(log_p: Floats, labels: Ints, positive: int) -> list[int]:
    return [positive] if log_p.shape[1] == 2 else np.flatnonzero(np.bincount(labels)).tolist()


def auc(log_odds: Floats, is_case: Mask, weights: Floats) -> Score:
    """With the error of DeLong et al. (1988)."""
    _, found, false = flagged(log_odds, is_case, weights)
    pairs = float(found[-1] * false[-1])
    if not pairs:
        return UNDEFINED
    value = float(np.diff(false) @ (found[1:] + found[:-1])) / (2 * pairs)

    def influence() -> Floats:
        levels, found, false = flagged(log_odds, is_case, weights)
        place = np.searchsorted(-levels, -log_odds)
        # A row of equal odds counts as half above.
        cases_above, others_above = ((n[place] + n[place + 1]) / 2 for n in (found, false))
        of_case = (1 - value) * false[-1] - others_above
        placements: Floats = np.where(is_case, of_case, cases_above - value * found[-1])
        return weights * placements / pairs

    return Score(value, influence, is_case if found[-1] < false[-1] else ~is_case, is_rate=True)


def _average_precision(log_odds: Floats, is_case: Mask, weights: Floats) -> Score:
    """Its interval is that of a rate among the cases (Boyd et al. 2013)."""
    _, found, false = flagged(log_odds, is_case, weights)
    if not found[-1] * false[-1]:
        return UNDEFINED
    precision = found[1:] / np.maximum(found + false, 1e-300)[1:]
    value = float(np.diff(found) @ precision / found[-1])
    return Score(value, lambda: np.zeros(len(log_odds)), is_case, is_rate=True)
