"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

# After a sign it takes a sum, a call, a link or a cell's address to make a formula. So a signed
# number, a phone number or a grade such as ++ stays exactly as it is.
_FORMULA = re.compile(
    r"\s*(=.|[+\-@](\s*\$?[a-zA-Z]{1,3}\$?\d+$|"
    r""".*?([\w)](?<!\d[eE]) ?[+*^&|=]|[\w'"]!\w|[a-zA-Z]\()))""",
    re.S,
)


def inert(word: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it."""
    return f"'{word}" if _FORMULA.match(word) else word


def to_csv(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV, without its index. A would-be formula gets an apostrophe in front."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(inert(str(name)) for name in frame.columns)
    columns = [_column(cells) for _, cells in frame.items()]
    needs_quotes = any(
        pc.any(pc.match_substring_regex(column, '[",\r\n]')).as_py()
        for column in columns
        if column.type == pa.large_string()
    )
    body = io.BytesIO()
    options = WriteOptions(include_header=False, quoting_style="needed" if needs_quotes else "none")
    write_csv(pa.table(columns, names=[""] * len(columns)), body, options)
    return header.getvalue().encode() + body.getvalue()


def _column(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind in "iuf":
        return pa.array(cells, from_pandas=True)
    codes, distinct = pd.factorize(cells)
    texts = pa.array(list(map(inert, distinct.astype(str).tolist())), pa.large_string())
    return texts.take(pa.array(codes, mask=codes < 0))
