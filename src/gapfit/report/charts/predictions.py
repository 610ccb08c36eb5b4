"""The chosen model's answers on rows that it was not fitted on: one by one, and counted."""

from collections.abc import Iterator

import numpy as np

from gapfit.report.charts.limits import commonest_classes, cut, evenly
from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import Canvas, Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.palette import BLUE, GREY, RED, RULE, dots
from gapfit.study.records import Choice, Study

MOST_ROWS = 150


def row_by_row(study: Study, choice: Choice) -> Iterator[Chart]:
    schema, table = study.cv.data.schema, choice.test_predictions
    if table is None:  # the first repeat holds each row out once
        table = choice.out_of_fold.head(len(study.cv.data.train.labels))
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
        axes = canvas.panel(190, f"probability of {positive}")
        axes.axhline(choice.model.threshold, **marks.GUIDE)
        axes.set_ylim(-0.05, 1.05)
        scales.percent(axes.yaxis)
        reading = "the predicted probability; it is wrong if the dashed threshold lies between them"
    else:
        places = {name: place for place, name in enumerate(classes)}
        actual = np.array([places[name] for name in shown["actual"]])
        predicted = np.array([places[name] for name in shown["prediction"]])
        axes = canvas.rows(classes, pitch=max(15, 150 / len(classes)), widest=110)
        reading = "the predicted one; a stroke joins them where they differ"
    axes.locator_params("x", integer=True)
    axes.plot(x, actual, **looks["actual"])
    for rows, name, colour in (~is_wrong, "rightly", RULE), (is_wrong, "wrongly", RED):
        ends = actual[rows], predicted[rows]
        marks.strokes(axes, (x[rows], x[rows]), ends, color=colour, linewidth=0.6, zorder=1)
        axes.plot(x[rows], predicted[rows], **looks[f"predicted {name}"])
    canvas.x_label(_kind_of_row(choice))
    yield canvas.chart(
        "predictions",
        f"A ring is a row's actual class and a mark is {reading}."
        + cut(len(shown), len(table), "rows, evenly spread"),
        table,
    )


def confusion(study: Study, choice: Choice) -> Iterator[Chart]:
    every, classes = study.cv.data.schema.classes, commonest_classes(study)
    counts = choice.confusion["rows"].to_numpy().reshape(len(every), -1)
    total, wrong = counts.sum(), counts.sum() - counts.trace()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shown = np.ix_(*[[every.index(name) for name in classes]] * 2)
    signs = np.where(np.eye(len(classes)), 1, -1)

    canvas = Canvas("Confusion matrix", f"{wrong:,} of {total:,} {_kind_of_row(choice)}s are wrong")
    canvas.bottom += 4
    canvas.line(f"actual {fitted(study.cv.data.schema.target, 200)}")
    texts = [[f"{count:,}" for count in row] for row in counts[shown]]
    marks.grid(canvas, classes, classes, signs * shares[shown], texts)
    canvas.x_label("predicted")
    yield canvas.chart(
        "confusion",
        "Each line shows what the rows of one class were taken for: blue is right and orange is "
        "wrong. The darker a cell, the larger its share of the line."
        + cut(len(classes), len(every), "classes, the commonest"),
        choice.confusion,
    )


def _kind_of_row(choice: Choice) -> str:
    return "held-out training row" if choice.test_predictions is None else "test row"
