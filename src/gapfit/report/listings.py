"""The page's tables and key figures, as text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gapfit.report.charts.strategies import STANDINGS
from gapfit.report.formats import NO_FIGURE, exact, score, short, span
from gapfit.study.records import Choice, Study

MOST_CANDIDATES, MOST_ROWS = 25, 200

SCORES = {
    "log_loss": "Log loss",
    "error_rate": "Error rate",
    "auc": "AUC",
    "brier": "Brier score",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "calibration_slope": "Calibration slope",
}


@dataclass(frozen=True)
class Listing:
    header: list[str]
    rows: list[list[str]]
    words: int  # how many columns, from the left, hold words and not figures
    left_out: int = 0  # rows


class KeyFigure(NamedTuple):
    label: str
    value: str
    interval: str


def key_figures(choice: Choice) -> list[KeyFigure]:
    expected, tested = _with_intervals(choice.expected), _with_intervals(choice.test_scores)
    figures = [
        KeyFigure("Log loss on new rows", *expected["log_loss"]),
        KeyFigure("Errors on new rows", *expected["error_rate"]),
    ]
    if tested:
        figures += [
            KeyFigure("Test errors", *tested["error_rate"]),
            KeyFigure("Test AUC", *tested["auc"]),
        ]
    return figures


def scores(choice: Choice) -> Listing:
    tested = _with_intervals(choice.test_scores)
    rows = [
        [label, score(choice.trial.row.get(f"cv_{name}"), name), *tested.get(name, ())]
        for name, label in SCORES.items()
    ]
    return Listing(["Score", "Cross-validated", "Test", "95% interval"][: len(rows[0])], rows, 1)


def contrasts(choice: Choice) -> Listing:
    rows = [
        [c.name, STANDINGS[c.standing][0], score(c.log_loss)]
        + (
            [NO_FIGURE] * 2
            if c.standing == "chosen"
            else [span(score(c.low), score(c.high)), _p_value(c.p_value)]
        )
        for c in choice.strategies + choice.yardsticks
    ]
    return Listing(["Strategy", "Standing", "Log loss", "Extra loss, 95%", "Holm’s p"], rows, 2)


def leaderboard(study: Study) -> Listing:
    words = ["impute", "indicator", "solver", *study.swept]
    figures = ["cv_log_loss", "cv_error_rate", "cv_auc", "test_error_rate"]
    formats: dict[str, Callable[[Any], str]] = dict.fromkeys(words, exact)
    formats |= {name: partial(score, name=name) for name in figures}
    formats |= {"status": str, "optimality_gap": partial(short, digits=2)}
    formats |= {"epochs": exact, "rows_used": exact}
    return _listing(study.leaderboard, formats, len(words), MOST_CANDIDATES)


def coefficients(choice: Choice) -> Listing:
    formats: dict[str, Callable[[Any], str]] = {"term": str, "class": str}
    formats |= dict.fromkeys(choice.coefficients.columns[2:], partial(short, digits=5))
    return _listing(choice.coefficients, formats, 2, MOST_ROWS)


def odds_ratios(table: pd.DataFrame) -> Listing:
    formats: dict[str, Callable[[Any], str]] = dict.fromkeys(
        ["term", "against_level", "class"], str
    )
    formats |= dict.fromkeys(["odds_ratio", "ci_low", "ci_high"], short)
    formats |= {"p_value": _p_value, "missing_information": partial(score, name="information")}
    formats |= dict.fromkeys(table.filter(like="complete_case_").columns, short)
    return _listing(table, formats, 3, MOST_ROWS)


def settings(study: Study) -> Listing:
    # Paths differ between machines, and may say who ran the study.
    cells = (study.choice.trial.settings if study.choice else study.settings).as_cells()
    rows = [[key, exact(value)] for key, value in cells.items() if not key.endswith("source")]
    return Listing(["Key", "Value"], rows, 2)


def _listing(
    table: pd.DataFrame, formats: dict[str, Callable[[Any], str]], words: int, most: int
) -> Listing:
    """The first rows of the columns in `formats`, but for figures that no row has."""
    names = [n for place, n in enumerate(formats) if place < words or table[n].notna().any()]
    columns: Iterable[list[str]] = (
        [formats[name](cell) for cell in table[name].head(most)] for name in names
    )
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Listing(
        [name.rpartition(".")[2].replace("_", " ") for name in names],
        rows,
        words,
        len(table) - len(rows),
    )


def _with_intervals(table: pd.DataFrame | None) -> dict[str, tuple[str, str]]:
    return {
        name: (score(value, name), span(score(low, name), score(high, name)))
        for name, value, low, high in ([] if table is None else table.to_numpy().tolist())
    }


def _p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else score(value)
