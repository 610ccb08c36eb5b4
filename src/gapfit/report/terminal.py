"""The end of a run, as the terminal shows it."""

import textwrap
from dataclasses import replace
from itertools import groupby

import pandas as pd

from gapfit.advice.study.verdict import AdvisedStudy
from gapfit.advice.verdict import Advice
from gapfit.report.formats import exact
from gapfit.report.listings.candidates import distinct, leading
from gapfit.support.words import counted, printable

MOST_ROWS = 20
WIDTH = 100
FIGURES = {
    "cv_log_loss": ("log loss", "{:.4f}"),
    "cv_error_rate": ("errors", "{:.1%}"),
    "cv_cost": ("cost", "{:.3f}"),
    "cv_auc": ("AUC", "{:.3f}"),
    "test_error_rate": ("test errors", "{:.1%}"),
    "optimality_gap": ("to optimum", "{:.1g}"),
    "epochs": ("epochs", "{:.0f}"),
    "rows_used": ("rows", "{:.0f}"),
}


def summary(study: AdvisedStudy) -> str:
    (board, names), cv = distinct(study), study.cv
    top = leading(board, MOST_ROWS)
    shown = top.filter([*names, "status"]).map(exact)
    for column, (title, style) in FIGURES.items():
        if column in top and top[column].notna().any():
            shown[title] = [_figure(value, style) for value in top[column]]
    shown.insert(0, "", ["*" if is_chosen else "" for is_chosen in top["chosen"]])
    splits = f"{cv.n_repeats} x {cv.n_folds} folds"
    if cv.is_forward:
        splits = counted(cv.n_folds, "forward split")
    if cv.sample is not None:
        splits += f" of {len(cv.sample):,} rows"
    lines = [
        f"{cv.data.name}: {len(cv.data.train.labels):,} rows, "
        f"{counted(len(cv.data.schema.columns), 'predictor')}, "
        f"{counted(len(board), 'candidate')} on {splits}, best first"
        + (" (* chosen)" if study.choice else ""),
        "",
        shown.to_string(index=False),
        *([f"... and {len(board) - MOST_ROWS:,} more"] if len(board) > MOST_ROWS else []),
    ]
    further = {"With more gaps": study.stress_stories, "With shifted gaps": list(study.tipping)}
    advice = replace(study, sentences=study.sentences | {k: v for k, v in further.items() if v})
    return "\n\n".join([printable("\n".join(lines)), conclusion(advice)])


def _figure(value: float, style: str) -> str:
    """A loss that has blown up gets an exponent."""
    return "-" if pd.isna(value) else style.format(value) if value < 1e9 else f"{value:.2g}"


def conclusion(advice: Advice) -> str:
    """The verdict comes last, where the eye lands. Notes with one remedy are told as one."""
    notes = []
    for remedy, alike in groupby(advice.untold, lambda own: own.remedy):
        lines = [f"{own.seen} {own.cells}".rstrip() for own in alike]
        lines = [f"{lines[0]} {remedy}"] if len(lines) == 1 else [*lines, remedy]
        notes += [_wrapped(line, " " * 6 if n else "note: ") for n, line in enumerate(lines)]
    parts = [f"{heading}\n{_wrapped(text, '  ')}" for heading, text in advice.verdict_parts]
    return printable("\n".join([*notes, *[""] * bool(notes), *parts]))


def _wrapped(text: str, label: str) -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
    )
