"""Turn each fit into a row of the leaderboard."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gapfit.model.predictions import decide
from gapfit.study.candidates import Candidate
from gapfit.study.fitting.records import Cell, Fit
from gapfit.study.scoring.metrics import all_scores, row_losses
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats
from gapfit.support.threads import one_blas_thread

DECIMALS = 6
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
    by_unit: Floats  # (3, units): rows, log loss and errors, summed over each group of rows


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
    data, threshold = cv.data, settings.evaluate.threshold
    labels, rule = data.train.labels, (data.schema.positive, threshold)
    repeats = [all_scores(log_p, cv.scored.labels, *rule) for log_p in fit.out_of_fold]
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
    table = cv.scored
    losses = row_losses(out_of_fold, table.labels)
    errors = decide(out_of_fold, cv.data.schema.positive, threshold) != table.labels
    splits = (cv.folds + cv.n_folds * np.arange(cv.n_repeats)[:, None]).ravel()
    # On a large table several groups make a unit. They are independent, so a sum of them is too.
    units = np.unique(table.groups, return_inverse=True)[1] % MOST_UNITS
    by_row = np.ones(len(units)), losses.mean(axis=0), errors.mean(axis=0)
    return Losses(
        float(losses.mean()),
        np.bincount(splits, losses.ravel()) / np.bincount(splits),
        np.array([np.bincount(units, weights) for weights in by_row]),
    )
