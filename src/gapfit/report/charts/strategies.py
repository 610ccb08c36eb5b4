"""Each strategy and baseline against the chosen strategy. This chart must stand alone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.report.drawing import marks
from gapfit.report.drawing.canvas import RIGHT_EDGE, Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.palette import BLUE, GREEN, GREY, RED, SKY, dots
from gapfit.report.formats import score
from gapfit.report.listings import candidates
from gapfit.study.records import Choice, Study
from gapfit.support.words import counted

LOOKS = {
    "chosen": dots(BLUE, "D", markersize=6),
    "equivalent": dots(SKY, "D", markersize=5),
    "tied": dots(GREY, "o", markersize=6),
    "worse": dots(RED, "s", markersize=5.5),
    "better": dots(GREEN, "^", markersize=6.5),
}
COLUMNS = ["name", "log_loss", "difference", "low", "high", "p_value", "standing"]


def strategies(study: Study, choice: Choice) -> Iterator[Chart]:
    data, own = study.cv.compared.data, candidates.strategies(study, choice)
    table = pd.DataFrame(map(vars, own + choice.baselines))[COLUMNS]
    rows = table.set_axis([n + (n >= len(own)) for n in range(len(table))])
    labels, notes = table["name"].tolist(), [score(loss) for loss in table["log_loss"]]
    labels.insert(len(own), "Baselines")
    notes.insert(len(own), "")

    subject = "way of treating the gaps" if study.has_gaps else "model"
    splits = counted(
        len(study.cv.splits), "forward split" if study.cv.is_forward else "held-out fold"
    )
    canvas = Canvas(
        f"Which {subject} predicts best?", f"{data.name}: {len(data.train.labels):,} rows, {splits}"
    )
    present = {name: look for name, look in LOOKS.items() if name in set(table["standing"])}
    canvas.legend((candidates.STANDINGS[name], look) for name, look in present.items())
    canvas.text(RIGHT_EDGE, canvas.bottom + 6, "log loss", ha="right", color=GREY)
    canvas.bottom += 6
    axes = canvas.rows(
        labels, notes, pitch=21 if len(own) < 12 else 17, headings=[len(own)], widest=180
    )
    axes.axvline(0, color=BLUE, linewidth=0.8)
    for standing, look in present.items():
        part = rows[rows["standing"] == standing]
        ends = part["low"], part["high"]
        marks.strokes(axes, ends, (part.index, part.index), color=look["color"])
        axes.plot(part["difference"], part.index, **look)
    # Knowing nothing is often so much worse that it would crush the rest into one line.
    extent = rows["high"].drop(len(own) + 1).max() - rows["low"].min()
    if 0 < 3 * extent < choice.baselines[0].low:
        left, right = rows["low"].min() + extent * np.array([-0.1, 1.2])
        axes.set_xlim(left, right)
        axes.text(right, len(own) + 1, "off the scale →", ha="right", va="center", color=RED)
    canvas.x_label("extra log loss over the chosen one, with 95% interval")
    yield canvas.chart(
        "strategies",
        "Further left is better, and a bar that crosses the blue line may be mere noise. The "
        "colours also allow for the number of comparisons, so a bar can just clear the line and "
        "still be a tie.",
        table,
    )
