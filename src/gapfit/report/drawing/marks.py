"""Marks that several charts use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from gapfit.report.drawing.canvas import LINE, WIDTH, Canvas
from gapfit.report.drawing.labels import FONT_SIZE, fitted_apart, width
from gapfit.report.drawing.palette import BLUE, GREY, INK, RED, WHITE
from gapfit.support.arrays import Floats

GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (4, 3)), "zorder": 1}
SHADES = LinearSegmentedColormap.from_list("shades", [RED, "#f6f7f9", BLUE], 255)
LONGEST_UPRIGHT = 100


def strokes(axes: Axes, x: Sequence[ArrayLike], y: Sequence[ArrayLike], **look: Any) -> None:
    """Many straight strokes as one path. `x` and `y` each hold the starts, then the ends."""
    x0, x1, y0, y1, lift = np.broadcast_arrays(*x, *y, np.nan)
    axes.plot(np.ravel([x0, x1, lift], "F"), np.ravel([y0, y1, lift], "F"), **look)


def grid(
    canvas: Canvas, rows: list[str], columns: list[str], shades: Floats, texts: list[list[str]]
) -> None:
    """A table of cells shaded from −1 to 1. Their texts show if all of them fit."""
    pitch = min(max(150 // len(rows), 16), 56)
    axes = canvas.rows(rows, pitch=pitch, widest=max(130, 220 - 8 * len(columns)))
    axes.set(xlim=(0, len(columns)), xticks=[], frame_on=False)
    edges = np.arange(len(columns) + 1), np.arange(len(rows) + 1) - 0.5
    axes.pcolormesh(*edges, shades, cmap=SHADES, vmin=-1, vmax=1, edgecolor=WHITE, linewidth=0.5)
    box = axes.get_position()
    step = box.width * WIDTH / len(columns)
    centres = box.x0 * WIDTH + step * (np.arange(len(columns)) + 0.5)

    size = min(FONT_SIZE, (step - 1) / max(width(text, 1) for row in texts for text in row))
    for (row, column), shade in np.ndenumerate(shades):
        if size >= 7 and (shade or shades.size < 50):  # zeros would clutter a large grid
            colour, y = WHITE if abs(shade) > 0.7 else INK, canvas.top + pitch * (row + 0.5)
            text = texts[row][column]
            canvas.text(centres[column], y, text, ha="center", size=int(size), color=colour)

    top, longest = canvas.top + pitch * len(rows) + 4, max(map(width, columns))
    if longest <= step - 2:
        for x, name in zip(centres, fitted_apart(columns, step), strict=True):
            canvas.text(x, top + LINE / 2, name, ha="center")
        canvas.bottom = top + LINE
        return
    size = int(min(FONT_SIZE, step / 1.15))
    upright = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "size": size}
    for x, name in zip(centres, fitted_apart(columns, LONGEST_UPRIGHT, size), strict=True):
        canvas.text(x + 0.35 * size, top - 2, name, **upright)
    canvas.bottom = top + min(longest * size / FONT_SIZE, LONGEST_UPRIGHT) + 2
