"""Score a saved model on new rows, with no refit."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.metrics.comparison import ExistingScore, compared
from gapfit.metrics.judgement import judge
from gapfit.metrics.performance import performance
from gapfit.metrics.uncertainty import relative
from gapfit.model.model import Model, load_model
from gapfit.model.predictions import decide
from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.support.threads import one_blas_thread
from gapfit.support.words import quoted, quoted_list
from gapfit.tables.cells.spelling import level_key
from gapfit.tables.columns.bands import FEWEST_ROWS, Bands, of_columns, of_predictors
from gapfit.tables.load import read_labelled
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Finding, Schema, Table
from gapfit.validation.recalibration import recalibrate
from gapfit.validation.records import Check, Screening, Validation

Source = Path | pd.DataFrame


@dataclass(frozen=True)
class Questions:
    by: tuple[str, ...] = ()
    recalibrate: bool = False
    against: Model | str | None = None  # another model, or a column of scores
    threshold: float | None = None


def rival_of(given: str | PathLike[str]) -> Model | str:
    """The model in that folder or, if there is no such folder, the name of a column."""
    is_folder = isinstance(given, PathLike) or Path(given).expanduser().is_dir()
    return load_model(given) if is_folder else str(given)


@one_blas_thread()
def assess(
    model: Model, source: Source, reading: DataSettings, asked: Questions
) -> Validation | Screening:
    schema, threshold = model.schema, asked.threshold or model.threshold
    scores = (asked.against,) if isinstance(asked.against, str) else ()
    table, shifts, notes, has_labels = read_labelled(schema, source, reading, (*asked.by, *scores))
    name = source.name if isinstance(source, Path) else "the data frame"
    log_p, columns = model.log_proba(table.values), of_columns(asked.by, schema, table, reading)
    if not has_labels:
        if asked.recalibrate or asked.against is not None:
            raise InputError(
                f"{name} has no values of {quoted(schema.target)}, which it takes to recalibrate "
                "or to compare. Add that column, or leave the option out."
            )
        check = Check(name, model, len(log_p), shifts, notes)
        return _screening(check, table, log_p, columns, threshold)

    found, predictors = (
        performance(schema, table, log_p, threshold),
        of_predictors(schema, table.values),
    )
    # A correction makes the overall rate right by design, so its faults show only in subgroups.
    judged = judge(
        found, table, log_p, model.promise, columns, predictors if model.recalibrated_from else None
    )
    new = (
        recalibrate(model, table, log_p, found, columns, predictors) if asked.recalibrate else None
    )
    comparison = None
    if isinstance(asked.against, Model):
        theirs, more = _of_other_model(asked.against, schema, source, reading)
        comparison, notes = (
            compared(schema, table, log_p[None], theirs[None], threshold, ""),
            notes + more,
        )
    elif asked.against is not None:
        score, rows = ExistingScore(schema, table, asked.against), np.ones(len(log_p), bool)
        stacks = log_p[None], score.log_proba(rows, rows)[None]
        comparison = compared(schema, table, *stacks, threshold, asked.against, not score.are_risks)
    return Validation(name, model, len(log_p), shifts, notes, judged, new, comparison)


def _of_other_model(
    other: Model, schema: Schema, source: Source, reading: DataSettings
) -> tuple[Floats, list[Finding]]:
    """Its log probabilities of our classes, for the same rows, and what has shifted for it."""
    ours, theirs = (list(map(level_key, own.classes)) for own in (schema, other.schema))
    if sorted(ours) != sorted(theirs):
        raise InputError(
            f"The other model predicts {quoted_list(other.schema.classes)}, and this one "
            f"{quoted_list(schema.classes)}. Compare two models of the same classes."
        )
    predictors = {"columns": other.schema.columns, "source_columns": other.schema.source_columns}
    table, shifts, notes, _ = read_labelled(replace(schema, **predictors), source, reading)  # type: ignore[arg-type]
    if broken := [own.column for own in shifts if own.is_broken]:
        raise InputError(
            f"The other model cannot be judged fairly: {quoted_list(broken)} is missing, or in "
            "another unit than it knows. Put that right in the table."
        )
    shifted = [own for own in notes if own.kind == "shift"]
    log_p = other.log_proba(table.values)[:, [theirs.index(key) for key in ours]]
    return log_p, [replace(own, seen=f"For the other model, {own.seen}") for own in shifted]


def _screening(
    check: Check, table: Table, log_p: Floats, columns: dict[str, Bands], threshold: float
) -> Screening:
    schema, p, weights = check.model.schema, np.exp(log_p), relative(table.weights, len(log_p))
    focus = schema.positive if len(schema.classes) == 2 else int((weights @ p).argmax())
    answers, rows = decide(log_p, schema.positive, threshold) == focus, []
    for by, bands in ({"": Bands(["(all)"], np.zeros(len(p), np.int64))} | columns).items():
        for place, name in enumerate(bands.names):
            is_in = bands.of_row == place
            rates = [
                np.average(own[is_in], weights=weights[is_in]) for own in (p[:, focus], answers)
            ]
            is_shown = not by or is_in.sum() >= FEWEST_ROWS
            rows.append((name, by, is_in.sum(), *(rates if is_shown else [np.nan] * 2)))
    names = ["subgroup", "by", "rows", "expected_rate", "positive_rate"]
    subgroups = pd.DataFrame(rows, columns=names).round(6)
    return Screening(
        **vars(check), threshold=threshold, probabilities=p, subgroups=subgroups, focus=focus
    )
