"""The result of a study."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gapfit.model.model import Model
from gapfit.study.scoring.score import Trial
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation
from gapfit.tables.table import Finding


@dataclass(frozen=True)
class Contrast:
    """A strategy or a yardstick beside the chosen strategy."""

    name: str  # "knn", "knn + indicators", "class prior", "gradient boosting"
    log_loss: float
    difference: float  # its log loss minus the chosen strategy's, with a paired 95% interval
    low: float
    high: float
    p_value: float  # after Holm's adjustment
    standing: Literal["chosen", "tied", "worse", "better"]
    complexity: tuple[int, ...] = ()  # of a strategy


@dataclass(frozen=True)
class Choice:
    """The chosen candidate, and the evidence about it."""

    trial: Trial
    model: Model
    solvers: list[Trial]  # the chosen strategy under each solver, `trial` among them
    strategies: list[Contrast]  # best first
    yardsticks: list[Contrast]
    expected: pd.DataFrame  # score, value, low, high: log_loss, error_rate, corrected for choosing
    test_scores: pd.DataFrame | None  # score, value, low, high
    coefficients: pd.DataFrame  # term, class, theta (user's units), effect (per spread or level)
    out_of_fold: pd.DataFrame  # row, repeat, fold, actual, prediction, p_<class>...
    test_predictions: pd.DataFrame | None  # row, actual, prediction, p_<class>...
    confusion: pd.DataFrame  # actual, predicted, rows: of the test table, else of the first repeat
    roc: pd.DataFrame  # class, false_positive_rate, true_positive_rate; out of fold
    calibration: pd.DataFrame  # class, predicted, observed, rows; out of fold


@dataclass(frozen=True)
class Study:
    """The result of a study or a sweep."""

    settings: Settings  # of the leaderboard's first row
    cv: CrossValidation
    leaderboard: pd.DataFrame
    swept: tuple[str, ...]  # what a sweep varied besides the candidates, as leaderboard columns
    verdict: str
    findings: list[Finding]
    choice: Choice | None  # None if no candidate could be fitted
    # term, odds_ratio, ci_low, ci_high, p_value, missing_information, class, method,
    # complete_case_odds_ratio, complete_case_ci_low, complete_case_ci_high; NaN if not estimable
    odds_ratios: pd.DataFrame | None = None
    # mechanism, share, strategy, cv_log_loss, recovery_error, recovery_wrong
    stress: pd.DataFrame | None = None
    stress_summary: str = ""  # where the ranking changes

    @property
    def model(self) -> Model | None:
        """The chosen candidate, fitted on all training rows."""
        return self.choice.model if self.choice else None
