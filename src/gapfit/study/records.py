"""What passes between the steps of a study: CrossValidation -> Filled -> Fit -> Trial -> Study."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from gapfit.study.settings import Settings
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.table import Dataset, Finding

if TYPE_CHECKING:
    import pandas as pd

    from gapfit.model.model import Model

Cell = str | bool | int | float | None


@dataclass(frozen=True)
class CrossValidation:
    """A table split into folds. Split number `n_splits` trains on all rows and holds none out."""

    data: Dataset
    folds: Ints  # (repeats, rows): the fold in which each row is held out
    hidden_cells: Ints  # flat positions in the training values that `ampute` emptied
    hidden_values: Floats  # what stood there

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def n_splits(self) -> int:
        return len(self.folds) * self.n_folds

    def held_out(self, split: int) -> Mask:
        repeat, fold = divmod(split, self.n_folds)
        held_out: Mask = self.folds[repeat % len(self.folds)] == fold
        return held_out & (split < self.n_splits)


@dataclass(frozen=True)
class Filled:
    """One strategy's answer for one split, learned from that split's training rows alone."""

    gaps: Floats  # a value for each gap of the training table, row by row
    test_gaps: Floats  # the same for the test table; empty but in the last split
    rows: Mask  # the rows to fit on
    columns: Mask  # the columns to fit on


@dataclass(frozen=True)
class Encoding:
    """A model's terms: numbers, one-hot levels and was-missing flags."""

    names: tuple[str, ...]
    columns: Ints  # each term's column
    kinds: Ints  # each term's level index, or NUMBER, or WAS_MISSING
    spread: Floats  # of a number in the training rows; 1 for the rest
    size: Floats  # how large the encoded term typically is
    center: Floats  # the encoded term is (term − center) / scale
    scale: Floats


@dataclass(frozen=True)
class History:
    """A solver's way from zero on all training rows, thinned to a bounded length."""

    epochs: Ints
    costs: Floats
    gaps: Floats  # cost minus the optimum's, never below 0
    thetas: Floats  # (steps, outputs, 1 + terms), intercept first, in the user's units


@dataclass(frozen=True)
class Fit:
    """One candidate, fitted on every split. Predictions are log probabilities, a column a class."""

    impute: str
    indicator: bool
    solver: str
    status: str
    reason: str  # why the status is not "converged"
    figures: dict[str, Cell] = field(default_factory=dict)  # l2, cost, epochs, work, ...
    encoding: Encoding | None = None
    history: History | None = None
    theta: Floats | None = None  # (outputs, 1 + terms), on the encoded columns
    out_of_fold: Floats | None = None  # (repeats, rows, classes)
    at_optimum: Floats | None = None  # the same at the exact optimum; None if that is out_of_fold
    on_train: Floats | None = None
    on_test: Floats | None = None
    seconds: float = 0.0  # a clock time: keep it out of files that DVC hashes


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
    def strategy(self) -> str:
        return self.fit.impute + (" + indicators" if self.fit.indicator else "")

    def figure(self, column: str) -> float:
        """A number of the row; infinite, so that it sorts last, where there is none."""
        value = self.row.get(column)
        return math.inf if value is None else float(value)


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


@dataclass(frozen=True)
class Choice:
    """The chosen candidate, and the evidence about it."""

    trial: Trial
    model: "Model"
    solvers: list[Trial]  # the chosen strategy under each solver, `trial` among them
    strategies: list[Contrast]  # best first
    yardsticks: list[Contrast]
    expected: (
        "pd.DataFrame"  # score, value, low, high: log_loss, error_rate, corrected for choosing
    )
    test_scores: "pd.DataFrame | None"  # score, value, low, high
    coefficients: "pd.DataFrame"  # term, class, theta (user's units), effect (per spread or level)
    out_of_fold: "pd.DataFrame"  # row, repeat, fold, actual, prediction, p_<class>...
    test_predictions: "pd.DataFrame | None"  # row, actual, prediction, p_<class>...
    confusion: (
        "pd.DataFrame"  # actual, predicted, rows: of the test table, else of the first repeat
    )
    roc: "pd.DataFrame"  # class, false_positive_rate, true_positive_rate; out of fold
    calibration: "pd.DataFrame"  # class, predicted, observed, rows; out of fold


@dataclass(frozen=True)
class Study:
    """The result of a study or a sweep."""

    settings: Settings  # of the leaderboard's first row
    cv: CrossValidation
    leaderboard: "pd.DataFrame"
    swept: tuple[str, ...]  # what a sweep varied besides the candidates, as leaderboard columns
    verdict: str
    findings: list[Finding]
    choice: Choice | None  # None if no candidate could be fitted
    # term, odds_ratio, ci_low, ci_high, p_value, missing_information, class, method,
    # complete_case_odds_ratio, complete_case_ci_low, complete_case_ci_high; NaN if not estimable
    odds_ratios: "pd.DataFrame | None" = None
    # mechanism, share, strategy, cv_log_loss, recovery_error, recovery_wrong
    stress: "pd.DataFrame | None" = None
    stress_summary: str = ""  # where the ranking changes

    @property
    def model(self) -> "Model | None":
        """The chosen candidate, fitted on all training rows."""
        return self.choice.model if self.choice else None
