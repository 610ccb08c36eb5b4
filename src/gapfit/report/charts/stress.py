"""The missingness sweep: loss and recovery against the share of cells hidden, by mechanism."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.report.drawing import marks, palette, scales
from gapfit.report.drawing.canvas import INSET, Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import FONT_SIZE
from gapfit.report.drawing.limits import evenly
from gapfit.report.formats import short
from gapfit.study.records import Study
from gapfit.support.words import listed

MECHANISMS = {
    "mcar": ("Hidden at random (mcar)", "any cell is as likely to be hidden as any other"),
    "mar": ("Hidden by another column (mar)", "as if a test were done only on older patients"),
    "mnar": ("Hidden by their own value (mnar)", "as if high incomes went unreported"),
}
PANELS = {
    "cv_log_loss": ("held-out log loss", 170),
    "recovery_error": ("error in hidden numbers, in standard deviations", 110),
    "recovery_wrong": ("hidden categories filled wrongly", 110),
}


def stress(study: Study) -> Iterator[Chart]:
    if study.stress is None:
        return
    whole = study.stress.sort_values(["strategy", "share"])
    for mechanism, titles in MECHANISMS.items():
        table = whole[whole["mechanism"] == mechanism]
        if table.empty:
            continue
        canvas = Canvas(*titles)
        canvas.legend(palette.by_name(whole["strategy"]).items())
        for column in PANELS:
            if whole[column].notna().any():
                _panel(canvas, table, whole, column)
        canvas.x_label("share of observed cells hidden")
        yield canvas.chart(f"stress_{mechanism}", "", table)


def _panel(canvas: Canvas, table: pd.DataFrame, whole: pd.DataFrame, column: str) -> None:
    """The frame comes from the `whole` sweep, so that mechanisms can be compared by eye."""
    label, height = PANELS[column]
    values, shares = whole[column].dropna(), whole["share"]
    low, high = values.min(), values.max() if column == "recovery_wrong" else _ceiling(values)
    span = max(high - low, 0.01)
    rim = high + 0.1 * span  # where values that are off the scale stand
    axes = canvas.panel(height, label)
    for name, look in palette.by_name(whole["strategy"]).items():
        line = table[table["strategy"] == name]
        y = line[column].mask(line[column] > high, rim)
        axes.plot(line["share"], y, linewidth=1.2, **look)
    axes.locator_params("y", nbins=5, min_n_ticks=4)
    axes.update_datalim([(shares.min(), low), (shares.max(), high)])
    axes.set_ylim(low - 0.08 * span, high + (0.35 if high < values.max() else 0.08) * span)
    axes.set_yticks(
        [tick for tick in axes.get_yticks() if axes.get_ylim()[0] <= tick < rim - 0.05 * span]
    )
    beyond = table[table[column] > high]
    if len(beyond):
        names = listed(beyond["strategy"].unique().tolist(), 2)
        note = f"off the scale, up to {short(beyond[column].max())}: {names}"
        axes.axhline(rim, **marks.GUIDE)
        axes.text(0, 0.9, note, transform=axes.transAxes, size=10, **INSET)
    marked = np.unique(shares)
    axes.set_xticks(marked[evenly(len(marked), scales.MOST_TICKS)])
    axes.tick_params(labelsize=FONT_SIZE + 1)  # these figures stand three abreast, and so smaller
    scales.percent(axes.xaxis)
    if column == "recovery_wrong":
        scales.percent(axes.yaxis)


def _ceiling(values: pd.Series) -> float:
    """The top of the scale. One wild strategy would squeeze all others into a single line."""
    low, bulk = np.quantile(values, [0, 0.6])
    high = values[values <= bulk + max(4 * (bulk - low), 0.2 * bulk)].max()
    return float(high if values.max() - low > 1.5 * (high - low) else values.max())
