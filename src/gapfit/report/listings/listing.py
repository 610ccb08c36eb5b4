"""A table of text, ready for a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

Formats = dict[str, Callable[[Any], str]]


class Noted(NamedTuple):
    """A cell with a line of small print under it: a meaning, or an interval."""

    text: str
    note: str


@dataclass(frozen=True)
class Listing:
    header: Sequence[str | Noted]
    rows: Sequence[Sequence[str | Noted]]
    words: int  # how many columns, from the left, hold words and not figures
    left_out: int = 0  # rows
    marked: Sequence[int] = ()  # the rows that stand out


class KeyFigure(NamedTuple):
    label: str
    value: str
    interval: str
    meaning: str


def of_frame(
    table: pd.DataFrame,
    formats: Formats,
    words: int,
    most: int,
    headings: Mapping[str, Noted] | None = None,
) -> Listing:
    """The first rows of the columns in `formats`, but for figures that no row has."""
    names = [n for place, n in enumerate(formats) if place < words or table[n].notna().any()]
    columns = ([formats[name](cell) for cell in table[name].head(most)] for name in names)
    rows = list(zip(*columns, strict=True))
    header = [(headings or {}).get(n) or n.rpartition(".")[2].replace("_", " ") for n in names]
    return Listing(header, rows, words, len(table) - len(rows))
