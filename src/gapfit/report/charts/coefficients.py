"""The chosen model's largest coefficients: bars for two classes, a grid for more."""

from collections.abc import Iterator

import numpy as np

from gapfit.model.predictions import output_names
from gapfit.report.charts.limits import commonest_classes, cut, largest
from gapfit.report.drawing import marks
from gapfit.report.drawing.canvas import Canvas, Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.palette import BLUE, GREY, RED
from gapfit.report.formats import short, two_places
from gapfit.study.records import Choice, Study

MOST_TERMS = 25


def coefficients(study: Study, choice: Choice) -> Iterator[Chart]:
    table, outputs = choice.coefficients, output_names(study.cv.data.schema)
    # Each class's first row is its intercept.
    effects = table["effect"].to_numpy().reshape(len(outputs), -1).T[1:]
    shown = largest(abs(effects).max(axis=1), MOST_TERMS)
    names = table["term"].iloc[shown + 1].tolist()
    left_out = cut(len(shown), len(effects), "terms, the largest")

    canvas = Canvas(
        "What the model leans on", "change in log odds per standard deviation, or level"
    )
    if len(outputs) == 1:
        values = effects[shown, 0]
        axes = canvas.rows(names, [two_places(value) for value in values], widest=215)
        axes.axvline(0, color=GREY, linewidth=0.8)
        for colour, rows in (BLUE, np.flatnonzero(values > 0)), (RED, np.flatnonzero(values < 0)):
            marks.strokes(axes, (0, values[rows]), (rows, rows), color=colour, linewidth=10)
        canvas.x_label(f"toward {fitted(outputs[0], 120)} →")
        reading = f"A bar to the right makes “{outputs[0]}” likelier"
    else:
        classes = commonest_classes(study)
        values = effects[shown][:, [outputs.index(name) for name in classes]]
        texts = [[two_places(value) for value in row] for row in values]
        reach = abs(values).max() or 1
        marks.grid(canvas, names, classes, values / reach, texts)
        reading = (
            f"Blue makes a class likelier and orange less likely; the darkest is ±{short(reach)}"
        )
        left_out += cut(len(classes), len(outputs), "classes, the commonest")
    yield canvas.chart(
        "coefficients",
        f"{reading}. These weights serve prediction: a penalty shrinks them, and they carry no "
        f"intervals.{left_out}",
        table,
    )
