"""Forest plots of subgroups, one a row, against the whole table."""

from collections.abc import Iterator, Sequence

import numpy as np

from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import RATE, Subgroup, as_table, per_column
from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.palette import BLUE, INK, ORANGE, RED, dots
from gapfit.report.formats import class_name, column_name, score

LOOKS = {
    "observed": dots(BLUE, markersize=6),
    "off by chance, or by little": dots(ORANGE, "D", markersize=5),
    "too high or too low": dots(RED, "s", markersize=6),
    "differs beyond chance": dots(RED, "s", markersize=6),
}
EXPECTED = dots(INK, "|", markersize=12, markeredgewidth=1.6)


def subgroups(groups: Sequence[Subgroup], found: Performance, suffix: str = "") -> Iterator[Chart]:
    """With a `suffix` for their names, only those of the rates."""
    name = class_name(found.schema.classes[found.focus])
    titles = {RATE: f"Share that is {name}"}
    if not suffix:
        is_pair = found.thresholds is not None
        titles |= (
            {"sensitivity": f"Share of {name} found"}
            if is_pair
            else {"error_rate": "Wrong answers"}
        )
        titles |= {"auc": "How well rows are ranked (AUC)"}
    for number, own in enumerate(per_column(groups).values(), 1):
        for key, title in titles.items():
            file = f"subgroups_{key}{f'_{number}' * (number > 1)}{suffix}"
            yield _forest(own, found, key, title, file)


def _forest(groups: list[Subgroup], found: Performance, key: str, title: str, file: str) -> Chart:
    table, rows = as_table(groups, found), np.arange(len(groups))
    kinds = np.array([_kind(group, key) for group in groups])
    canvas = Canvas(title, f"by {column_name(groups[0].by)}, with 95% intervals")
    looks = {kind: look for kind, look in LOOKS.items() if kind in kinds}
    canvas.legend([*looks.items(), *[("expected", EXPECTED)] * (key == RATE)])
    notes = [score(value, key) for value in table[key]]
    axes = canvas.rows(table["subgroup"].tolist(), notes, pitch=max(16, min(30, 120 / len(rows))))
    for kind, look in looks.items():
        own, y = table[kinds == kind], rows[kinds == kind]
        marks.strokes(axes, (own[f"{key}_low"], own[f"{key}_high"]), (y, y), color=look["color"])
        axes.plot(own[key], y, **look)
    if key == RATE:
        axes.plot(table["expected_rate"], rows, **EXPECTED)
        caption = "Where the black stroke lies on the bar, the risks are right."
    else:
        axes.axvline(found[key].value, **marks.GUIDE)
        caption = "The dashed line is the whole table. A long bar means few rows."
    if key != "auc":
        scales.percent(axes.xaxis)
    return canvas.chart(file, caption, table)


def _kind(group: Subgroup, key: str) -> str:
    """A mark is blue only if the expected rate lies on its bar."""
    if key != RATE or not group.estimates:
        return "differs beyond chance" if key in group.differs else "observed"
    observed = group.estimates[RATE]
    if observed.low <= group.estimates["expected_rate"].value <= observed.high:
        return "observed"
    return "too high or too low" if group.is_off else "off by chance, or by little"
