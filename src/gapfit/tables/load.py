"""The ways in besides a study's source: a data frame, and new rows for a model."""

from dataclasses import replace
from os import PathLike
from typing import NamedTuple

import pandas as pd

from gapfit.support.arrays import Floats
from gapfit.tables.columns.align import name_by_position
from gapfit.tables.columns.assemble import assemble
from gapfit.tables.columns.encode import encode_raw, new_rows
from gapfit.tables.columns.survey import Survey
from gapfit.tables.read.formats import read_raw
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.read.gap_codes import codes_by_column
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw, numbered
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import fold, name_key
from gapfit.tables.table import Dataset, Finding, Schema


class NewRows(NamedTuple):
    values: Floats
    kept: pd.DataFrame  # the columns to carry through, as they are written
    findings: list[Finding]  # among them, every line that was skipped


def from_frame(
    frame: pd.DataFrame, settings: DataSettings, test: pd.DataFrame | None = None
) -> Dataset:
    """Type a data frame as a file is typed. The frames are left unchanged."""

    def read_test(schema: Schema) -> Raw | None:
        return None if test is None else new_rows(schema, test, "The test frame", settings.decimal)

    survey = Survey(raw_frame(frame, "The data frame", settings.decimal), settings)
    return assemble("data frame", survey, read_test)


def read_rows(
    schema: Schema, path: str | PathLike[str], settings: DataSettings, keep: tuple[str, ...] = ()
) -> NewRows:
    raw = read_raw(
        path, settings, replace(expected_of(schema), verbatim=keep, keeps_bare_rows=True)
    )
    kept = pd.DataFrame(index=pd.RangeIndex(len(raw.rows)))
    for name in keep:
        place = raw.find(name, "to keep")
        text = raw.text(place)
        kept[raw.names[place]] = pd.array(text.words, dtype="str").take(text.codes)
    if not raw.has_header:
        name_by_position(schema, raw)
    raw.check_has_rows()
    values = encode_raw(schema, raw, settings, codes_by_column(raw, settings))
    return NewRows(values, kept, raw.findings)


def expected_of(schema: Schema) -> Expected:
    names = {*schema.source_columns, *(column.name for column in schema.columns)}
    if names <= {"0", *numbered(len(names))}:  # mere positions, which data could match
        names = set()
    levels = [level for column in schema.columns for level in column.levels]
    return Expected(
        frozenset(map(name_key, names)),
        frozenset(map(fold, [*levels, *schema.target_words])),
        schema.decimal_comma,
        frozenset(code for column in schema.columns for code in column.missing),
    )
