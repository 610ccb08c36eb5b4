"""The curves of a `Performance`. `rows` says which rows it is of, as in "the test table"."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapfit.metrics.performance import Performance
from gapfit.report.drawing import marks, palette, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted_apart
from gapfit.report.drawing.limits import MOST_CLASSES, commonest, cut
from gapfit.report.formats import class_name, score
from gapfit.support.arrays import Floats

FEWEST_JOINED = 10  # rows of a point; a line through smaller ones draws the eye to noise
SHARED_LOOK: palette.Look = {"color": palette.BLUE, "marker": "o", "alpha": 0.45}


def roc(found: Performance, rows: str) -> Iterator[Chart]:
    if np.isnan(found["auc"].value):
        return
    canvas = Canvas("Found against false alarms (ROC)", f"{rows}; AUC {score(found['auc'].value)}")
    curves = _by_class(canvas, found, found.roc, markersize=0)
    axes = _square(canvas, "share of the other rows mistaken for it", "share of the class found")
    axes.plot([0, 1], [0, 1], **marks.GUIDE)
    for curve, look in curves:
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], markersize=0, **look)
    yield canvas.chart(
        "roc",
        "A lower threshold finds more of a class and raises more false alarms. The nearer the top "
        f"left corner the better; the diagonal is guessing.{_left_out(found)}",
        found.roc,
    )


def precision_recall(found: Performance, rows: str) -> Iterator[Chart]:
    if np.isnan(precision := found["average_precision"].value):
        return
    canvas = Canvas("Right against found (precision-recall)", f"{rows}; mean {score(precision)}")
    curves = _by_class(canvas, found, found.roc, markersize=0)
    axes = _square(canvas, "share of the class found", "share of its alarms that are right")
    for curve, look in curves:
        axes.plot(curve["true_positive_rate"], curve["precision"], markersize=0, **look)
    yield canvas.chart(
        "precision_recall",
        "To find more of a class, the model must raise alarms that it is less sure of. The higher "
        f"the line stays the better; it ends at the class's share of all rows.{_left_out(found)}",
        found.roc,
    )


def calibration(found: Performance, rows: str, name: str = "calibration") -> Iterator[Chart]:
    table, slope = found.calibration, found["calibration_slope"].value
    subtitle = rows if np.isnan(slope) else f"{rows}; slope {score(slope)}"
    canvas = Canvas("Are the probabilities right? (calibration)", subtitle)
    curves = _by_class(canvas, found, table, linestyle="none")
    highest = table[["predicted", "observed"]].to_numpy().max()
    top = next(top for top in (0.04, 0.1, 0.2, 0.4, 0.6, 1) if highest <= top)
    axes = _square(canvas, "predicted probability", "share that was of the class", top)
    axes.plot([0, top], [0, top], **marks.GUIDE)
    for curve, look in curves:
        x, y = curve["predicted"], curve["observed"]
        areas = 6 + 50 * np.sqrt(curve["rows"] / table["rows"].max())
        axes.scatter(x, y, areas, linewidths=0, zorder=3, clip_on=False, **look)
        if len(curves) == 1:
            ends = curve["low"], curve["high"]
            marks.strokes(axes, (x, x), ends, color=look["color"], linewidth=0.8)
        elif look is not SHARED_LOOK:
            axes.plot(
                x, y.where(curve["rows"] >= FEWEST_JOINED), color=look["color"], linewidth=0.8
            )
    yield canvas.chart(
        name,
        "Each point is a group of rows with like predictions, larger if it holds more"
        + (", with a bar for its 95% interval" if len(curves) == 1 else "")
        + ". On the diagonal, probabilities can be taken at their word. Below it they are too "
        f"high, and above it too low.{_left_out(found)}",
        table,
    )


def decision_curve(
    found: Performance, rows: str, rival: Performance | None = None
) -> Iterator[Chart]:
    if found.thresholds is None or not found.counts.all():
        return
    table, rate = found.thresholds, found["observed_rate"].value
    name = class_name(found.schema.classes[found.focus])
    looks: dict[str, palette.Look] = {
        "act on the model": {"color": palette.BLUE},
        "on every row": {"color": palette.ORANGE, "linewidth": 1.2},
        "on none": {"color": palette.INK, "linewidth": 1},
    }
    columns = ["net_benefit", "net_benefit_all", "none"]
    if rival and rival.thresholds is not None:
        table = table.assign(net_benefit_rival=rival.thresholds["net_benefit"])
        looks["on what you have"] = {"color": palette.GREEN, "linestyle": (0, (3, 1.5))}
        columns.append("net_benefit_rival")
    canvas = Canvas("Does it pay to act on it? (decision curve)", f"{rows}; to find {name}")
    canvas.legend(looks.items())
    axes = canvas.panel(240, "net benefit per 100 rows")
    last_gain = table["threshold"][table["net_benefit"] > rate / 50].max()
    right = min(1.2 * np.nanmax([last_gain, 2 * rate, found.threshold]), 1)
    benefits = table.assign(none=0.0)[columns].to_numpy().T
    for benefit, look in zip(benefits, looks.values(), strict=True):
        axes.plot(table["threshold"], 100 * np.clip(benefit, -rate, None), **look)
    axes.axvline(found.threshold, **marks.GUIDE)
    axes.set(xlim=(0, right), ylim=(-25 * rate, 105 * rate))
    scales.percent(axes.xaxis)
    canvas.x_label("threshold: the risk from which you would act")
    yield canvas.chart(
        "decision_curve_against" if rival else "decision_curve",
        "Net benefit counts the rows found, less a charge for each false alarm: whoever acts from "
        "a risk of 20% takes four false alarms to cancel one find. The model is worth using "
        "where its line is the highest. The dashed line is its own threshold.",
        table,
    )


def confusion(found: Performance, rows: str) -> Iterator[Chart]:
    every, places = found.schema.classes, commonest(found.counts)
    counts = found.confusion["rows"].to_numpy().reshape(len(every), -1)
    total, wrong = counts.sum(), counts.sum() - counts.trace()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shown, names = np.ix_(places, places), [class_name(every[place]) for place in places]
    signs = np.where(np.eye(len(places)), 1, -1)

    canvas = Canvas("Right and wrong answers", f"{rows}; {wrong:,} of {total:,} are wrong")
    canvas.bottom += 4
    canvas.line("actual")
    texts = [[f"{count:,}" for count in row] for row in counts[shown]]
    marks.grid(canvas, names, names, signs * shares[shown], texts)
    canvas.x_label("predicted")
    yield canvas.chart(
        "confusion",
        "This confusion matrix shows, line by line, what the rows of one class were taken for: "
        "blue is right and orange is wrong. The darker a cell, the larger its share of the line."
        + _left_out(found),
        found.confusion,
    )


def _by_class(
    canvas: Canvas, found: Performance, table: pd.DataFrame, **key: float | str
) -> list[tuple[pd.DataFrame, palette.Look]]:
    """Each class's rows and look, and a legend. More classes than colours all look alike."""
    classes = (found.schema.classes[place] for place in commonest(found.counts))
    names = [name for name in classes if (table["class"] == name).any()]
    if len(names) > len(palette.COLOURS):
        looks = dict.fromkeys(names, SHARED_LOOK)
        canvas.legend([("each class against the rest", SHARED_LOOK | key)])
    else:
        looks, labels = palette.by_name(names), fitted_apart(list(map(class_name, names)), 150)
        canvas.legend(zip(labels, (look | key for look in looks.values()), strict=True))
    return [(table[table["class"] == name], look) for name, look in looks.items()]


def _square(canvas: Canvas, x_label: str, y_label: str, top: float = 1) -> Axes:
    axes, limits = canvas.panel(240, y_label), (-0.02 * top, 1.02 * top)
    axes.set(xlim=limits, ylim=limits)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(np.linspace(0, top, 5))
        scales.percent(axis)
    canvas.x_label(x_label)
    return axes


def _left_out(found: Performance) -> str:
    return cut(MOST_CLASSES, len(found.counts), "classes, the commonest")


def spread(p: Floats, name: str, threshold: float | None) -> Iterator[Chart]:
    """Of the predicted risks of a class, for rows whose class is not known."""
    counts, edges = np.histogram(p, 20, (0, 1))
    canvas = Canvas("The spread of the risks", f"of {class_name(name)}")
    axes = canvas.panel(180, "share of the rows")
    axes.stairs(counts / len(p), edges, fill=True, color=palette.BLUE)
    if threshold:
        axes.axvline(threshold, color=palette.INK, linewidth=0.8, linestyle="dashed")
    for axis in axes.xaxis, axes.yaxis:
        scales.percent(axis)
    canvas.x_label("predicted probability")
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "rows": counts})
    yield canvas.chart("risks", "The dashed line is the threshold." * bool(threshold), table)
