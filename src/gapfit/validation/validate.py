"""Score a saved model on labelled rows, with no refit."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gapfit.model.model import Model, as_frame, load_model
from gapfit.study.scoring.alarms import RECALIBRATE, alarms
from gapfit.study.scoring.performance import performance
from gapfit.study.scoring.threshold import asked_threshold
from gapfit.study.settings import KEYS, Settings
from gapfit.support.threads import one_blas_thread
from gapfit.tables.load import read_labelled
from gapfit.validation import bands, recalibration, subgroups, verdict
from gapfit.validation.records import Validation

RECALIBRATED = "Use the recalibrated model, and check that its threshold still suits you."


def validate(
    model: Model | str | PathLike[str],
    frame: pd.DataFrame | ArrayLike,
    by: str | int | None = None,
    recalibrate: bool = False,
    **settings: Any,
) -> Validation:
    """Check whether a model, or the one in a folder, holds on labelled rows. Writes no file.

    Returns a validation with `.verdict`, `.scores`, `.subgroups`, `.findings` and `.recalibrated`.
    `settings` are the data keys and the threshold, by their last name: `group="patient"`.
    """
    paths = {path.rpartition(".")[2]: path for path in KEYS}
    changes = {paths.get(name, name): value for name, value in settings.items()}
    chosen = Settings().updated(changes)
    model = model if isinstance(model, Model) else load_model(model)
    column = None if by is None else str(by)
    return assess(model, as_frame(frame), chosen, list(changes), column, recalibrate)


@one_blas_thread()
def assess(
    model: Model,
    source: Path | pd.DataFrame,
    settings: Settings,
    given: list[str],
    by: str | None,
    recalibrate: bool,
) -> Validation:
    """`given` are the keys of `settings` that the user set."""
    reading, threshold = settings.data, asked_threshold(settings, given) or model.threshold
    name = source.name if isinstance(source, Path) else "the data frame"
    table, shifts, notes = read_labelled(model.schema, source, reading, (by,) if by else ())
    log_p = model.log_proba(table.values)
    found = performance(model.schema, table, log_p, threshold)
    # Rows of one class were picked by their outcome, so their rate says nothing about the model.
    is_mixed = found.counts.max() < found.rows
    faults = list(alarms(found, model.promise, name)) if is_mixed else []
    new = recalibration.recalibrate(model, table, log_p, found) if recalibrate else None
    if new:  # that advice has been followed
        faults = [replace(f, remedy=f.remedy.replace(RECALIBRATE, RECALIBRATED)) for f in faults]
    parts = [
        ("Does the model still hold?", verdict.standing(found, faults, model.promise)),
        ("How well it predicts", verdict.quality(found, model)),
    ]
    groups, findings = [], [*faults]
    if by:
        groups = subgroups.subgroups(
            bands.of_column(model.schema, table, reading), table, log_p, found
        )
        differences = list(subgroups.findings(by, groups, found))
        findings += differences
        parts += [("Subgroups", verdict.by_subgroup(by, groups, differences))]
    if changed := verdict.changes(shifts):
        parts += [("What has changed", changed)]
    parts += [("What to do", verdict.next_step(found, faults, shifts, new))]
    holds = verdict.holds(found, faults)
    return Validation(name, model, found, holds, parts, findings + notes, shifts, by, groups, new)
