"""Rows of text in aligned columns, for a terminal."""

import unicodedata
from collections.abc import Sequence

from gapfit.support.words import shortened, tidy


def in_columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[*(shortened(tidy(cell), 50) for cell in row[:-1]), tidy(row[-1])] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
