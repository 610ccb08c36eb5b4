"""A sweep's scores against each swept key."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gapfit.report.charts.limits import cut, evenly
from gapfit.report.charts.solvers import LARGEST_GAP, SMALLEST_GAP
from gapfit.report.drawing import palette, scales
from gapfit.report.drawing.labels import fitted, width
from gapfit.report.drawing.sheet import Chart, Sheet
from gapfit.report.formats import exact
from gapfit.study.choice import SOLVER_KEYS
from gapfit.study.records import Study

MOST_WORDS = 6  # values that are not numbers
MOST_POINTS = 60  # of each line
AXIS_WIDTH = 320
LOGARITHMIC_FROM = 30  # the largest value over the smallest

PANELS = {
    "cv_log_loss": "cross-validated log loss",
    "cv_error_rate": "cross-validated error rate",
    "optimality_gap": "gap to the optimum",
}


class Scale(NamedTuple):
    """Places from 0 to 1, by a value's text: numbers along a scale, and a slot for each other."""

    along: dict[str, float]
    slots: dict[str, float]
    ticks: dict[float, str]


def sweeps(study: Study) -> Iterator[Chart]:
    board = study.leaderboard
    board = board.assign(
        strategy=board["impute"] + np.where(board["indicator"], " + indicators", "")
    )
    for key in study.swept:
        if study.stress is None or not key.startswith("ampute."):
            yield from _against(key, board)


def _against(key: str, board: pd.DataFrame) -> Iterator[Chart]:
    by, look_of = ("strategy", palette.of_strategy)
    if key in SOLVER_KEYS:
        by, look_of = "solver", palette.of_solver
    panels = [column for column in PANELS if by == "solver" or column != "optimality_gap"]
    # The leaderboard is sorted, so the first row for a line and a value is the best.
    table = board[[by, key, "status", *panels]].assign(value=board[key].map(exact))
    table = table.drop_duplicates([by, "value"])
    usable = table[(table["status"] != "diverged") & table["cv_log_loss"].notna()]
    if usable.empty:
        return
    scale = _scale(dict(zip(table["value"], table[key], strict=True)))
    usable = usable.assign(x=usable["value"].map(scale.along | scale.slots)).dropna(subset="x")
    lines = {
        str(name): line.iloc[evenly(len(line), MOST_POINTS)]
        for name, line in usable.sort_values("x").groupby(by)
    }

    sheet = Sheet(f"Scores against {key}")
    legend = [(name, look_of(name)) for name in lines]
    if (usable["status"] != "converged").any():
        legend += [("stopped short", palette.dots(palette.GREY, markerfacecolor=palette.WHITE))]
    sheet.legend(legend)
    for column in panels:
        axes = sheet.panel(125, PANELS[column])
        axes.set_xlim(0, 1)
        axes.set_xticks(list(scale.ticks), list(scale.ticks.values()))
        for name, line in lines.items():
            _draw(axes, line, column, line["value"].isin(scale.along or scale.slots), look_of(name))
        if column == "cv_error_rate":
            scales.percent(axes.yaxis)
        elif column == "optimality_gap":
            gaps = usable[column].clip(SMALLEST_GAP, LARGEST_GAP)
            scales.logarithmic(axes, "y", gaps.min(), gaps.max())
    sheet.x_label(key)
    failed = " A run that diverged or could not be fitted has no point."
    yield sheet.chart(
        "sweep_" + re.sub(r"\W", "_", key),
        f"Lower is better. Each point is the {by}'s highest-ranked run at that value, over "
        "whatever else was varied."
        + (failed if len(usable) < len(table) else "")
        + cut(sum(map(len, lines.values())), len(usable), "points"),
        table.drop(columns="value"),
    )


def _draw(
    axes: Axes, line: pd.DataFrame, column: str, is_joined: pd.Series, look: palette.Look
) -> None:
    x, y = line["x"].to_numpy(), line[column].to_numpy()
    y = y.clip(SMALLEST_GAP) if column == "optimality_gap" else y
    is_short = (line["status"] != "converged").to_numpy()
    points: palette.Look = look | {"linestyle": "none"}
    axes.plot(x[is_joined], y[is_joined], markersize=0, linewidth=1.2, **look)
    axes.plot(x[~is_short], y[~is_short], **points)
    axes.plot(x[is_short], y[is_short], markerfacecolor=palette.WHITE, **points)


def _scale(values: dict[str, Any]) -> Scale:
    """`values` are by their text, best first."""
    numbers = {
        text: float(value)
        for text, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool) and pd.notna(value)
    }
    positive = {text: number for text, number in numbers.items() if number > 0}
    is_log = min(numbers.values(), default=0) >= 0 and (
        max(positive.values(), default=0) >= LOGARITHMIC_FROM * min(positive.values(), default=1)
    )
    numbers = positive if is_log else numbers if len(numbers) > 1 else {}
    best = [text for text in values if text not in numbers][:MOST_WORDS]
    words = sorted(best, key=lambda word: (word == "0", word))  # 0 stands next to the scale
    slot = min(0.14, 0.6 / max(len(words), 1)) if numbers else 1 / len(words)
    slots = {word: slot * (n + 0.5) for n, word in enumerate(words)}
    ticks = {x: fitted(word, slot * AXIS_WIDTH - 2, 10) for word, x in slots.items()}
    if not numbers:
        return Scale({}, slots, ticks)

    low, high = min(numbers.values()), max(numbers.values())
    warp = np.log if is_log else np.asarray

    def place(number: float) -> float:
        return float(np.interp(warp(number), warp([low, high]), [slot * len(words) + 0.06, 0.95]))

    marked = sorted(numbers.values())
    if len(marked) > 2 * scales.MOST_TICKS:
        even = MaxNLocator(scales.MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(low, high)
        marked = scales.log_ticks(low, high) if is_log else [t for t in even if low <= t <= high]
    taken = 0.0  # how far the labels reach so far
    for number in marked:
        half = (width(exact(number), 10) + 4) / AXIS_WIDTH / 2
        if not taken or place(number) - half >= taken:
            ticks[place(number)], taken = exact(number), place(number) + half
    return Scale({text: place(number) for text, number in numbers.items()}, slots, ticks)
