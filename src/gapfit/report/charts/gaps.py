"""Where a table's cells are missing."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gapfit.report.drawing import marks
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.limits import cut, largest
from gapfit.report.drawing.palette import BLUE, FAINT
from gapfit.report.formats import column_name
from gapfit.support.arrays import Mask
from gapfit.tables.table import Column

MOST_COLUMNS = 40
MOST_ROWS = 400  # a longer table is drawn in blocks of rows
BLOCKS, SHADES, PITCH = 100, 8, 15


def gap_map(columns: Sequence[Column], is_gap: Mask, row_name: str) -> Iterator[Chart]:
    count = len(is_gap)
    blocks = np.array_split(is_gap, count if count <= MOST_ROWS else BLOCKS)
    sizes = np.array([len(block) for block in blocks])
    gaps = np.array([block.sum(axis=0) for block in blocks]).T
    table = pd.DataFrame({"column": [column.name for column in columns]})
    table = table.assign(gaps=gaps.sum(axis=1), share=gaps.sum(axis=1) / count)
    incomplete = np.count_nonzero(table["gaps"])
    if not incomplete:
        return
    shown = largest(gaps.sum(axis=1), min(MOST_COLUMNS, int(incomplete)))

    canvas = Canvas("Where the gaps are", f"in {incomplete:,} of {len(table):,} columns")
    shares = [f"{s:.0%}" if s >= 0.01 else "<1%" for s in table["share"].iloc[shown]]
    axes = canvas.rows(list(map(column_name, table["column"].iloc[shown])), shares, PITCH)
    axes.set_xlim(0, count)
    axes.grid(False)
    rows, edges = np.arange(len(shown)), np.append(0, sizes.cumsum())
    marks.strokes(axes, (0, count), (rows, rows), color=FAINT, linewidth=PITCH - 3)
    shades = np.ceil(gaps[shown] / sizes * SHADES)
    for shade in np.unique(shades[shades > 0]):
        # A run of equal blocks is one stroke, from one change to the next.
        row, change = np.nonzero(np.diff(shades == shade, prepend=False, append=False))
        x, y = (edges[change[::2]], edges[change[1::2]]), (row[::2], row[::2])
        marks.strokes(axes, x, y, color=BLUE, alpha=shade / SHADES, linewidth=PITCH - 3)
    canvas.x_label(row_name)
    mark = "A blue mark is a missing cell" if count <= MOST_ROWS else "Darker blue is more gaps"
    yield canvas.chart(
        "gaps",
        f"{mark}, and each column's share of gaps stands at the right. Marks that line up from "
        "top to bottom are cells that go missing together."
        + cut(len(shown), int(incomplete), "incomplete columns, the emptiest"),
        table,
    )
