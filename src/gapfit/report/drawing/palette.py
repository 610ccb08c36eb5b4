"""Okabe and Ito's colours, which colour-blind readers can tell apart, each with its own marker."""

from collections.abc import Iterable
from typing import Any

BLUE, RED, GREEN, PINK, ORANGE, SKY = COLOURS = (
    *("#0072b2", "#d55e00", "#009e73"),
    *("#cc79a7", "#e69f00", "#56b4e9"),
)
INK, GREY, RULE, FAINT, WHITE = "#1c2430", "#5b6675", "#aab2bd", "#e8ebef", "#ffffff"
MARKERS = "os^DvPX"

Look = dict[str, Any]  # keywords of Matplotlib's Line2D


def nth(index: int) -> Look:
    """Colours and markers repeat at different rates, so the first 42 looks all differ."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def dots(color: str, marker: str = "o", **more: Any) -> Look:
    return {"color": color, "marker": marker, "linestyle": "none", **more}


def by_name(names: Iterable[str]) -> dict[str, Look]:
    """A look for each distinct name, in their order."""
    return {name: nth(index) for index, name in enumerate(dict.fromkeys(names))}
