"""CSV that is safe to open in a spreadsheet."""

import csv
import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

# A lone sign or a signed number is no formula, and "+", "-" and "-1" are common class labels.
_FORMULA, _NUMBER = r"^(\s*[=+\-@]|[\t\r])", r"^[+-](\d+\.?\d*([eE][+-]?\d+)?)?$"


def to_csv(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV, without its index. A would-be formula gets an apostrophe in front."""
    header = io.StringIO()
    names = _inert(pa.array([str(name) for name in frame.columns], pa.large_string()))
    csv.writer(header, lineterminator="\n").writerow(names.to_pylist())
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
    texts = _inert(pa.array(distinct.astype(str), pa.large_string()))
    return texts.take(pa.array(codes, mask=codes < 0))


def _inert(texts: pa.Array) -> pa.Array:
    is_formula = pc.and_not(
        *(pc.match_substring_regex(texts, rule) for rule in (_FORMULA, _NUMBER))
    )
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
