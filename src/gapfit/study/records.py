"""The result of a study."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gapfit.model.model import Model
from gapfit.study.candidates import Candidate
from gapfit.study.scoring.performance import Performance
from gapfit.study.scoring.score import Trial
from gapfit.study.settings import Settings
from gapfit.study.shapes import Shapes
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats
from gapfit.tables.table import Finding

# "equivalent" is surely close. "tied" only says that the evidence is too weak to tell.
Standing = Literal["chosen", "equivalent", "tied", "worse", "better"]


@dataclass(frozen=True)
class Contrast:
    """A strategy or a yardstick beside the chosen strategy."""

    name: str  # "knn", "knn + indicators", "class prior", "gradient boosting"
    log_loss: float
    difference: float  # its log loss minus the chosen strategy's, with a paired 95% interval
    low: float
    high: float
    p_value: float  # after Holm's adjustment
    standing: Standing
    candidate: Candidate | None = None  # None for a yardstick


@dataclass(frozen=True)
class Giveaway:
    """The columns that a very good score rests on, and the scores without them."""

    columns: tuple[int, ...]
    log_loss: float
    error_rate: float
    confusion: Floats  # of held-out rows, as (actual, predicted)


@dataclass(frozen=True)
class Choice:
    """The chosen candidate, and the evidence about it."""

    trial: Trial
    best: Trial  # the leaderboard's first row; `trial` may be simpler, or hold no rows
    model: Model
    giveaway: Giveaway | None
    solvers: list[Trial]  # the chosen strategy under each solver, `trial` among them
    strategies: list[Contrast]  # the chosen one, then the rest from the best on
    yardsticks: list[Contrast]
    expected: pd.DataFrame  # score, value, low, high: log_loss, error_rate, corrected for choosing
    held_out: Performance  # of the predictions out of fold
    tested: Performance | None  # on the test table
    shapes: Shapes
    importance: Floats  # of each of the table's columns
    out_of_fold: pd.DataFrame  # row, repeat, fold, actual, prediction, p_<class>...
    test_predictions: pd.DataFrame | None  # row, actual, prediction, p_<class>...


@dataclass(frozen=True)
class Study:
    """The result of a study or a sweep."""

    settings: Settings  # of the leaderboard's first row
    cv: CrossValidation
    leaderboard: pd.DataFrame
    swept: tuple[str, ...]  # what a sweep varied besides the candidates, as leaderboard columns
    verdict_parts: list[tuple[str, str]]  # each with its heading
    findings: list[Finding]
    choice: Choice | None  # None if no candidate gives a model that may be saved
    # term, odds_ratio, ci_low, ci_high, p_value, missing_information, class, method,
    # complete_case_odds_ratio, complete_case_ci_low, complete_case_ci_high; NaN if not estimable
    odds_ratios: pd.DataFrame | None = None
    # mechanism, share, strategy, cv_log_loss, recovery_error, recovery_wrong
    stress: pd.DataFrame | None = None
    stress_summary: str = ""  # where the ranking changes
    # Of a sweep over inference.shift: shift, amount, then the columns of `odds_ratios`.
    shifted: pd.DataFrame | None = None
    tipping: tuple[str, ...] = ()  # where a conclusion changes

    @property
    def verdict(self) -> str:
        return " ".join(text for _, text in self.verdict_parts)

    @property
    def has_scores(self) -> bool:
        """Whether any candidate was usable."""
        board = self.leaderboard
        return bool((board["cv_log_loss"].notna() & (board["status"] != "diverged")).any())

    @property
    def model(self) -> Model | None:
        """The chosen candidate, fitted on all training rows."""
        return self.choice.model if self.choice else None
