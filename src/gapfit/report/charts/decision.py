"""With two numeric predictors: the rows in their plane, and where the predicted class changes."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.model.model import Model
from gapfit.report.drawing import palette
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.limits import commonest_classes, cut, evenly
from gapfit.report.formats import class_name, for_display
from gapfit.study.records import Choice, Study
from gapfit.support.arrays import Floats

MOST_ROWS = 400  # of each table
GRID = 60


def decision_line(study: Study, choice: Choice) -> Iterator[Chart]:
    data, schema = study.cv.data, for_display(study.cv.data.schema)
    if len(schema.columns) != 2 or len(choice.model.columns) != 2 or schema.levels.any():
        return
    parts, count = [], 0
    for name, table in ("training", data.train), ("test", data.test):
        if table:
            complete = np.flatnonzero(~np.isnan(table.values).any(axis=1))
            rows, count = complete[evenly(len(complete), MOST_ROWS)], count + len(table.labels)
            x, y = table.values[rows].T
            actual = np.array(schema.classes)[table.labels[rows]]
            parts.append(pd.DataFrame({"table": name, "x": x, "y": y, "actual": actual}))
    points = pd.concat(parts)
    if points.empty:
        return
    looks = palette.by_name(commonest_classes(study))
    hollow: palette.Look = {"markerfacecolor": palette.WHITE, "markersize": 5.5}

    canvas = Canvas("The decision line")
    legend = [(fitted(class_name(name), 100), palette.dots(**look)) for name, look in looks.items()]
    canvas.legend(legend + [("test row", palette.dots(palette.GREY, **hollow))] * bool(data.test))
    axes = canvas.panel(260, schema.columns[1].name, left=56, right=24)
    across, up = _steps(points["x"]), _steps(points["y"])
    axes.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
    margins = _margins(choice.model, across, up)
    for name, look in looks.items():
        margin = margins[schema.classes.index(name)]
        if margin.max() > 0:
            axes.contourf(across, up, margin, [0, np.inf], colors=look["color"], alpha=0.1)
        if margin.max() > 0 > margin.min():
            axes.contour(across, up, margin, [0], colors=palette.INK, linewidths=1)
        for source, own in points[points["actual"] == name].groupby("table", sort=False):
            axes.plot(
                own["x"], own["y"], **palette.dots(**look), **(hollow if source == "test" else {})
            )
    canvas.x_label(schema.columns[0].name)
    yield canvas.chart(
        "decision",
        "The tint is the class that the model predicts there, so a point on another class's tint "
        "is an error."
        + cut(len(points), count, "rows, none with a gap")
        + cut(len(looks), len(schema.classes), "classes, the commonest"),
        points.set_axis(["table", *(column.name for column in schema.columns), "actual"], axis=1),
    )


def _steps(values: pd.Series) -> Floats:
    low, high = float(values.min()), float(values.max())
    margin = (high - low or abs(high) or 1) / 15
    return np.linspace(low - margin, high + margin, GRID)


def _margins(model: Model, across: Floats, up: Floats) -> Floats:
    """(classes, up, across): each class's log odds against its best rival, past the threshold."""
    log_p = model.log_proba(np.dstack(np.meshgrid(across, up)).reshape(-1, 2))
    if log_p.shape[1] == 2:
        log_p[:, model.schema.positive] -= math.log(model.threshold / (1 - model.threshold))
    second, best = np.sort(log_p)[:, -2:].T
    margins: Floats = log_p.T - np.where(best == log_p.T, second, best)
    return margins.round(6).reshape(-1, GRID, GRID)
