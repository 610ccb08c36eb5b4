"""A sweep over inference.shift: each odds ratio against the shift."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.inference.tipping import conclusions
from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted_apart
from gapfit.report.drawing.limits import evenly
from gapfit.report.drawing.palette import BLUE, WHITE, dots
from gapfit.report.formats import class_name, per, short
from gapfit.study.records import Study

MOST_TERMS = 24
AXIS_WIDTH = 320


def shifts(study: Study) -> Iterator[Chart]:
    """The terms whose conclusion tips come first, then those that move most."""
    if study.shifted is None:
        return
    terms = study.shifted.dropna(subset="odds_ratio").groupby(["class", "term"], sort=False)
    tables = sorted((table for _, table in terms), key=_unrest, reverse=True)
    for number, table in enumerate(tables[:MOST_TERMS], 1):
        first = table.iloc[0]
        against = f", against {first['against_level']}" if first["against_level"] else ""
        canvas = Canvas(f"{first['term']}{per(first['per'])}{against}")
        axes = canvas.panel(
            130, f"odds ratio for {class_name(first['class'])}, with 95% interval", 52
        )
        x, ratio, low, high = table[["amount", "odds_ratio", "ci_low", "ci_high"]].to_numpy().T
        if max(high.max(), 1) > 3 * min(low.min(), 1):
            scales.logarithmic(axes, "y", min(low.min(), 1), max(high.max(), 1), most_ticks=5)
        axes.axhline(1, **marks.GUIDE)
        axes.fill_between(x, low, high, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(x, ratio, color=BLUE)
        is_open = conclusions(table).to_numpy() == 0
        for rows, face in (is_open, WHITE), (~is_open, BLUE):
            axes.plot(x[rows], ratio[rows], markerfacecolor=face, **dots(BLUE, markersize=6))
        labels = list(map(short, x)) if study.shift_subject else table["shift"].tolist()
        ticks = evenly(len(x), scales.MOST_TICKS + 1)
        axes.set_xticks(x[ticks], fitted_apart([labels[n] for n in ticks], AXIS_WIDTH / len(ticks)))
        canvas.x_label(f"shift of {study.shift_subject}" if study.shift_subject else "shift")
        yield canvas.chart(f"shift_{number}", "", table)


def _unrest(table: pd.DataFrame) -> tuple[bool, float]:
    moved = np.ptp(np.log(table["odds_ratio"])) / np.log(table["ci_high"] / table["ci_low"]).mean()
    return conclusions(table).nunique() > 1, round(moved, 6)
