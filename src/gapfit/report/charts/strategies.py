"""Each strategy and yardstick against the chosen strategy. This chart must stand alone."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from gapfit.report.drawing import marks
from gapfit.report.drawing.canvas import RIGHT_EDGE, Canvas, Chart
from gapfit.report.drawing.palette import BLUE, GREEN, GREY, RED, dots
from gapfit.report.formats import score
from gapfit.study.records import Choice, Study

STANDINGS = {
    "chosen": ("chosen", dots(BLUE, "D", markersize=6)),
    "tied": ("cannot be told apart", dots(GREY, "o", markersize=6)),
    "worse": ("worse", dots(RED, "s", markersize=5.5)),
    "better": ("better", dots(GREEN, "^", markersize=6.5)),
}


def strategies(study: Study, choice: Choice) -> Iterator[Chart]:
    data, first_yardstick = study.cv.data, len(choice.strategies) + 1
    table = pd.DataFrame(map(asdict, choice.strategies + choice.yardsticks))
    del table["complexity"]
    rows = table.set_axis([n + (n >= len(choice.strategies)) for n in range(len(table))])
    labels, notes = table["name"].tolist(), [score(loss) for loss in table["log_loss"]]
    labels.insert(first_yardstick - 1, "Yardsticks")
    notes.insert(first_yardstick - 1, "")

    canvas = Canvas(
        "Which way of treating the gaps predicts best?",
        f"{data.name}: {len(data.train.labels):,} rows, {len(study.cv.splits)} held-out folds",
    )
    present = {name: entry for name, entry in STANDINGS.items() if name in set(table["standing"])}
    canvas.legend(present.values())
    canvas.text(RIGHT_EDGE, canvas.bottom + 6, "log loss", ha="right", color=GREY)
    canvas.bottom += 6
    axes = canvas.rows(labels, notes, pitch=21, headings=[first_yardstick - 1])
    axes.axvline(0, color=BLUE, linewidth=0.8)
    for standing, (_, look) in present.items():
        own = rows[rows["standing"] == standing]
        marks.strokes(axes, (own["low"], own["high"]), (own.index, own.index), color=look["color"])
        axes.plot(own["difference"], own.index, **look)
    canvas.x_label(f"extra log loss over {choice.strategies[0].name}, with paired 95% interval")
    yield canvas.chart(
        "strategies",
        "Further left is better, and a bar that crosses the blue line may be mere noise. The "
        "colours also allow for the number of comparisons, so a bar can just clear the line and "
        "still be a tie.",
        table,
    )
