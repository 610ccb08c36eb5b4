"""Files whose cells have types: Parquet, SPSS, Stata, SAS and JSON Lines."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gapfit.support.errors import InputError
from gapfit.tables.limits import check_size
from gapfit.tables.read.dialect import TextFile
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.read.numbers import chosen_mark
from gapfit.tables.read.raw import Raw, Text, spell, typed_cells
from gapfit.tables.read.source import Source
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import tidy

# Without these, a column of long integers with a null would be rounded to floats.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_parquet(file: Source, settings: DataSettings) -> Raw:
    from pyarrow import parquet

    def read() -> Any:
        with file.open() as stream:
            reader = parquet.ParquetFile(stream)
            check_size(file.name, reader.metadata.num_rows, reader.metadata.num_columns)
            return reader.read()

    return _from_arrow(read, file.name, settings)


def read_parquet_parts(folder: Path, parts: list[Path], settings: DataSettings) -> Raw:
    """Subfolders named like site=north give a column."""
    from pyarrow import dataset

    source, paths = tidy(folder.name), [part.as_posix() for part in parts]
    whole = dataset.dataset(paths, partitioning="hive", partition_base_dir=folder.as_posix())
    schemas = [whole.schema, *(part.physical_schema for part in whole.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    whole = dataset.dataset(
        paths, schema, partitioning="hive", partition_base_dir=folder.as_posix()
    )
    check_size(source, whole.count_rows(), len(schema))
    return _from_arrow(whole.to_table, source, settings)


def _from_arrow(read: Callable[[], Any], source: str, settings: DataSettings) -> Raw:
    raw = raw_frame(_as_frame(read()), source, settings.decimal)
    raw.locate, raw.original = "row {}".format, lambda: _as_frame(read())
    return raw


def _as_frame(table: Any) -> pd.DataFrame:
    has_long_gaps = any(column.null_count and column.type in _NULLABLE for column in table.columns)
    mapper = _NULLABLE.get if has_long_gaps else None
    frame: pd.DataFrame = table.to_pandas(
        split_blocks=True, self_destruct=True, types_mapper=mapper
    )
    # A named index is a column like any other, and may be the one to carry through.
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def read_statistical(file: Source, kind: str, settings: DataSettings) -> Raw:
    """`kind` ends the name of pyreadstat's reader, which makes gaps of declared missing codes."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    encoding = None if settings.encoding == "utf-8" else settings.encoding  # None: the file's own
    with file.open() as stream:
        _, about = read(stream, metadataonly=True, encoding=encoding)
        check_size(file.name, about.number_rows or 0, about.number_columns)
        stream.seek(0)
        frame, about = read(stream, encoding=encoding)
    for name, storage in about.readstat_variable_types.items():
        if storage == "float" and frame[name].dtype == float:  # 0.1, and not 0.10000000149
            frame[name] = pa.array(frame[name].to_numpy("f4")).cast("string").cast("f8").to_numpy()
    raw = raw_frame(frame, file.name, settings.decimal)
    raw.locate = "row {}".format
    for place, name in enumerate(frame.columns):
        if labels := about.variable_value_labels.get(name):
            _apply_labels(raw, place, labels)
    return raw


def _apply_labels(raw: Raw, place: int, labels: Mapping[Any, str]) -> None:
    """Unless few values have one, as when only the ends of a scale do."""
    text = raw.text(place)
    names = {spell(code, None): tidy(label) for code, label in labels.items() if tidy(label)}
    codes = set(text.words) - {""}
    if 2 * len(codes & set(names)) > len(codes):
        values = {names[code]: code for code in sorted(codes & set(names))}
        words = [names.get(code, code) for code in text.words]
        raw.columns[place] = Text(text.codes, words, values=values)
        raw.categorical.add(raw.names[place])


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
    places = np.arange(1, len(rows) + 1)
    raw = Raw(source, [*names], columns, places, lambda n: f"line {lines[n - 1]}", decimal=mark)
    raw.original = lambda: pd.DataFrame(list(rows.values()), columns=[*names], dtype=object)
    return raw


def _flat(cell: Any) -> Any:
    return "" if cell is None else str(cell) if isinstance(cell, list | dict) else cell
