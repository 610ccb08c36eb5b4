"""Turn each fit into a row of the leaderboard."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gapfit.metrics.scores import cost, main_scores, row_losses
from gapfit.metrics.uncertainty import mean, relative, rounded
from gapfit.model.predictions import decide
from gapfit.study.candidates import Candidate
from gapfit.study.fitting.records import Cell, Fit
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats
from gapfit.support.threads import one_blas_thread
from gapfit.tables.table import Table

MOST_UNITS = 2000

LEADING_COLUMNS = (
    *("status", "cv_log_loss", "cv_error_rate", "cv_auc"),
    *("train_error_rate", "test_error_rate", "cost", "optimality_gap", "epochs", "rows_used"),
    *("l2", "work", "terms", "optimum_log_loss"),
)


@dataclass(frozen=True)
class Losses:
    """Held-out losses, summed just far enough for paired tests and the bootstrap."""

    log_loss: float
    by_split: Floats  # mean log loss
    by_unit: Floats  # (3, units): weight, log loss and errors, summed over each group of rows


@dataclass(frozen=True)
class Trial:
    """One scored candidate: a row of the leaderboard and a child run in MLflow."""

    settings: Settings  # narrowed to this candidate
    row: dict[str, Cell]  # the leaderboard's columns; None where there is no figure
    fit: Fit
    losses: Losses | None  # what it is judged by; None if it cannot be chosen

    @property
    def candidate(self) -> Candidate:
        return self.fit.candidate

    def figure(self, column: str) -> float:
        """A number of the row; infinite, so that it sorts last, where there is none."""
        value = self.row.get(column)
        return math.inf if value is None else float(value)


@one_blas_thread()
def score(cv: CrossValidation, settings: Settings, fit: Fit) -> Trial:
    settings = fit.candidate.alone_in(settings)
    row: dict[str, Cell] = {**fit.candidate.cells, **dict.fromkeys(LEADING_COLUMNS)}
    row |= {"status": fit.status, **fit.figures}
    if fit.out_of_fold is None or fit.on_train is None:
        return Trial(settings, row | {"reason": fit.reason}, fit, None)
    data, threshold = cv.data, settings.evaluate.cutoff
    rule = data.schema.positive, threshold

    def values(log_p: Floats, table: Table) -> dict[str, float]:
        scores = main_scores(log_p, table.labels, _weights(table), *rule)
        if settings.evaluate.miss_cost and len(data.schema.classes) == 2:
            scores["cost"] = cost(
                log_p, table.labels, _weights(table), *rule, settings.evaluate.miss_cost
            )
        return {name: result.value for name, result in scores.items()}

    repeats = [values(log_p, cv.scored) for log_p in fit.out_of_fold]
    figures: dict[str, Any] = {
        f"cv_{name}": sum(repeat[name] for repeat in repeats) / len(repeats) for name in repeats[0]
    }
    is_wrong = decide(fit.on_train, *rule) != data.train.labels
    figures["train_error_rate"] = mean(is_wrong, _weights(data.train)).value
    if data.test and fit.on_test is not None:
        figures |= {f"test_{name}": value for name, value in values(fit.on_test, data.test).items()}
    at_optimum = fit.out_of_fold if fit.at_optimum is None else fit.at_optimum
    losses = held_out_losses(cv, at_optimum, threshold)
    figures["optimum_log_loss"] = losses.log_loss
    # An unconverged fit is ranked by the worse of its own loss and the optimum's.
    if fit.status != "converged" and figures["cv_log_loss"] > losses.log_loss:
        losses = held_out_losses(cv, fit.out_of_fold, threshold)
    row |= {name: rounded(float(value)) for name, value in figures.items()}
    row["reason"] = fit.reason
    return Trial(settings, row, fit, None if fit.status == "diverged" else losses)


def held_out_losses(cv: CrossValidation, out_of_fold: Floats, threshold: float) -> Losses:
    table, weights = cv.scored, _weights(cv.scored)
    losses = weights * row_losses(out_of_fold, table.labels)
    errors = weights * (decide(out_of_fold, cv.data.schema.positive, threshold) != table.labels)
    splits = (cv.folds + cv.n_folds * np.arange(cv.n_repeats)[:, None]).ravel()
    # On a large table several groups make a unit. They are independent, so a sum of them is too.
    units = np.unique(table.groups, return_inverse=True)[1] % MOST_UNITS
    by_row = weights, losses.mean(axis=0), errors.mean(axis=0)
    return Losses(
        float(losses.mean()),
        np.bincount(splits, losses.ravel()) / np.bincount(splits, np.tile(weights, cv.n_repeats)),
        np.array([np.bincount(units, values) for values in by_row]),
    )


def _weights(table: Table) -> Floats:
    return relative(table.weights, len(table.labels))
