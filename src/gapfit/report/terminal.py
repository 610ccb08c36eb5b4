"""The end of a run, as the terminal shows it."""

import textwrap

import pandas as pd

from gapfit.study.records import Study
from gapfit.support.words import counted, printable

MOST_ROWS = 20
WIDTH = 100
ROUTINE = ("mostly_empty", "rows_dropped", "telling_gaps")  # the page has them, folded away
FIGURES = {
    "cv_log_loss": ("log loss", "{:.4f}"),
    "cv_error_rate": ("errors", "{:.1%}"),
    "cv_auc": ("AUC", "{:.3f}"),
    "test_error_rate": ("test errors", "{:.1%}"),
    "optimality_gap": ("gap", "{:.1g}"),
    "epochs": ("epochs", "{:.0f}"),
    "rows_used": ("rows", "{:.0f}"),
}


def summary(study: Study) -> str:
    board, data = study.leaderboard, study.cv.data
    top = board.head(MOST_ROWS)
    shown = top[["impute", "indicator", "solver", *study.swept, "status"]].astype(str)
    for column, (title, style) in FIGURES.items():
        if top[column].notna().any():
            shown[title] = ["-" if pd.isna(value) else style.format(value) for value in top[column]]
    repeats, folds = study.cv.n_repeats, study.cv.n_folds
    lines = [
        f"{data.name}: {len(data.train.labels):,} rows, "
        f"{counted(len(data.schema.columns), 'predictor')}, "
        f"{counted(len(board), 'candidate')} on {repeats} x {folds} folds, best first",
        "",
        shown.to_string(index=False),
        *([f"... and {len(board) - MOST_ROWS:,} more"] if len(board) > MOST_ROWS else []),
        "",
    ]
    notes = [f"{f.seen} {f.remedy}" for f in study.findings if f.kind not in ROUTINE]
    lines += [_wrapped(note, "note: ") for note in notes] + [""] * bool(notes)
    lines += [_wrapped(text) for text in (study.verdict, study.stress_summary) if text]
    return printable("\n".join(lines))


def _wrapped(text: str, label: str = "") -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
    )
