"""Observed against filled values, and how the chains of the draws moved."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.filling.draws import Draws
from gapfit.filling.fills import Fill
from gapfit.filling.gaps import Gaps
from gapfit.report.drawing import marks, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.limits import largest
from gapfit.report.drawing.palette import BLUE, ORANGE, Look
from gapfit.report.formats import column_name, short
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import GAP

MOST_COLUMNS, MOST_TRACED, MOST_CHAINS = 60, 12, 20
MOST_BARS, BINS = 12, 24
LOOKS: dict[str, Look] = {"observed": {"color": BLUE}, "filled": {"color": ORANGE}}


def observed_and_filled(gaps: Gaps, tables: list[list[Fill]]) -> Iterator[Chart]:
    """For the columns with most fills. `tables` are a few draws, or the one set of best guesses."""
    counts = np.array([len(fill.rows) for fill in tables[0]])
    for place in np.sort(largest(counts, min(MOST_COLUMNS, int(np.count_nonzero(counts))))):
        column, cells = tables[0][place].column, gaps.values[:, gaps.to_fill[place]]
        both = cells[cells == cells], np.concatenate([fills[place].values for fills in tables])
        subtitle = f"{len(both[0]):,} observed, {counts[place]:,} filled"
        canvas = Canvas(column_name(column.name), subtitle)
        canvas.legend(LOOKS.items())
        distinct = np.unique(np.concatenate(both))
        if column.levels or len(distinct) <= MOST_BARS:
            names = [
                [*column.levels, GAP][int(v)] if column.levels else short(v, 6) for v in distinct
            ]
            _bars(canvas, both, distinct, names)
        else:
            _histograms(canvas, both, distinct)
        yield canvas.chart(f"fill_{place + 1}", "", pd.DataFrame())


def _bars(canvas: Canvas, both: tuple[Floats, ...], distinct: Floats, names: list[str]) -> None:
    shares = np.array([_shares(np.searchsorted(distinct, own), len(distinct)) for own in both])
    shown = np.sort(largest(shares.sum(axis=0), MOST_BARS))
    axes = canvas.rows([names[place] for place in shown], pitch=18)
    for own, look, lift in zip(shares, LOOKS.values(), (-0.18, 0.18), strict=True):
        rows = np.arange(len(shown)) + lift
        marks.strokes(axes, (0, own[shown]), (rows, rows), linewidth=6, **look)
    axes.set_xlim(left=0)
    scales.percent(axes.xaxis)
    if len(shown) < len(distinct):
        canvas.x_label(f"the commonest {len(shown)} of {len(distinct):,} levels")


def _histograms(canvas: Canvas, both: tuple[Floats, ...], distinct: Floats) -> None:
    """The outer bins take in the far tails. Bins hold equally many steps of the column's scale."""
    ends = np.quantile(np.concatenate(both), [0.005, 0.995], method="nearest")
    low, high = ends if ends[0] < ends[1] else distinct[[0, -1]]
    step = np.diff(distinct).min()
    width = np.ceil((high - low + step) / step / BINS) * step
    edges = low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)
    axes = canvas.panel(100)
    for own, look in zip(both, LOOKS.values(), strict=True):
        shares = _shares(np.searchsorted(edges[1:-1], own), len(edges) - 1)
        axes.stairs(shares, edges, fill=True, alpha=0.15, **look)
        axes.stairs(shares, edges, linewidth=1.4, **look)
    scales.percent(axes.yaxis)


def _shares(bins: Ints, count: int) -> Floats:
    return np.bincount(bins, minlength=count) / max(len(bins), 1)


def traces(draws: Draws) -> Iterator[Chart]:
    """For the columns that did not mix, then those with most gaps."""
    gaps = draws.gaps
    drawn = [j for j in gaps.to_fill if not np.isnan(draws.traces[0][0, j])]
    drawn.sort(key=lambda j: (gaps.columns[j].name not in draws.unmixed, -len(gaps.rows(j))))
    for j in drawn[:MOST_TRACED]:
        column = gaps.columns[j]
        canvas = Canvas(column_name(column.name), "did not mix" * (column.name in draws.unmixed))
        what = "share of the commonest level" if column.levels else "mean"
        axes = canvas.panel(90, f"{what} in the drawn cells", left=56)
        for trace in draws.traces[:MOST_CHAINS]:
            axes.plot(np.arange(1, len(trace) + 1), trace[:, j], color=BLUE, alpha=0.5, linewidth=1)
        axes.locator_params("x", integer=True)
        canvas.x_label("round")
        yield canvas.chart(f"chains_{j + 1}", "", pd.DataFrame())
