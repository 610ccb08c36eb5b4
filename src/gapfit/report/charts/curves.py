"""ROC and calibration curves of the cross-validated predictions."""

from collections.abc import Iterator

import pandas as pd

from gapfit.report.charts.limits import MOST_CLASSES, commonest_classes, cut
from gapfit.report.drawing import marks, palette, scales
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.sheet import Chart, Sheet
from gapfit.report.formats import score
from gapfit.study.records import Choice, Study


def roc(study: Study, choice: Choice) -> Iterator[Chart]:
    sheet = Sheet("ROC curve", f"cross-validated; AUC {score(choice.trial.row.get('cv_auc'))}")
    labels = {
        "false_positive_rate": "share of the other rows mistaken for it",
        "true_positive_rate": "share of the class found",
    }
    note = _curves(sheet, study, choice.roc, labels, {"marker": "none"})
    yield sheet.chart(
        "roc",
        "A lower threshold finds more of a class and raises more false alarms. The nearer the top "
        f"left corner the better; the diagonal is guessing.{note}",
        choice.roc,
    )


def calibration(study: Study, choice: Choice) -> Iterator[Chart]:
    slope = score(choice.trial.row.get("cv_calibration_slope"))
    sheet = Sheet("Calibration", f"cross-validated; slope {slope}")
    labels = {"predicted": "predicted probability", "observed": "share that was of the class"}
    note = _curves(sheet, study, choice.calibration, labels, {})
    yield sheet.chart(
        "calibration",
        "Each point is a group of rows with like predictions. On the diagonal, probabilities can "
        f"be taken at their word; a flatter curve means that they are too bold.{note}",
        choice.calibration,
    )


def _curves(
    sheet: Sheet, study: Study, table: pd.DataFrame, labels: dict[str, str], extra: palette.Look
) -> str:
    """Draw a curve a class in the unit square, and return what the caption must add."""
    every, room = table["class"].unique(), commonest_classes(study)
    looks = {name: palette.nth(n) | extra for n, name in enumerate(c for c in every if c in room)}
    note = cut(MOST_CLASSES, len(every), "classes, the commonest")
    if len(looks) > len(palette.COLOURS):
        faint = {"color": palette.BLUE, "linewidth": 0.8, "alpha": 0.5}
        looks = dict.fromkeys(looks, faint)
        sheet.legend([("each class against the rest", faint)])
    else:
        sheet.legend((fitted(name, 150), look) for name, look in looks.items())
    (x, x_label), (y, y_label) = labels.items()
    axes = sheet.panel(240, y_label)
    axes.plot([0, 1], [0, 1], **marks.GUIDE)
    for name, look in looks.items():
        curve = table[table["class"] == name]
        axes.plot(curve[x], curve[y], **look)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    scales.percent(axes.xaxis)
    scales.percent(axes.yaxis)
    sheet.x_label(x_label)
    return note
