"""Rows of text in aligned columns, for a terminal."""

import unicodedata
from collections.abc import Sequence

from gapfit.support.words import tidy


def in_columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[*(shortened(tidy(cell), 50) for cell in row[:-1]), tidy(row[-1])] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
