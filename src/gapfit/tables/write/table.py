"""A table that was read, written again with new cells and with all else as it was."""

import pandas as pd

from gapfit.support.written import Output
from gapfit.tables.cells.spelling import NUMERIC_GAPS, is_plain_number
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import sort_words
from gapfit.tables.columns.values import gap_mask, has_fraction
from gapfit.tables.read.raw import Raw
from gapfit.tables.write.changes import Change
from gapfit.tables.write.endings import is_text
from gapfit.tables.write.files import opened, write_frames
from gapfit.tables.write.frames import changed_frame
from gapfit.tables.write.native import write_parquet, write_statistical
from gapfit.tables.write.spreadsheet import inert
from gapfit.tables.write.text import rewritten


def write_changed(output: Output, source: Raw, numeric: set[str], changes: list[Change]) -> None:
    """`numeric` names the columns that were read as numbers."""
    origin, ending = source.origin, output.path.suffix.lower()
    is_native = origin.native and origin.native[0] == ending
    if is_text(output.path) and origin.records and list(map(inert, source.names)) == source.names:
        with opened(output) as file:
            file.writelines(rewritten(source, changes))
    elif is_native and ending != ".parquet":
        with opened(output) as file:
            write_statistical(file, source, changes)
    else:
        frame = _with_other_rows(changed_frame(frame_of(source, numeric), changes), source)
        if is_native and not any(own.is_repeated for own in source.fields):
            with opened(output) as file:
                write_parquet(file, source, frame, changes)
        else:
            write_frames(output, source, [frame], gap="")


def frame_of(source: Raw, numeric: set[str]) -> pd.DataFrame:
    """The table as it came, in the types that it had or, if it was text, as numbers and text."""
    width = len(source.names)
    if source.origin.original:
        frame = source.origin.original().iloc[source.rows - 1, :width].reset_index(drop=True)
        columns = [_typed(cells) if cells.dtype == object else cells for _, cells in frame.items()]
    else:
        columns = [_column(source, p, name in numeric) for p, name in enumerate(source.names)]
    names = [own.written or own.name for own in source.fields]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)


def _with_other_rows(frame: pd.DataFrame, source: Raw) -> pd.DataFrame:
    """A typed file's rows that are no cases, such as blank ones and totals, go back in place."""
    if not source.origin.original or len(whole := source.origin.original()) == len(frame):
        return frame
    others = (
        whole.iloc[:, : frame.shape[1]]
        .set_axis(frame.columns, axis=1)
        .drop(whole.index[source.rows - 1])
    )
    return pd.concat([frame.set_axis(source.rows - 1), others.replace("", None)]).sort_index()


def _column(source: Raw, place: int, is_numeric: bool) -> pd.Series:
    cells = source.columns[place]
    if not isinstance(cells, Text):
        return _typed(pd.Series(cells))
    words = [word.strip().replace(source.decimal or ".", ".") for word in cells.words]
    if is_numeric and all(is_plain_number(w) or w.casefold() in NUMERIC_GAPS for w in words):
        return _typed(pd.Series(sort_words(cells, source.decimal, ()).numbers[cells.codes]))
    return pd.Series(pd.array(cells.words, "str").take(cells.codes)).mask(
        gap_mask(cells, ())[cells.codes]
    )


def _typed(cells: pd.Series) -> pd.Series:
    """An empty cell is a gap, and whole numbers are integers."""
    if cells.dtype == object:
        cells = cells.mask(cells.map(lambda cell: isinstance(cell, str) and not cell))
        cells = cells if pd.api.types.infer_dtype(cells) == "integer" else cells.infer_objects()
    if cells.dtype.kind != "f" or has_fraction(cells.to_numpy()) or (cells.abs() >= 2**53).any():
        return cells
    return cells.astype("Int64")
