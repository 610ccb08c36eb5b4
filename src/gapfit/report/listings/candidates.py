"""The candidates of a study: the leaderboard, the comparison and the settings."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gapfit.report.formats import NO_FIGURE, exact, p_value, score, short, span
from gapfit.report.listings.listing import Formats, Listing, Noted, of_frame
from gapfit.study.records import Choice, Contrast, Study

MOST_CANDIDATES = 25
SOLVING = ["solver", "status", "optimality_gap", "epochs"]
STANDINGS = {
    "chosen": "chosen",
    "equivalent": "as good",
    "tied": "cannot be told apart",
    "worse": "worse",
    "better": "better",
}
HEADINGS = {
    "impute": Noted("impute", "how gaps are filled"),
    "indicator": Noted("indicator", "gaps flagged"),
    "form": Noted("form", "lines or curves"),
    "solver": Noted("solver", "how it is fitted"),
    "cv_log_loss": Noted("log loss", "lower is better"),
    "cv_error_rate": Noted("errors", "wrong answers"),
    "cv_cost": Noted("cost", "of errors, a row"),
    "cv_auc": Noted("AUC", "1 ranks perfectly"),
    "test_error_rate": Noted("test errors", "on the test table"),
    "status": Noted("status", "of the fit"),
    "optimality_gap": Noted("to optimum", "cost still to lose"),
    "epochs": Noted("epochs", "solver’s passes"),
    "rows_used": Noted("rows", "fitted on"),
}


def distinct(study: Study) -> tuple[pd.DataFrame, list[str]]:
    """The leaderboard with a column `chosen`, and the columns that name a candidate.

    Without gaps every treatment of them gives the same model, so one stands for all. One solver
    that always converged gets no columns.
    """
    board = study.leaderboard.assign(chosen=False)
    if study.choice:
        trial = study.choice.trial
        own = trial.candidate.cells | {key: trial.settings.as_cells()[key] for key in study.tuned}
        is_own = np.all([board[key].map(exact) == exact(own[key]) for key in own], axis=0)
        board["chosen"] = np.arange(len(board)) == is_own.argmax()
    names = ["form", "solver", *study.tuned]
    if board["solver"].nunique() == 1 and (board["status"] == "converged").all():
        board = board.drop(columns=SOLVING)
        names.remove("solver")
    if study.has_gaps:
        return board, ["impute", "indicator", *names]
    return _chosen_first(board).drop_duplicates(names).sort_index(), names


def leading(board: pd.DataFrame, most: int) -> pd.DataFrame:
    """The first rows, with the chosen one in the last place if it would be cut off."""
    return _chosen_first(board).head(most).sort_index()


def leaderboard(study: Study) -> Listing:
    board, names = distinct(study)
    figures = ["cv_log_loss", "cv_error_rate", "cv_cost", "cv_auc", "test_error_rate"]
    formats: Formats = dict.fromkeys(names, exact)
    formats |= {name: partial(score, name=name) for name in figures}
    formats |= {"status": str, "optimality_gap": partial(short, digits=2)}
    formats |= {"epochs": exact, "rows_used": exact}
    formats = {name: style for name, style in formats.items() if name in board}
    top = leading(board, MOST_CANDIDATES)
    listing = of_frame(top, formats, len(names), MOST_CANDIDATES, HEADINGS)
    return replace(
        listing,
        left_out=len(board) - len(top),
        marked=[row for row, is_chosen in enumerate(top["chosen"]) if is_chosen],
    )


def strategies(study: Study, choice: Choice) -> list[Contrast]:
    """Without gaps, only their forms differ."""
    if study.has_gaps:
        return choice.strategies
    by_form: dict[str, Contrast] = {}
    for contrast in choice.strategies:
        assert contrast.candidate
        by_form.setdefault(contrast.candidate.form, replace(contrast, name=contrast.candidate.form))
    return list(by_form.values())


def contrasts(study: Study, choice: Choice) -> Listing:
    rows = [
        [c.name, STANDINGS[c.standing], score(c.log_loss)]
        + (
            [NO_FIGURE] * 2
            if c.standing == "chosen"
            else [span(score(c.low), score(c.high)), p_value(c.p_value)]
        )
        for c in strategies(study, choice) + choice.baselines
    ]
    tests = Noted("Extra loss", "95% interval"), Noted("p", "allows for many tests")
    return Listing(["Name", "Standing", "Log loss", *tests], rows, 2)


def settings(study: Study) -> Listing:
    # Paths differ between machines, and may say who ran the study.
    cells = (study.choice.trial.settings if study.choice else study.settings).as_cells()
    rows = [[key, exact(value)] for key, value in cells.items() if not key.endswith("source")]
    return Listing(["Key", "Value"], rows, 2)


def _chosen_first(board: pd.DataFrame) -> pd.DataFrame:
    return board.sort_values("chosen", ascending=False, kind="stable")
