"""The chosen model's answers on rows that it was not fitted on: one by one."""

from collections.abc import Iterator

import numpy as np

from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.limits import commonest_classes, cut, evenly
from gapfit.report.drawing.palette import BLUE, GREY, RED, RULE, dots
from gapfit.report.formats import class_name
from gapfit.study.records import Choice, Study

MOST_ROWS = 150


def row_by_row(study: Study, choice: Choice) -> Iterator[Chart]:
    schema, table = study.cv.data.schema, choice.test_predictions
    if table is None:  # the first repeat holds each row out once
        table = choice.out_of_fold.head(len(study.cv.scored.labels))
    classes = commonest_classes(study)
    shown = table[table["actual"].isin(classes) & table["prediction"].isin(classes)]
    shown = shown.iloc[evenly(len(shown), MOST_ROWS)]
    is_wrong, x = (shown["actual"] != shown["prediction"]).to_numpy(), shown["row"].to_numpy()
    looks = {
        "actual": dots(GREY, markerfacecolor="none", markersize=6, markeredgewidth=0.7),
        "predicted rightly": dots(BLUE, markersize=3),
        "predicted wrongly": dots(RED, "X", markersize=6, markeredgewidth=0),
    }

    canvas = Canvas("Predicted against actual, row by row")
    canvas.legend(looks.items())
    if len(classes) == 2:
        positive = schema.classes[schema.positive]
        actual = (shown["actual"] == positive).to_numpy(float)
        predicted = shown[f"p_{positive}"].to_numpy()
        axes = canvas.panel(190, f"probability of {class_name(positive)}")
        axes.axhline(choice.model.threshold, **marks.GUIDE)
        axes.set_ylim(-0.05, 1.05)
        scales.percent(axes.yaxis)
        reading = "the predicted probability; it is wrong if the dashed threshold lies between them"
    else:
        places = {name: place for place, name in enumerate(classes)}
        actual = np.array([places[name] for name in shown["actual"]])
        predicted = np.array([places[name] for name in shown["prediction"]])
        axes = canvas.rows(
            list(map(class_name, classes)), pitch=max(15, 150 / len(classes)), widest=110
        )
        reading = "the predicted one; a stroke joins them where they differ"
    axes.locator_params("x", integer=True)
    axes.plot(x, actual, **looks["actual"])
    for rows, name, colour in (~is_wrong, "rightly", RULE), (is_wrong, "wrongly", RED):
        ends = actual[rows], predicted[rows]
        marks.strokes(axes, (x[rows], x[rows]), ends, color=colour, linewidth=0.6, zorder=1)
        axes.plot(x[rows], predicted[rows], **looks[f"predicted {name}"])
    canvas.x_label("test row" if choice.tested else "held-out training row")
    yield canvas.chart(
        "predictions",
        f"A ring is a row's actual class and a mark is {reading}."
        + cut(len(shown), len(table), "rows, evenly spread"),
        table,
    )
