"""A validation's subgroups, one a row, against the whole table."""

from collections.abc import Iterator

import numpy as np

from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import Canvas, Chart
from gapfit.report.drawing.palette import BLUE, INK, RED, dots
from gapfit.report.formats import class_name, column_name, score
from gapfit.validation.records import Validation

LOOKS = {False: dots(BLUE, markersize=6), True: dots(RED, "s", markersize=6)}
EXPECTED = dots(INK, "|", markersize=12, markeredgewidth=1.6)


def subgroups(validation: Validation) -> Iterator[Chart]:
    found, groups, table = validation.performance, validation.groups, validation.subgroups
    if validation.by is None:
        return
    name = class_name(found.schema.classes[found.focus])
    titles = {"observed_rate": f"Share that is {name}"} | (
        {"error_rate": "Wrong answers"}
        if found.thresholds is None
        else {"sensitivity": f"Share of {name} found"}
    )
    rows = np.arange(len(groups))
    for key, title in titles.items():
        is_rate, differs = key == "observed_rate", np.array([key in g.differs for g in groups])
        canvas = Canvas(title, f"by {column_name(validation.by)}, with 95% intervals")
        legend = [("observed", LOOKS[False]), *[("expected", EXPECTED)] * is_rate]
        canvas.legend(legend + [("differs beyond chance", LOOKS[True])] * bool(differs.any()))
        notes = [score(value, key) for value in table[key]]
        axes = canvas.rows(
            table["subgroup"].tolist(), notes, pitch=max(16, min(30, 120 / len(rows)))
        )
        for flag, look in LOOKS.items():
            own, y = table[differs == flag], rows[differs == flag]
            marks.strokes(
                axes, (own[f"{key}_low"], own[f"{key}_high"]), (y, y), color=look["color"]
            )
            axes.plot(own[key], y, **look)
        if is_rate:
            axes.plot(table["expected_rate"], rows, **EXPECTED)
            caption = "Where the black stroke lies off the bar, the risks are too high or too low."
        else:
            axes.axvline(found[key].value, **marks.GUIDE)
            caption = "The dashed line is the whole table. A long bar means few rows."
        scales.percent(axes.xaxis)
        yield canvas.chart(f"subgroups_{key}", caption, table)
