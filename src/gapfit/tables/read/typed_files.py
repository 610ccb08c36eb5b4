"""Files whose cells have types: Parquet and JSON Lines."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gapfit.support.errors import InputError
from gapfit.support.words import tidy
from gapfit.tables.cells.numbers import chosen_mark
from gapfit.tables.cells.text import typed_cells
from gapfit.tables.limits import check_size
from gapfit.tables.read.frames import raw_of_file
from gapfit.tables.read.raw import Origin, Raw
from gapfit.tables.read.source import Source
from gapfit.tables.read.text.dialect import TextFile
from gapfit.tables.settings import DataSettings

# Without these, a column of long integers with a null would be rounded to floats.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_parquet(file: Source, settings: DataSettings) -> Raw:
    from pyarrow import parquet

    def read() -> Any:
        with file.open() as stream:
            reader = parquet.ParquetFile(stream, coerce_int96_timestamp_unit="us")  # to year 9999
            check_size(file.name, reader.metadata.num_rows, reader.metadata.num_columns)
            return reader.read()

    return _from_arrow(read, file.name, settings)


def read_parquet_parts(folder: Path, parts: list[Path], settings: DataSettings) -> Raw:
    """Subfolders named like site=north give a column."""
    from pyarrow import dataset

    source, paths = tidy(folder.name), [part.as_posix() for part in parts]
    if (folder / "_delta_log").is_dir():
        raise InputError(
            f"{source} is a Delta Lake table, whose parts still hold its deleted rows. Export it "
            "to Parquet or CSV first."
        )
    # A key stays text, as in site=007, and is then typed as any other column.
    names = dict.fromkeys(
        own.partition("=")[0]
        for part in parts
        for own in part.relative_to(folder).parts[:-1]
        if "=" in own
    )
    keys = dataset.partitioning(pa.schema(dict.fromkeys(names, pa.string())), flavor="hive")
    options = dataset.ParquetReadOptions(coerce_int96_timestamp_unit="us")
    opened = partial(
        dataset.dataset,
        paths,
        format=dataset.ParquetFileFormat(options),
        partitioning=keys,
        partition_base_dir=folder.as_posix(),
    )
    schemas = [part.physical_schema for part in opened().get_fragments()]
    stored = pa.unify_schemas(schemas, promote_options="permissive")
    schema = pa.schema(
        [*stored, *(own for own in keys.schema if own.name not in stored.names)], stored.metadata
    )
    whole = opened(schema=schema)
    check_size(source, whole.count_rows(), len(schema))
    return _from_arrow(whole.to_table, source, settings)


def _from_arrow(read: Callable[[], Any], source: str, settings: DataSettings) -> Raw:
    raw = raw_of_file(_as_frame(read()), source, settings.decimal)
    return raw.with_origin(original=lambda: _as_frame(read()), native=(".parquet", read))


def _as_frame(table: Any) -> pd.DataFrame:
    for place, column in enumerate(table.columns):
        if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            try:
                pc.min_max(column).as_py()
            except (OverflowError, ValueError):  # Python knows only the years 1 to 9999
                table = table.set_column(place, table.column_names[place], column.cast(pa.string()))
    has_long_gaps = any(column.null_count and column.type in _NULLABLE for column in table.columns)
    mapper = _NULLABLE.get if has_long_gaps else None
    frame: pd.DataFrame = table.to_pandas(
        split_blocks=True, self_destruct=True, types_mapper=mapper
    )
    # A named index is a column like any other, and may be the one to carry through.
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def read_json_lines(file: TextFile, settings: DataSettings) -> Raw:
    """Arrow's reader would refuse a word among numbers, and round long integers."""
    source, size = file.source.name, 0
    rows: dict[int, dict[str, Any]] = {}  # by line
    names: dict[str, Any] = {}
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        try:
            rows[number] = {**json.loads(line)}
        except (ValueError, TypeError, RecursionError):
            raise InputError(
                f"{source} line {number} is not one whole JSON object. Save the table as JSON "
                "Lines, with one object on each line, or as CSV."
            ) from None
        names |= rows[number]
        size += len(line)
        if number % 1000 == 0:  # the other lines are probably like these
            check_size(source, int(0.8 * len(rows) * file.source.size / size), len(names))
    check_size(source, len(rows), len(names))
    mark, lines = chosen_mark(settings.decimal), list(rows)
    columns = [
        typed_cells(np.array([_flat(row.get(name)) for row in rows.values()], object), mark)
        for name in names
    ]
    original = partial(pd.DataFrame, list(rows.values()), columns=[*names], dtype=object)
    origin = Origin(source, lambda row: f"line {lines[row - 1]}", original=original)
    return Raw.of(origin, [*names], columns, len(rows), mark)


def _flat(cell: Any) -> Any:
    return "" if cell is None else str(cell) if isinstance(cell, list | dict) else cell
