"""Score a saved model on labelled rows, with no refit."""

from pathlib import Path

import pandas as pd

from gapfit.metrics.alarms import alarms
from gapfit.metrics.performance import performance
from gapfit.metrics.subgroups import subgroups
from gapfit.model.model import Model
from gapfit.support.threads import one_blas_thread
from gapfit.tables.columns.bands import of_column
from gapfit.tables.load import read_labelled
from gapfit.tables.settings import DataSettings
from gapfit.validation.recalibration import recalibrate
from gapfit.validation.records import Validation


@one_blas_thread()
def assess(
    model: Model,
    source: Path | pd.DataFrame,
    reading: DataSettings,
    threshold: float | None,
    by: str | None,
    recalibrates: bool,
) -> Validation:
    name = source.name if isinstance(source, Path) else "the data frame"
    table, shifts, notes = read_labelled(model.schema, source, reading, (by,) if by else ())
    log_p = model.log_proba(table.values)
    found = performance(model.schema, table, log_p, threshold or model.threshold)
    # Rows of one class were picked by their outcome, so their rate says nothing about the model.
    faults = list(alarms(found, model.promise)) if found.counts.max() < found.rows else []
    new = recalibrate(model, table, log_p, found) if recalibrates else None
    groups = subgroups(of_column(model.schema, table, reading), table, log_p, found) if by else []
    return Validation(name, model, found, faults, notes, shifts, by, groups, new)
