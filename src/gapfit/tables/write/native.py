"""A typed file written again in its own format, so that all but its gaps stays as it was."""

import shutil
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from gapfit.tables.read.raw import Raw
from gapfit.tables.write.changes import Change, NewCells


def write_parquet(file: IO[bytes], source: Raw, frame: pd.DataFrame, changes: list[Change]) -> None:
    """`frame` is the filled table. Only the changed columns take the place of the file's own."""
    assert source.origin.native
    table = source.origin.native[1]()
    for place in (change.place for change in changes):
        name = str(frame.columns[place])
        index = table.schema.get_field_index(name)
        field, cells = table.field(index), pa.array(frame.iloc[:, place], from_pandas=True)
        try:
            cells = cells.cast(field.type)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # a fill that the type cannot hold
            field = field.with_type(cells.type)
        table = table.set_column(index, field, cells)
    parquet.write_table(table, file)


def write_statistical(file: IO[bytes], source: Raw, changes: list[Change]) -> None:
    """With the labels, formats and declared codes of the source. A level is written as its code."""
    import pyreadstat

    assert source.origin.native
    ending, read = source.origin.native
    frame, about = read()
    for change in changes:
        place, new = change.place, change.new
        cells, rows = frame.iloc[:, place].copy(), source.rows[new.rows] - 1
        cells.iloc[rows] = _stored(new, about, frame.columns[place])
        frame.isetitem(place, cells)
    options: dict[str, Any] = {
        "file_label": about.file_label or "",
        "column_labels": about.column_names_to_labels,
        "variable_value_labels": about.variable_value_labels,
        "variable_format": about.original_variable_types,
    }
    if ending == ".sav":
        options |= {
            "missing_ranges": {
                name: [_range(own) for own in ranges]
                for name, ranges in about.missing_ranges.items()
            },
            "variable_measure": about.variable_measure,
            "variable_display_width": about.variable_display_width,
            "note": about.notes or None,
        }
    else:
        options["missing_user_values"] = about.missing_user_values
        for name, storage in about.readstat_variable_types.items():
            if storage.startswith("int") and name not in about.missing_user_values:
                frame[name] = (
                    frame[name].astype("Int32")
                    if (frame[name].dropna() % 1 == 0).all()
                    else frame[name]
                )
    with tempfile.TemporaryDirectory() as folder:  # pyreadstat writes only to a path
        getattr(pyreadstat, f"write_{ending[1:]}")(frame, path := Path(folder, "table"), **options)
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


def _stored(new: NewCells, about: Any, name: str) -> Any:
    column = new.column
    if not column.levels:
        is_duration = "TIME" in (about.original_variable_types.get(name) or "")
        return (new.values * 86_400).round(3) if is_duration else new.values
    words = np.array([*(column.codes or column.levels), ""], object)[new.values.astype(int)]
    return words if about.readstat_variable_types[name] == "string" else pd.to_numeric(words)


def _range(declared: dict[str, Any]) -> Any:
    return declared["lo"] if declared["lo"] == declared["hi"] else declared
