"""Forest plots of the odds ratios, one for each class against the reference class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapfit.inference.support import BENT, DIRECTION_ONLY, FEW_CASES
from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import INSET, Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.limits import cut, largest
from gapfit.report.drawing.palette import BLUE, ORANGE, WHITE, Look, dots
from gapfit.report.formats import class_name, column_name, per, short, two_places
from gapfit.study.records import Study

MOST_CLASSES, MOST_TERMS = 4, 50
POOLED, COMPLETE = dots(BLUE, "s"), dots(ORANGE, "o", markersize=4)
ABOUT_FIRTH = " Firth's method keeps the ratios from being exaggerated where rows are few."
ABOUT_BENDS = " Where a number's shape is bent, its ratio is only an average over its range."
ABOUT_ROUGH = " Of a rough ratio, the rows show at most the direction."


def forests(study: Study) -> Iterator[Chart]:
    if study.odds_ratios is None:
        return
    data = study.cv.data
    has_gaps = bool(np.isnan(data.train.values).any())
    by_class = [
        table
        for _, table in study.odds_ratios.groupby("class", sort=False)
        if table["odds_ratio"].notna().any()
    ]
    for number, table in enumerate(by_class[:MOST_CLASSES], 1):
        name = "odds_ratios" if len(by_class) == 1 else f"odds_ratios_{number}"
        shown = table.iloc[np.sort(largest(-table["p_value"].fillna(2).to_numpy(), MOST_TERMS))]
        yield _forest(shown, has_gaps).chart(
            name,
            "Right of the dashed line, a term raises the odds with all else held equal: per step "
            "of a number, or against the level named above it. A hollow mark leaves the "
            "direction open."
            + (ABOUT_FIRTH if (shown["method"] == "Firth").any() else "")
            + (ABOUT_BENDS if (shown["note"] == BENT).any() else "")
            + (ABOUT_ROUGH if (shown["note"] == DIRECTION_ONLY).any() else "")
            + cut(len(shown), len(table), "terms, those with the smallest p-values")
            + cut(MOST_CLASSES, len(by_class), "classes"),
            table,
        )


def _forest(table: pd.DataFrame, has_gaps: bool) -> Canvas:
    known = table[table["odds_ratio"].notna()].iloc[0]
    own, other = (fitted(class_name(known[key]), 100) for key in ("class", "against_class"))
    canvas = Canvas(
        f"Odds of {own} against {other}",
        f"method: {known['method']}; hollow if the interval includes 1",
    )
    if (table["note"] == FEW_CASES).any():
        canvas.line("not for quoting: too few cases for so many terms")
    has_both = has_gaps and table["complete_case_odds_ratio"].notna().any()
    legend = [("pooled over imputations" if has_gaps else "all rows", POOLED)]
    canvas.legend(legend + [("complete rows only", COMPLETE)] * bool(has_both))

    table = table.sort_values("against_level", key=lambda level: level != "", kind="stable")
    labels, rows = _outline(table)
    notes = [""] * len(labels)
    for row, ratio in zip(rows, table["odds_ratio"], strict=True):
        notes[row] = short(ratio, 2) if ratio < 0.1 else two_places(ratio)
    headings = [row for row in range(len(labels)) if row not in rows]
    axes = canvas.rows(labels, notes, 19 if has_both else 14.5, headings, widest=150)
    scales.logarithmic(axes, "x", *_frame(table), most_ticks=5)
    axes.axvline(1, **marks.GUIDE)
    table, shift = table.set_axis(rows), 0.17 * has_both
    _intervals(axes, table[["odds_ratio", "ci_low", "ci_high"]], -shift, POOLED)
    if has_both:
        _intervals(axes, table.filter(like="complete_case_"), shift, COMPLETE)
    for row in table.index[table["odds_ratio"].isna()]:
        style: Look = {"transform": axes.get_yaxis_transform(), "va": "center", "style": "italic"}
        axes.text(0.02, row, "cannot be estimated", **style, **INSET)
    canvas.x_label("odds ratio, with 95% interval")
    return canvas


def _frame(table: pd.DataFrame) -> tuple[float, float]:
    """Wide enough for the typical term. Wild ones may leave it, lest they crush the rest."""
    typical = np.nanmedian(abs(np.log10(table["odds_ratio"].to_numpy())))
    widest = 10 ** np.clip(np.ceil(2.5 * typical), 2, 20)
    ends = table[table["odds_ratio"].between(1 / widest, widest)].filter(like="ci_")
    extent = np.append(ends, [0.7, 1.5]).clip(1 / widest, widest)
    return np.nanmin(extent), np.nanmax(extent)


def _outline(table: pd.DataFrame) -> tuple[list[str], list[int]]:
    """Labels, with a heading over the numbers and over each column's levels; each term's row."""
    labels: list[str] = []
    rows, latest = [], None
    unit = "unit or as stated" if any(map(per, table["per"])) else "unit"
    about = table[["column", "level", "against_level", "per", "note"]]
    for name, level, reference, step, note in about.values:
        name = column_name(name)
        column, label = (name, level) if reference else ("", name + per(step))
        label += {BENT: " (bent)", DIRECTION_ONLY: " (rough)"}.get(note, "")
        if column != latest:
            heading = f"{fitted(column, 140)}, against {fitted(reference, 140)}"
            labels.append(heading if reference else f"numbers, per {unit}")
        latest = column
        rows.append(len(labels))
        labels.append(label)
    return labels, rows


def _intervals(axes: Axes, table: pd.DataFrame, shift: float, look: Look) -> None:
    """An arrowhead marks an interval that runs past the frame."""
    (ratio, low, high), y = table.to_numpy().T, table.index.to_numpy() + shift
    left, right = axes.get_xlim()
    ends = low.clip(left, right), high.clip(left, right)
    marks.strokes(axes, ends, (y, y), color=look["color"], linewidth=1.3)
    is_inside = (left <= ratio) & (ratio <= right)
    is_open = (low <= 1) & (high >= 1)
    for rows, face in (is_inside & is_open, WHITE), (is_inside & ~is_open, look["color"]):
        # Above the arrowheads, which would otherwise fill a hollow mark near the edge.
        axes.plot(ratio[rows], y[rows], markerfacecolor=face, zorder=3, clip_on=False, **look)
    for edge, is_past, marker in (left, low < left, "<"), (right, high > right, ">"):
        if is_past.any():
            arrow = dots(look["color"], marker, clip_on=False)
            axes.plot(np.full(is_past.sum(), edge), y[is_past], **arrow)
