"""A sweep's scores against each swept key."""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from gapfit.report.charts.solvers import LARGEST_GAP, SMALLEST_GAP
from gapfit.report.drawing import palette, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.limits import cut, evenly
from gapfit.report.formats import exact
from gapfit.study.candidates import Candidate
from gapfit.study.ranking.choice import SOLVER_KEYS
from gapfit.study.records import Study

MOST_POINTS = 60  # of each line
AXIS_WIDTH = 320

PANELS = {
    "cv_log_loss": "held-out log loss",
    "cv_error_rate": "held-out errors",
    "cv_cost": "cost of the errors, a row",
    "optimality_gap": "gap to the lowest cost",
}


def sweeps(study: Study) -> Iterator[Chart]:
    board = study.leaderboard
    rows = board[["impute", "indicator", "solver", "form"]].itertuples(index=False)
    names = [Candidate(*row).strategy for row in rows] if study.has_gaps else board["form"]
    board = board.assign(strategy=names)
    for key in study.tuned:
        has_own_figure = key == "inference.shift" or (study.stress is not None and "ampute." in key)
        if not has_own_figure:
            yield from _against(key, board)


def _against(key: str, board: pd.DataFrame) -> Iterator[Chart]:
    by = "solver" if key in SOLVER_KEYS else "strategy"
    panels = [column for column in PANELS if column in board]
    if by != "solver":
        panels.remove("optimality_gap")
    # The leaderboard is sorted, so the first row for a line and a value is the best.
    table = board[[by, key, "status", *panels]].assign(value=board[key].map(exact))
    table = table.drop_duplicates([by, "value"])
    usable = table[(table["status"] != "diverged") & table["cv_log_loss"].notna()]
    if usable.empty:
        return
    # Values stand evenly spaced in their order, words first: that suits a grid on any scale.
    order = table.assign(number=pd.to_numeric(table[key], errors="coerce"))
    words = set(order["value"][order["number"].isna()])
    values = pd.Index(order.sort_values(["number", "value"], na_position="first")["value"].unique())
    ticks = evenly(len(values), scales.MOST_TICKS + 1)
    labels = [fitted(values[tick], AXIS_WIDTH / len(ticks) - 2, 10) for tick in ticks]
    usable = usable.assign(x=values.get_indexer(pd.Index(usable["value"])))
    # A word among numbers, such as auto, is no step on their line.
    usable["joined"] = ~usable["value"].isin(words) | (len(words) == len(values))
    ranked = usable[by].unique()
    shown = usable[usable[by].isin(ranked[: len(palette.COLOURS)])]
    lines = {
        str(name): line.iloc[evenly(len(line), MOST_POINTS)]
        for name, line in shown.sort_values("x").groupby(by)
    }

    canvas = Canvas(f"Scores against {key}")
    looks = palette.by_name(lines)
    legend = list(looks.items())
    if (shown["status"] != "converged").any():
        legend += [("stopped short", palette.dots(palette.GREY, markerfacecolor=palette.WHITE))]
    canvas.legend(legend)
    for column in panels:
        axes = canvas.panel(125, PANELS[column])
        axes.set_xlim(-0.5, len(values) - 0.5)
        axes.set_xticks(ticks, labels)
        for name, line in lines.items():
            _draw(axes, line, column, looks[name])
        if column == "cv_error_rate":
            scales.percent(axes.yaxis)
        elif column == "optimality_gap":
            gaps = usable[column].clip(SMALLEST_GAP, LARGEST_GAP)
            scales.logarithmic(axes, "y", gaps.min(), gaps.max())
    canvas.x_label(key)
    failed = " A run that diverged or could not be fitted has no point."
    yield canvas.chart(
        "sweep_" + re.sub(r"\W", "_", key),
        "Lower is better; log loss is a charge for being confidently wrong. Each point is the "
        f"{by}'s highest-ranked run at that value, over whatever else was varied."
        + (failed if len(usable) < len(table) else "")
        + cut(len(lines), len(ranked), "lines, the best")
        + cut(sum(map(len, lines.values())), len(shown), "points"),
        table.drop(columns="value"),
    )


def _draw(axes: Axes, line: pd.DataFrame, column: str, look: palette.Look) -> None:
    x, y = line["x"].to_numpy(), line[column].to_numpy()
    y = y.clip(SMALLEST_GAP) if column == "optimality_gap" else y
    is_short = (line["status"] != "converged").to_numpy()
    points: palette.Look = look | {"linestyle": "none"}
    axes.plot(x[line["joined"]], y[line["joined"]], markersize=0, linewidth=1.2, **look)
    axes.plot(x[~is_short], y[~is_short], **points)
    axes.plot(x[is_short], y[is_short], markerfacecolor=palette.WHITE, **points)
