"""What the chosen model leans on: the columns by importance, their shapes, and their pairs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapfit.report.drawing import marks, palette
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.limits import cut, evenly, largest
from gapfit.report.formats import class_name, column_name, short, two_places
from gapfit.study.records import Choice, Study
from gapfit.study.shapes import PairShape, Shape
from gapfit.support.words import counted

MOST_COLUMNS, MOST_LEVELS, TICKS = 20, 12, 6
MARKS = {"gap": "D", "code": "s"}


def importance(study: Study, choice: Choice) -> Iterator[Chart]:
    names = [column.name for column in study.cv.data.schema.columns]
    ranked = largest(choice.importance, len(names))
    shown = ranked[: min(MOST_COLUMNS, max(np.count_nonzero(choice.importance), 1))]
    values, rows = choice.importance[shown], np.arange(len(shown))
    canvas = Canvas("Which predictors matter most", "typical change in log odds, up or down")
    axes = canvas.rows([column_name(names[n]) for n in shown], [two_places(v) for v in values])
    marks.strokes(axes, (0, values), (rows, rows), color=palette.BLUE, linewidth=10)
    axes.set_xlim(left=0)
    yield canvas.chart(
        "importance",
        "A column's bar covers all that the model makes of it, and half of each pair that it is "
        "in. Columns that say the same thing share their importance."
        + cut(len(shown), len(names), "columns, the most important"),
        pd.DataFrame({"column": np.take(names, ranked), "importance": choice.importance[ranked]}),
    )


def shapes(choice: Choice) -> Iterator[Chart]:
    singles, pairs = choice.shapes.singles, choice.shapes.pairs
    # No shape is magnified much more than the largest, so that a small effect looks small.
    moves = [shape.table["log_odds"].abs().max() for shape in singles]
    for number, shape in enumerate(singles, 1):
        yield _shape(shape, number, choice.model.schema.classes, least_extent=min(max(moves), 1))
    for number, pair in enumerate(pairs, 1):
        left_out = cut(len(pairs), choice.shapes.pair_count, "pairs, the strongest")
        yield _pair(pair, number, left_out)


def _shape(shape: Shape, number: int, classes: tuple[str, ...], least_extent: float) -> Chart:
    table, name = shape.table, column_name(shape.column)
    # A class keeps its colour from chart to chart, if there are enough to go round.
    shown = table["class"].unique()
    looks = palette.by_name(classes if 2 < len(classes) <= len(palette.COLOURS) else shown)
    looks = {own: look for own, look in looks.items() if own in shown}
    toward = f"of {class_name(table['class'].iloc[0])}" if len(looks) == 1 else "of each class"
    canvas = Canvas(name, f"change in the log odds {toward}")
    keys = [(class_name(own), look | {"marker": ""}) for own, look in looks.items()]
    keys = keys if len(looks) > 1 else []
    is_category, note = table["role"].iloc[0] == "level", ""
    if not is_category:
        codes = [f"{code:.15g}" for code in table.loc[table["role"] == "code", "value"].unique()]
        texts = {"gap": "a gap", "code": f"exactly {' or '.join(codes)}"}
        keys += [(texts[r], _mark(r, palette.INK)) for r in MARKS if (table["role"] == r).any()]
    if keys:
        canvas.legend(keys)
    if is_category:
        note = _levels(canvas, shape, looks)
    else:
        _line(canvas, shape, looks, least_extent)
    reading = (
        "What the column adds against the average row, with the others held as they are, and a "
        "band of two standard errors, which is wide where another column says the same. "
        "It may run off the frame. "
        "The shape describes the model, and is no proof of a cause."
    )
    if len(looks) > 1:
        reading += " Only the class that a number moves most has its band drawn."
        reading += cut(len(looks), len(classes), "classes, those that it moves most")
    caption = (reading * (number == 1) + note).strip()
    return canvas.chart(f"shape_{number}", caption, table.drop(columns="place"))


def _line(canvas: Canvas, shape: Shape, looks: dict[str, palette.Look], least: float) -> None:
    table, axes = shape.table, canvas.panel(130)
    # A band that is far wider than the shape leaves the frame.
    low, high = min(table["log_odds"].min(), -least), max(table["log_odds"].max(), least)
    margin = (high - low) / 4 or 1
    low, high = (
        max(min(table["low"].min(), low), low - margin),
        min(max(table["high"].max(), high), high + margin),
    )
    floor = low - 0.2 * (high - low)
    axes.set(ylim=(floor, high + margin / 5), xlim=(-0.03, 1.03))
    axes.spines["top"].set_visible(table["high"].max() > high + margin / 5)
    axes.axhline(0, **marks.GUIDE)
    heights = floor + 0.85 * (low - floor) * shape.shares / (shape.shares.max() or 1)
    edges = np.linspace(0, 1, len(heights) + 1)
    axes.stairs(heights, edges, baseline=floor, fill=True, color=palette.RULE)
    for name, look in looks.items():
        own, colour = table[table["class"] == name], look["color"]
        line = own[own["role"] == "point"]
        if name == table["class"].iloc[0]:  # several bands would blur into one
            axes.fill_between(
                line["place"], line["low"], line["high"], color=colour, alpha=0.15, linewidth=0
            )
        axes.plot(line["place"], line["log_odds"], color=colour, marker="o" * (len(line) < 8))
        for role in MARKS:
            spots = own[own["role"] == role]
            axes.plot(spots["place"], spots["log_odds"], **_mark(role, colour))
    codes = table[(table["role"] == "code") & (table["class"] == table["class"].iloc[0])]
    for place, log_odds, value in (
        codes[["place", "log_odds", "value"]].values if len(codes) > 1 else ()
    ):
        axes.annotate(f"{value:.15g}", (place, log_odds), (6, -3), textcoords="offset points")
    _label_values(axes, line, shape.is_stretched)
    canvas.x_label(
        "grey bars: the rows" + "; the axis is stretched where they crowd" * shape.is_stretched
    )


def _label_values(axes: Axes, line: pd.DataFrame, is_stretched: bool) -> None:
    values, places = line["value"].to_numpy(float), line["place"].to_numpy()
    if is_stretched or len(values) <= TICKS:
        ticks = values[np.append(evenly(len(values) - 1, TICKS - 1), -1)]
        rounded = np.array([float(f"{tick:.2g}") for tick in ticks])
        is_near = abs(np.interp(rounded, values, places) - np.interp(ticks, values, places)) < 0.03
        ticks = np.where(is_near & (values[0] <= rounded) & (rounded <= values[-1]), rounded, ticks)
    else:
        ticks = np.array(axes.xaxis.get_major_locator().tick_values(values[0], values[-1]))
        ticks = ticks[(ticks >= values[0]) & (ticks <= values[-1])]
    axes.set_xticks(np.interp(ticks, values, places), _labels(list(ticks)))


def _levels(canvas: Canvas, shape: Shape, looks: dict[str, palette.Look]) -> str:
    count, table = len(shape.shares), shape.table
    shown = np.sort(largest(shape.shares, min(MOST_LEVELS, int(np.count_nonzero(shape.shares)))))
    labels, shares = table["value"].iloc[shown].tolist(), shape.shares[shown].tolist()
    note = cut(len(shown), count, "levels, the commonest")
    if (table["role"] == "gap").any():
        shown, labels = np.append(shown, count), [*labels, "(a gap)"]
        shares.append(1 - shape.shares.sum())
    notes = [f"{share:.0%}" if share >= 0.005 else "<1%" for share in shares]
    axes = canvas.rows(labels, notes, pitch=max(16, 6 * len(looks) + 4))
    axes.axvline(0, **marks.GUIDE)
    if len(looks) > 1:
        axes.set_yticks(np.arange(1, len(labels)) - 0.5, [])  # rules between the levels
    for n, (name, look) in enumerate(looks.items()):
        own = table[table["class"] == name].iloc[shown]
        rows = np.arange(len(own)) + 0.8 * ((n + 0.5) / len(looks) - 0.5)
        marks.strokes(axes, (own["low"], own["high"]), (rows, rows), color=look["color"], alpha=0.4)
        axes.plot(own["log_odds"], rows, **palette.dots(look["color"]))
    canvas.x_label("at the right: the share of the rows")
    return note


def _pair(pair: PairShape, number: int, left_out: str) -> Chart:
    if pair.grid.shape[1] > max(pair.grid.shape[0], 10):  # a long list reads better downwards
        pair = replace(pair, columns=pair.columns[::-1], grid=pair.grid.T)
    down, across = map(column_name, pair.columns)
    canvas = Canvas(f"{down} × {across}", f"further log odds of {class_name(pair.outcome)}")
    canvas.line(f"rows: {down}")
    grid = pair.grid.iloc[::-1]
    values = grid.to_numpy()
    texts = [["" if np.isnan(value) else short(round(value, 1)) for value in row] for row in values]
    shades = np.nan_to_num(values / max(np.nanmax(abs(values)), 1))
    marks.grid(canvas, _labels(list(grid.index)), _labels(list(grid.columns)), shades, texts)
    canvas.x_label(fitted(across, 300))
    reading = (
        "What two columns add together, on top of their own shapes. Blue makes the class likelier "
        f"and orange less likely. A cell is empty where no row lies near it.{left_out}"
    )
    rare = f" Left out: the {counted(pair.left_out, 'rarest level')}." * bool(pair.left_out)
    table = pair.grid.rename_axis(pair.columns[0]).reset_index()
    return canvas.chart(f"pair_{number}", (reading * (number == 1) + rare).strip(), table)


def _labels(values: list[Any]) -> list[str]:
    """In the fewest digits that keep them apart."""
    for digits in range(3, 17):
        labels = [short(value, digits) for value in values]
        if len(set(labels)) == len(labels):
            break
    return labels


def _mark(role: str, colour: str) -> palette.Look:
    return palette.dots(colour, MARKS[role], markersize=6, markerfacecolor=palette.WHITE)
