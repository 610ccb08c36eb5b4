"""A figure as wide as a phone, filled from the top down: title, legend, panels.

Places are given in points from the top left corner. No layout engine runs, because that is slow.
"""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from gapfit.report.drawing import scales, svg
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import FONT_SIZE, fitted, fitted_apart, width
from gapfit.report.drawing.palette import FAINT, GREY, INK, RULE, WHITE, Look

WIDTH, MARGIN, LINE = 380, 6, 15
TITLE_LETTERS = 50
RIGHT_EDGE = WIDTH - MARGIN
MAX_HEIGHT = 5000  # the SVG is cropped to the part that is drawn on

STYLE = {
    "svg.fonttype": "none",  # text stays text, so the reader's fonts supply every script
    "text.parse_math": False,
    "text.color": INK,
    "font.size": FONT_SIZE,
    "axes.edgecolor": RULE,
    "axes.facecolor": "none",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # or else every axes measures its labels to place a title
    "grid.color": FAINT,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "lines.solid_capstyle": "butt",
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    **{f"{axis}tick.labelcolor": GREY for axis in "xy"},
    **{f"{axis}tick.labelsize": FONT_SIZE - 1 for axis in "xy"},
    "xtick.bottom": False,
    "ytick.left": False,
    **{f"{axis}tick.major.pad": 1 for axis in "xy"},
}

# For text inside a panel: it blanks out the lines behind it.
INSET: dict[str, Any] = {"color": GREY, "bbox": {"facecolor": WHITE, "linewidth": 0, "pad": 1}}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw inside this. It sets the user's own Matplotlib settings aside, and puts them back."""
    defaults: Any = matplotlib.rcParamsDefault
    style: Any = {key: defaults[key] for key in defaults if key != "backend"} | STYLE
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


class Canvas:
    def __init__(self, title: str, subtitle: str = "") -> None:
        self.figure = Figure(figsize=(WIDTH / 72, MAX_HEIGHT / 72), dpi=72, frameon=False)
        self.points = Affine2D().scale(1, -1).translate(0, MAX_HEIGHT)
        # A long title, such as a pair's, takes two lines.
        lines = [title] if width(title, 13) < RIGHT_EDGE else textwrap.wrap(title, TITLE_LETTERS)
        lines = [
            fitted(own, WIDTH - 2 * MARGIN, 13) for own in (lines[0], " ".join(lines[1:])) if own
        ]
        self.title, self.bottom = " ".join(lines), 8.0  # the bottom of what is drawn so far
        for line in lines:
            self.text(MARGIN, self.bottom + 4, line, size=13, weight="bold")
            self.bottom += 16
        if subtitle:
            self.line(subtitle)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        """Text whose middle is at height `y`."""
        baseline = y + 0.35 * style.get("size", FONT_SIZE)
        self.figure.text(x, baseline, text, transform=self.points, **style)

    def line(self, text: str, x: float = MARGIN, **style: Any) -> None:
        """A line of grey text below what is drawn so far."""
        room = 2 * min(x, WIDTH - x) if style.get("ha") == "center" else RIGHT_EDGE - x
        self.text(x, self.bottom + LINE / 2, fitted(text, room), color=GREY, **style)
        self.bottom += LINE

    def legend(self, entries: Iterable[tuple[str, Look]]) -> None:
        x: float = MARGIN
        self.bottom += 2
        looks = dict(entries)
        labels = fitted_apart(list(looks), RIGHT_EDGE - 40)
        for label, look in zip(labels, looks.values(), strict=True):
            key = 8 if look.get("linestyle") == "none" else 20
            if x + key + 4 + width(label) > RIGHT_EDGE:
                x, self.bottom = MARGIN, self.bottom + LINE
            y = self.bottom + LINE / 2
            sample = Line2D([x, x + key / 2, x + key], [y] * 3, markevery=[1], **look)
            sample.set_transform(self.points)
            self.figure.add_artist(sample)
            self.text(x + key + 4, y, label)
            x += key + 14 + width(label)
        self.bottom += LINE + 2

    def panel(self, height: float, y_label: str = "", left: float = 44, right: float = 16) -> Axes:
        """Axes below what is drawn so far, with room for the labels of their ticks."""
        if y_label:
            self.bottom += 4
            self.line(y_label)
        self.top = self.bottom + 6  # of the latest panel
        self.bottom = self.top + height + 18
        self.middle = (left + WIDTH - right) / 2
        axes = self.figure.add_axes(
            (
                left / WIDTH,
                1 - (self.top + height) / MAX_HEIGHT,
                1 - (left + right) / WIDTH,
                height / MAX_HEIGHT,
            )
        )
        for axis in axes.xaxis, axes.yaxis:
            axis.set_label_coords(0, 0)  # or else it measures its ticks to place an empty label
            scales.linear(axis)
        return axes

    def rows(
        self,
        labels: Sequence[str],
        notes: Sequence[str] = (),
        pitch: float = 16,
        headings: Sequence[int] = (),
        widest: float = 165,
    ) -> Axes:
        """A panel with row `n` at y = n, its label to the left and its note to the right.

        The rows `headings` hold nothing but their label.
        """
        own = [label for row, label in enumerate(labels) if row not in headings]
        room = min(max(map(width, own)), widest)
        right = max(16, 2 * MARGIN + max(map(width, notes), default=0))
        axes = self.panel(pitch * len(labels), left=room + 2 * MARGIN + 2, right=right)
        axes.set(ylim=(len(labels) - 0.5, -0.5), yticks=[])
        axes.locator_params("x", nbins=int(WIDTH - room - right) // 55)
        shortened = iter(fitted_apart(own, room))
        for row, label in enumerate(labels):
            y = self.top + pitch * (row + 0.5)
            if row in headings:
                self.text(MARGIN, y, fitted(label, WIDTH - right - MARGIN), **INSET)
            else:
                self.text(MARGIN + room, y, next(shortened), ha="right")
            if notes and notes[row]:
                self.text(RIGHT_EDGE, y, notes[row], ha="right", color=GREY)
        return axes

    def x_label(self, text: str) -> None:
        """Under the latest panel, as near its middle as the text's length allows."""
        self.line(text, max(WIDTH / 2, min(self.middle, RIGHT_EDGE - width(text) / 2)), ha="center")

    def chart(self, name: str, caption: str, table: pd.DataFrame) -> Chart:
        source = io.StringIO()
        nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        self.figure.savefig(source, format="svg", metadata=nothing)
        drawing = svg.tidied(source.getvalue(), name, self.title, WIDTH, self.bottom + MARGIN)
        return Chart(name, drawing, caption, table)
