"""The ways in: a built-in name or a path, a data frame, and new rows for a model."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from gapfit.tables.assemble import Survey, assemble
from gapfit.tables.builtin import BUILTIN
from gapfit.tables.encode import new_rows
from gapfit.tables.frames import raw_frame
from gapfit.tables.raw import Raw
from gapfit.tables.samples import read_builtin
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Data, Schema


def load(settings: DataSettings, downloads: Path | None = None) -> Data:
    """Read and type `settings.source`. `downloads` is the folder that `download` filled."""
    builtin = BUILTIN[settings.source]
    train, test = read_builtin(settings.source, downloads)
    settings = replace(
        settings, target=settings.target or builtin.target, group=settings.group or builtin.group
    )
    data = assemble(settings.source, Survey(train, settings, builtin), lambda _: test)
    return replace(data, credit=builtin.credit)


def from_frame(
    frame: pd.DataFrame, settings: DataSettings, test: pd.DataFrame | None = None
) -> Data:
    """Type a data frame as `load` types a file. The frames are left unchanged."""

    def read_test(schema: Schema) -> Raw | None:
        return None if test is None else new_rows(schema, test, "The test frame", settings.decimal)

    survey = Survey(raw_frame(frame, "The data frame", settings.decimal), settings)
    return assemble("data frame", survey, read_test)
