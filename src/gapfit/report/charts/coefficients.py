"""The chosen model's largest coefficients: bars for two classes, a grid for more."""

from collections.abc import Iterator

import numpy as np

from gapfit.model.predictions import output_names
from gapfit.report.drawing import marks
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.limits import commonest, cut, largest
from gapfit.report.drawing.palette import BLUE, GREY, RED
from gapfit.report.formats import class_name, for_display, short, two_places
from gapfit.study.records import Choice
from gapfit.support.words import called

MOST_TERMS = 25


def coefficients(choice: Choice) -> Iterator[Chart]:
    if choice.trial.candidate.form != "linear":  # a curve's weights mean little one by one
        return
    model, schema = choice.model, choice.model.schema
    table, outputs = model.coefficients(), output_names(schema)
    # Each class's first row is its intercept.
    effects = table["effect"].to_numpy().reshape(len(outputs), -1).T[1:]
    shown = largest(abs(effects).max(axis=1), MOST_TERMS)
    names = np.array(model.design.names(for_display(schema)))[shown].tolist()
    left_out = cut(len(shown), len(effects), "terms, the largest")

    canvas = Canvas("The model's weights", "for a typical step in a number, or for having a level")
    if len(outputs) == 1:
        values = effects[shown, 0]
        axes = canvas.rows(names, [two_places(value) for value in values], widest=215)
        axes.axvline(0, color=GREY, linewidth=0.8)
        for colour, rows in (BLUE, np.flatnonzero(values > 0)), (RED, np.flatnonzero(values < 0)):
            marks.strokes(axes, (0, values[rows]), (rows, rows), color=colour, linewidth=10)
        canvas.x_label(f"toward {fitted(class_name(outputs[0]), 120)} →")
        reading = f"A bar to the right makes {called(outputs[0], 'class')} likelier"
    else:
        places = commonest(choice.held_out.counts)
        values, classes = effects[shown][:, places], [class_name(outputs[k]) for k in places]
        texts = [[two_places(value) for value in row] for row in values]
        extent = abs(values).max() or 1
        marks.grid(canvas, names, classes, values / extent, texts)
        reading = (
            f"Blue makes a class likelier and orange less likely; the darkest is ±{short(extent)}"
        )
        left_out += cut(len(classes), len(outputs), "classes, the commonest")
    yield canvas.chart(
        "coefficients",
        f"{reading}. A weight of 0.7 doubles the odds; a typical step is one standard deviation. "
        f"These weights are shrunk to predict well, so they are no measure of cause.{left_out}",
        table,
    )
