"""The sizes beyond which a table is refused, well above real use."""

from gapfit.support.errors import InputError

MOST_CELLS = 500_000_000
MOST_COLUMNS = 10_000  # in the source, used or not
MOST_ENCODED_COLUMNS = 5_000
MOST_CLASSES = 100
MOST_LEVELS = 100  # of one column, beside its share of the spare ones; the rest are pooled
LARGEST_NUMBER = 1e100  # its square, summed over any table, is still finite
LONGEST_LINE = 5_000_000  # characters
FREELY_UNPACKED = 250_000_000  # bytes; beyond them, a packed file may only grow by MOST_GROWTH
MOST_GROWTH = 100
MOST_EMPTY_CELLS = 5_000_000  # in a sheet that is nearly all empty; each takes memory to read


def spare_levels(rows: int) -> int:
    """How many levels beyond MOST_LEVELS a table's columns may have between them."""
    return min(500, 20_000_000 // rows)  # each is a column of floats in every fit


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, but the limit is {MOST_COLUMNS:,}. "
            "Save it with fewer, and with one row for each case."
        )
    check_cells(source, rows * columns)


def check_cells(source: str, cells: float) -> None:
    if cells > MOST_CELLS:
        raise InputError(
            f"{source} has about {cells:,.0f} cells or more, but the limit is {MOST_CELLS:,} "
            "cells. Save a sample of its rows."
        )


def check_unpacked(source: str, unpacked: int, packed: int) -> None:
    if unpacked > max(FREELY_UNPACKED, MOST_GROWTH * packed):
        raise InputError(
            f"{source} unpacks to over {FREELY_UNPACKED / 1e6:g} MB, and the limit for that is "
            f"{MOST_GROWTH} times its packed size. If it is a real table, save it unpacked, as CSV."
        )


def check_encoded_columns(source: str, count: int) -> None:
    if count > MOST_ENCODED_COLUMNS:
        raise InputError(
            f"{source} needs {count:,} columns once each level has its own, but the limit is "
            f"{MOST_ENCODED_COLUMNS:,}. Leave some out with data.ignore."
        )
