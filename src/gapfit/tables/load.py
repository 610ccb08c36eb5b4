"""The ways in: a built-in name or a path, a data frame, and new rows for a model."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.tables.align import name_by_position
from gapfit.tables.assemble import Survey, assemble
from gapfit.tables.builtin import BUILTIN
from gapfit.tables.encode import encode_raw, new_rows
from gapfit.tables.frames import raw_frame
from gapfit.tables.gap_codes import codes_by_column
from gapfit.tables.header import Expected
from gapfit.tables.raw import Raw, numbered
from gapfit.tables.read import as_written, existing_file, expected_from, read_raw
from gapfit.tables.samples import read_builtin
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import fold, name_key
from gapfit.tables.table import Data, Schema


def load(settings: DataSettings, downloads: Path | None = None) -> Data:
    """Read and type `settings.source`. `downloads` is the folder that `download` filled."""
    survey, own_test = survey_source(settings, downloads)

    def read_test(schema: Schema) -> Raw | None:
        if settings.test_source is None:
            return own_test
        exact = expected_from(survey.settings).verbatim
        # What stands above one table says nothing of the other.
        keys = replace(settings, skip_rows="auto")
        return read_raw(settings.test_source, keys, replace(_expected(schema), verbatim=exact))

    data = assemble(survey.raw.source, survey, read_test)
    builtin = BUILTIN.get(settings.source)
    return replace(data, credit=builtin.credit) if builtin else data


def from_frame(
    frame: pd.DataFrame, settings: DataSettings, test: pd.DataFrame | None = None
) -> Data:
    """Type a data frame as `load` types a file. The frames are left unchanged."""

    def read_test(schema: Schema) -> Raw | None:
        return None if test is None else new_rows(schema, test, "The test frame", settings.decimal)

    survey = Survey(raw_frame(frame, "The data frame", settings.decimal), settings)
    return assemble("data frame", survey, read_test)


def read_rows(
    schema: Schema, path: str | PathLike[str], settings: DataSettings, keep: tuple[str, ...] = ()
) -> tuple[Floats, dict[str, int], pd.DataFrame]:
    """New rows from a file: what `encode` returns, and the `keep` columns as they are written."""
    raw = read_raw(path, settings, replace(_expected(schema), verbatim=keep, keeps_bare_rows=True))
    kept = pd.DataFrame(index=pd.RangeIndex(len(raw.rows)))
    for name in keep:
        place = raw.find(name, "to keep")
        text = as_written(raw, place)
        kept[raw.names[place]] = pd.array(np.array(text.words, object)[text.codes], dtype="str")
    if not raw.has_header:
        name_by_position(schema, raw)
    if not len(raw.rows):
        raise InputError(f"{raw.source} has no rows of data. Check how it was made.")
    return *encode_raw(schema, raw, settings, codes_by_column(raw, settings)), kept


def survey_source(
    settings: DataSettings, downloads: Path | None = None
) -> tuple[Survey, Raw | None]:
    """The training table, and the test table that a built-in set brings along."""
    if builtin := BUILTIN.get(settings.source):
        train, test = read_builtin(settings.source, downloads)
        target, group = settings.target or builtin.target, settings.group or builtin.group
        return Survey(train, replace(settings, target=target, group=group), builtin), test
    path = existing_file(settings.source, tuple(BUILTIN))
    return Survey(read_raw(path, settings, expected_from(settings)), settings), None


def _expected(schema: Schema) -> Expected:
    names = {*schema.source_columns, *(column.name for column in schema.columns)}
    if names <= {"0", *numbered(len(names))}:  # mere positions, which data could match
        names = set()
    levels = [level for column in schema.columns for level in column.levels]
    return Expected(
        frozenset(map(name_key, names)),
        frozenset(map(fold, [*levels, *schema.target_words])),
        schema.decimal_comma,
    )
