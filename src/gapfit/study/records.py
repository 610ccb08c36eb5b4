"""The result of a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gapfit.metrics.alarms import Alarm
from gapfit.metrics.comparison import Comparison
from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup, as_table
from gapfit.model.model import Model
from gapfit.study.candidates import Candidate
from gapfit.study.settings import Settings
from gapfit.study.shapes import Shapes
from gapfit.study.splits import CrossValidation
from gapfit.study.trial import Trial
from gapfit.support.arrays import Floats

# "equivalent" is surely close. "tied" only says that the evidence is too weak to tell.
Standing = Literal["chosen", "equivalent", "tied", "worse", "better"]


@dataclass(frozen=True)
class Contrast:
    """A strategy or a baseline beside the chosen strategy."""

    name: str  # "knn", "knn + indicators", "class prior", "gradient boosting"
    log_loss: float
    difference: float  # its log loss minus the chosen strategy's, with a paired 95% interval
    low: float
    high: float
    p_value: float  # after Holm's adjustment
    standing: Standing
    candidate: Candidate | None = None  # None for a baseline


@dataclass(frozen=True)
class Leakage:
    """The columns that a very good score rests on, and the scores without them."""

    columns: tuple[int, ...]
    log_loss: float
    error_rate: float
    confusion: Floats  # of held-out rows, as (actual, predicted)


@dataclass(frozen=True)
class Lead:
    """Who leads as more cells are hidden by one mechanism."""

    mechanism: str
    leaders: dict[float, str]  # by share, from the least on
    beaten: list[float]  # the shares at which the first leader is clearly worse


@dataclass(frozen=True)
class Choice:
    """The chosen candidate, and the evidence about it."""

    trial: Trial
    best: Trial  # the leaderboard's first row; `trial` may be simpler, or hold no rows
    model: Model
    leakage: Leakage | None
    solvers: list[Trial]  # the chosen strategy under each solver, `trial` among them
    strategies: list[Contrast]  # the chosen one, then the rest from the best on
    baselines: list[Contrast]
    expected: pd.DataFrame  # score, value, low, high: log_loss, error_rate, corrected for choosing
    held_out: Performance  # of the predictions out of fold
    tested: Performance | None  # on the test table
    alarms: list[Alarm]  # there
    groups: list[Subgroup]  # of the held-out rows, by evaluate.by
    comparison: Comparison | None  # with evaluate.against
    shapes: Shapes
    importance: Floats  # of each of the table's columns
    out_of_fold: pd.DataFrame  # row, repeat, fold, actual, prediction, p_<class>...
    test_predictions: pd.DataFrame | None  # row, actual, prediction, p_<class>...

    @property
    def prior(self) -> Contrast:
        """The baseline that knows only the classes' sizes."""
        return self.baselines[0]


@dataclass(frozen=True)
class Study:
    """What a study or a sweep found."""

    settings: Settings  # of the leaderboard's first row
    cv: CrossValidation
    leaderboard: pd.DataFrame
    tuned: tuple[str, ...]  # what a sweep varied besides the candidates, as leaderboard columns
    peers: list[Trial]  # those that are scored like the first, in their order
    apart: tuple[str, ...]  # the swept keys whose values are ranked apart
    choice: Choice | None  # None if no candidate gives a model that may be saved
    # term, odds_ratio, ci_low, ci_high, p_value, missing_information, class, method,
    # complete_case_odds_ratio, complete_case_ci_low, complete_case_ci_high; NaN if not estimable
    odds_ratios: pd.DataFrame | None = None
    # mechanism, share, strategy, cv_log_loss, recovery_error, recovery_wrong
    stress: pd.DataFrame | None = None
    leads: Sequence[Lead] = ()
    # Of a sweep over inference.shift: shift, amount, then the columns of `odds_ratios`.
    shifted: pd.DataFrame | None = None
    shift_subject: str = ""  # what all those shifts concern, if it is one thing

    @property
    def subgroups(self) -> pd.DataFrame | None:
        """What subgroups.csv holds."""
        choice = self.choice
        return as_table(choice.groups, choice.held_out) if choice and choice.groups else None

    @property
    def has_gaps(self) -> bool:
        return self.stress is not None or bool(np.isnan(self.cv.data.train.values).any())

    @property
    def has_scores(self) -> bool:
        """Whether any candidate was usable."""
        board = self.leaderboard
        return bool((board["cv_log_loss"].notna() & (board["status"] != "diverged")).any())

    @property
    def model(self) -> Model | None:
        """The chosen candidate, fitted on all training rows."""
        return self.choice.model if self.choice else None
