"""The sizes beyond which a table is refused, well above real use."""

from gapfit.support.errors import InputError

MOST_CELLS = 500_000_000
MOST_COLUMNS = 10_000  # in the source, used or not
MOST_ENCODED_COLUMNS = 5_000
MOST_CLASSES = 100
MOST_LEVELS = 100  # of one column, beside its share of the spare ones; the rest are pooled
LARGEST_NUMBER = 1e100  # its square, summed over any table, is still finite


def spare_levels(rows: int) -> int:
    """How many levels beyond MOST_LEVELS a table's columns may have between them."""
    return min(500, 20_000_000 // rows)  # each is a column of floats in every fit


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, but the limit is {MOST_COLUMNS:,}. "
            "Save it with fewer, and with one row for each case."
        )
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{source} has {columns:,} columns and about {rows:,} rows or more, but the limit is "
            f"{MOST_CELLS:,} cells. Save a sample of its rows."
        )


def check_encoded_columns(source: str, count: int) -> None:
    if count > MOST_ENCODED_COLUMNS:
        raise InputError(
            f"{source} needs {count:,} columns once each level has its own, but the limit is "
            f"{MOST_ENCODED_COLUMNS:,}. Leave some out with data.ignore."
        )
