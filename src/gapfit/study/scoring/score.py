"""Turn each fit into a row of the leaderboard."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gapfit.study.records import Cell, CrossValidation, Fit, Losses, Trial
from gapfit.study.scoring.metrics import all_scores, decide, row_losses
from gapfit.study.settings import Settings
from gapfit.support.arrays import Floats
from gapfit.support.threads import one_blas_thread

DECIMALS = 6
MOST_UNITS = 2000

LEADING_COLUMNS = (
    *("impute", "indicator", "solver", "status", "cv_log_loss", "cv_error_rate", "cv_auc"),
    *("train_error_rate", "test_error_rate", "cost", "optimality_gap", "epochs", "rows_used"),
    *("l2", "work", "terms", "optimum_log_loss"),
)


@one_blas_thread()
def score(cv: CrossValidation, settings: Settings, fit: Fit) -> Trial:
    settings = replace(
        settings,
        impute=replace(settings.impute, method=(fit.impute,), indicator=(fit.indicator,)),
        train=replace(settings.train, solver=(fit.solver,)),
    )
    row: dict[str, Cell] = dict.fromkeys(LEADING_COLUMNS)
    row |= {"impute": fit.impute, "indicator": fit.indicator, "solver": fit.solver}
    row |= {"status": fit.status, **fit.figures}
    if fit.out_of_fold is None or fit.on_train is None:
        return Trial(settings, row | {"reason": fit.reason}, fit, None)
    data, threshold = cv.data, settings.evaluate.threshold
    labels, rule = data.train.labels, (data.schema.positive, threshold)
    repeats = [all_scores(log_p, labels, *rule) for log_p in fit.out_of_fold]
    figures: dict[str, Any] = {
        f"cv_{name}": np.mean([s[name].value for s in repeats]) for name in repeats[0]
    }
    figures["train_error_rate"] = np.mean(decide(fit.on_train, *rule) != labels)
    if data.test and fit.on_test is not None:
        on_test = all_scores(fit.on_test, data.test.labels, *rule)
        figures |= {f"test_{name}": result.value for name, result in on_test.items()}
    at_optimum = fit.out_of_fold if fit.at_optimum is None else fit.at_optimum
    losses = held_out_losses(cv, at_optimum, threshold)
    figures["optimum_log_loss"] = losses.log_loss
    # Stopping short earns no credit where it was lucky, and no pardon where it was not.
    if fit.status != "converged" and figures["cv_log_loss"] > losses.log_loss:
        losses = held_out_losses(cv, fit.out_of_fold, threshold)
    row |= {name: rounded(float(value)) for name, value in figures.items()}
    row["reason"] = fit.reason
    return Trial(settings, row, fit, None if fit.status == "diverged" else losses)


def rounded(value: float) -> float | None:
    return round(value, DECIMALS) + 0.0 if math.isfinite(value) else None


def held_out_losses(cv: CrossValidation, out_of_fold: Floats, threshold: float) -> Losses:
    table = cv.data.train
    losses = row_losses(out_of_fold, table.labels)
    errors = decide(out_of_fold, cv.data.schema.positive, threshold) != table.labels
    splits = (cv.folds + cv.n_folds * np.arange(len(cv.folds))[:, None]).ravel()
    # On a large table several groups make a unit. They are independent, so a sum of them is too.
    units = np.unique(table.groups, return_inverse=True)[1] % MOST_UNITS
    by_row = np.ones(len(units)), losses.mean(axis=0), errors.mean(axis=0)
    return Losses(
        float(losses.mean()),
        np.bincount(splits, losses.ravel()) / np.bincount(splits),
        np.array([np.bincount(units, weights) for weights in by_row]),
    )
