"""The ways in besides a study's source: a data frame, and new rows for a model."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from gapfit.support.arrays import Floats
from gapfit.support.words import listed
from gapfit.tables.columns.align import name_by_position, split_as_in_training
from gapfit.tables.columns.assemble import assemble, labelled_table
from gapfit.tables.columns.encode import Encoded, encode_raw, new_rows, refuse_outside
from gapfit.tables.columns.shift import Shift
from gapfit.tables.columns.survey import Survey
from gapfit.tables.columns.target import target_of
from gapfit.tables.read.formats import read_raw
from gapfit.tables.read.frames import raw_frame, with_index
from gapfit.tables.read.gap_codes import codes_by_column
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw, Text, matches, numbered
from gapfit.tables.read.rows import check_whole_records
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import fold, name_key, override
from gapfit.tables.table import Dataset, Finding, Schema, Table


class NewRows(NamedTuple):
    values: Floats
    kept: pd.DataFrame  # the columns to carry through, as they are written
    findings: list[Finding]  # among them, every line that was skipped
    notes: "pd.Categorical[str]"  # for each row


class Labelled(NamedTuple):
    table: Table
    shifts: list[Shift]  # one for each of the schema's columns
    findings: list[Finding]


def from_frame(
    frame: pd.DataFrame, settings: DataSettings, test: pd.DataFrame | None = None
) -> Dataset:
    """Type a data frame as a file is typed. The frames are left unchanged."""

    def read_test(schema: Schema) -> Raw | None:
        if test is None:
            return None
        return with_index(new_rows(schema, test, "The test frame", settings.decimal), test)

    raw = with_index(raw_frame(frame, "The data frame", settings.decimal), frame)
    check_whole_records(raw, settings)
    return assemble("data frame", Survey(raw, settings), read_test)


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
    encoded = values_to_score(schema, raw, settings)
    return NewRows(encoded.values, kept, raw.findings, encoded.notes())


def values_to_score(schema: Schema, raw: Raw, settings: DataSettings) -> Encoded:
    """New rows as a model reads them. A batch mostly outside the training range is refused."""
    if not raw.has_header:
        name_by_position(schema, raw)
    raw.check_has_rows()
    split_as_in_training(schema, raw)
    encoded = encode_raw(schema, raw, settings, codes_by_column(raw, settings))
    as_key = partial(override, "allow_shift")
    refuse_outside(schema, raw.source, encoded.shifts, settings.allow_shift, as_key)
    return encoded


def read_labelled(
    schema: Schema,
    source: str | PathLike[str] | pd.DataFrame,
    settings: DataSettings,
    keep: tuple[str, ...] = (),
) -> Labelled:
    """Rows to judge a saved model on. A predictor that they lack counts as all gaps."""
    if isinstance(source, pd.DataFrame):
        raw = with_index(new_rows(schema, source, "The data frame", settings.decimal), source)
    else:
        exact = (*keep, schema.target, *filter(None, [settings.group]))
        raw = read_raw(source, settings, replace(expected_of(schema), verbatim=exact))
    split_as_in_training(schema, raw)
    absent = [own.name for own in schema.columns if not matches(own.name, raw.names)]
    if raw.has_header and len(absent) < len(schema.columns):
        raw.names += absent
        raw.columns += [Text(np.zeros(len(raw.rows), np.int64), [""]) for _ in absent]
    if settings.weight:
        schema = replace(schema, weight=raw.names[raw.find(settings.weight, "data.weight")])
    if settings.count:
        schema = replace(schema, count=raw.names[raw.find(settings.count, "data.count")])
    settings = replace(settings, keep=keep, target=None, weight=None, count=None, time=None, use=())
    table, shifts = labelled_table(raw, schema, target_of(schema), settings, {})
    findings = list(raw.findings)
    # What the model takes as a predictor is no identifier.
    known = {own.name: bool(own.levels) for own in schema.columns if own.name in raw.names}
    kinds = {
        "numeric": tuple(name for name, has_levels in known.items() if not has_levels),
        "categorical": tuple(name for name, has_levels in known.items() if has_levels),
        "ignore": (
            *settings.ignore,
            *(
                raw.names[p]
                for name in (schema.target, schema.count or schema.target)
                for p in matches(name, raw.names)
            ),
        ),
    }
    survey = Survey(raw, replace(settings, **kinds))  # type: ignore[arg-type]
    survey.labels = table.labels
    survey.examine()
    items = survey.types.decisions.items
    if related := [*items["identified"], *items["grouped"], *items["copies"]]:
        findings.append(
            Finding(
                "rows",
                f"Took rows as related, going by {listed(related)}.",
                "Related rows tell less than as many others, so the intervals are wider.",
                "If a column does not relate them, list it in data.ignore.",
            )
        )
    return Labelled(replace(table, groups=survey.groups), shifts, findings)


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
        coded=tuple(column.name for column in schema.columns if column.levels),
    )
