"""The order of the candidates, and the leaderboard."""

from typing import Any

import pandas as pd

from gapfit.logistic.settings import SOLVERS
from gapfit.logistic.solve import STATUSES
from gapfit.metrics.uncertainty import DECIMALS
from gapfit.study.trial import Trial

RANKED_APART = ("seed", "data.", "split.", "evaluate.miss_cost")  # their scores do not compare
COUNTS = ("epochs", "rows_used", "terms")


def folds_of(trial: Trial) -> str:
    """The same for all trials that split the same rows in the same way."""
    return repr((trial.settings.seed, trial.settings.data, trial.settings.split))


def conditions(trial: Trial) -> object:
    """The folds, the cells hidden and the cost of a miss, which rivals must share."""
    return folds_of(trial), trial.settings.ampute, trial.settings.evaluate.miss_cost


def ranked(trials: list[Trial]) -> list[Trial]:
    places = {own: place for place, own in enumerate(dict.fromkeys(map(conditions, trials)))}
    has_thresholds = len({trial.settings.evaluate.cutoff for trial in trials}) > 1

    def order(trial: Trial) -> tuple[Any, ...]:
        tolerance = trial.settings.train.tol
        return (
            trial.losses is None,
            trial.settings.ampute.share,  # the model comes from the least damaged table
            places[conditions(trial)],  # as given, so that no lucky seed or leaky split wins
            round(trial.losses.log_loss, DECIMALS) if trial.losses else 0,
            STATUSES.index(trial.fit.status),
            trial.candidate.complexity,
            SOLVERS.index(trial.candidate.solver),
            # Log loss is blind to the threshold, so its mistakes settle that.
            trial.figure("cv_cost" if trial.settings.evaluate.miss_cost else "cv_error_rate")
            if has_thresholds
            else 0,
            abs(trial.settings.evaluate.cutoff - 0.5),
            0 if tolerance == "auto" else tolerance,
            trial.figure("work"),
        )

    return sorted(trials, key=order)


def leaderboard(trials: list[Trial], swept: tuple[str, ...]) -> pd.DataFrame:
    table, naming = pd.DataFrame([trial.row for trial in trials]), trials[0].candidate.cells
    table["reason"] = table.pop("reason")
    for column in table.columns.difference([*naming, "status", "reason"]):
        table[column] = table[column].astype("Int64" if column in COUNTS else float)
    values = [trial.settings.as_cells() for trial in trials] if swept else []
    for place, key in enumerate(swept, len(naming)):
        table.insert(place, key, pd.Series([cells[key] for cells in values]))
    return table
