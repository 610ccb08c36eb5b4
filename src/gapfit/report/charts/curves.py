"""ROC and calibration curves of the cross-validated predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapfit.report.charts.limits import MOST_CLASSES, commonest_classes, cut
from gapfit.report.drawing import marks, palette, scales
from gapfit.report.drawing.canvas import Canvas, Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.formats import score
from gapfit.study.records import Choice, Study

SHARED_LOOK: palette.Look = {"color": palette.BLUE, "marker": "o", "alpha": 0.45}


def roc(study: Study, choice: Choice) -> Iterator[Chart]:
    canvas = Canvas("ROC curve", f"cross-validated; AUC {score(choice.trial.row.get('cv_auc'))}")
    curves = _by_class(canvas, study, choice.roc, markersize=0)
    axes = _unit_square(
        canvas, "share of the other rows mistaken for it", "share of the class found"
    )
    for curve, look in curves:
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], markersize=0, **look)
    yield canvas.chart(
        "roc",
        "A lower threshold finds more of a class and raises more false alarms. The nearer the top "
        f"left corner the better; the diagonal is guessing.{_left_out(choice.roc)}",
        choice.roc,
    )


def calibration(study: Study, choice: Choice) -> Iterator[Chart]:
    table, slope = choice.calibration, score(choice.trial.row.get("cv_calibration_slope"))
    canvas = Canvas("Calibration", f"cross-validated; slope {slope}")
    curves = _by_class(canvas, study, table, linestyle="none")
    axes = _unit_square(canvas, "predicted probability", "share that was of the class")
    for curve, look in curves:
        x, y = curve["predicted"], curve["observed"]
        areas = 6 + 50 * np.sqrt(curve["rows"] / table["rows"].max())
        axes.scatter(x, y, areas, linewidths=0, zorder=3, clip_on=False, **look)
        if look is not SHARED_LOOK:
            axes.plot(x, y, color=look["color"], linewidth=0.8)
    yield canvas.chart(
        "calibration",
        "Each point is a group of rows with like predictions, larger if it holds more. On the "
        "diagonal, probabilities can be taken at their word; a flatter run means that they are "
        f"too bold.{_left_out(table)}",
        table,
    )


def _by_class(
    canvas: Canvas, study: Study, table: pd.DataFrame, **key: float | str
) -> list[tuple[pd.DataFrame, palette.Look]]:
    """Each class's rows and look, and a legend. More classes than colours all look alike."""
    names = [name for name in commonest_classes(study) if (table["class"] == name).any()]
    if len(names) > len(palette.COLOURS):
        looks = dict.fromkeys(names, SHARED_LOOK)
        canvas.legend([("each class against the rest", SHARED_LOOK | key)])
    else:
        looks = palette.by_name(names)
        canvas.legend((fitted(name, 150), look | key) for name, look in looks.items())
    return [(table[table["class"] == name], look) for name, look in looks.items()]


def _unit_square(canvas: Canvas, x_label: str, y_label: str) -> Axes:
    axes, quarters = canvas.panel(240, y_label), np.linspace(0, 1, 5)
    axes.plot([0, 1], [0, 1], **marks.GUIDE)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=quarters, yticks=quarters)
    scales.percent(axes.xaxis)
    scales.percent(axes.yaxis)
    canvas.x_label(x_label)
    return axes


def _left_out(table: pd.DataFrame) -> str:
    return cut(MOST_CLASSES, table["class"].nunique(), "classes, the commonest")
