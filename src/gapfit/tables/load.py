"""The ways in besides a study's source: a data frame, and new rows for a model."""

from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd

from gapfit.support.keys import override
from gapfit.tables.assemble import assemble
from gapfit.tables.cells.spelling import fold, matches, name_key, numbered
from gapfit.tables.cells.text import Text
from gapfit.tables.columns.survey import surveyed
from gapfit.tables.columns.target import target_of
from gapfit.tables.new_rows.align import aligned, has_target, with_training_pairs
from gapfit.tables.new_rows.encode import Encoded, encode_raw, new_rows, refuse_outside
from gapfit.tables.new_rows.labelled import Labelled, encode_labelled, groups_within, labelled_rows
from gapfit.tables.read.formats import read_raw
from gapfit.tables.read.frames import raw_frame, with_index
from gapfit.tables.read.gap_codes import codes_by_column
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Field, Raw
from gapfit.tables.read.rows import with_records_checked
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Dataset, Schema


def from_frame(
    frame: pd.DataFrame,
    settings: DataSettings,
    test: pd.DataFrame | None = None,
    carried: tuple[str, ...] = (),
) -> Dataset:
    """Type a data frame as a file is typed. The frames are left unchanged."""

    raw = with_index(raw_frame(frame, "The data frame", settings.decimal), frame)
    training = assemble(
        surveyed(with_records_checked(raw, settings), settings), carried, "data frame"
    )
    if test is None:
        return training.with_test(None)
    raw = new_rows(training.data.schema, test, "The test frame", settings.decimal)
    return training.with_test(with_index(raw, test))


def read_rows(
    schema: Schema, path: str | PathLike[str], settings: DataSettings, keep: tuple[str, ...] = ()
) -> Encoded:
    raw = read_raw(
        path, settings, replace(expected_of(schema), verbatim=keep, keeps_bare_rows=True)
    )
    kept = pd.DataFrame(index=pd.RangeIndex(len(raw.rows)))
    for name in keep:
        place = raw.find(name, "to keep")
        text = raw.text(place)
        kept[raw.names[place]] = pd.array(text.words, dtype="str").take(text.codes)
    return values_to_score(schema, aligned(schema, raw), settings)._replace(kept=kept)


def values_to_score(schema: Schema, raw: Raw, settings: DataSettings) -> Encoded:
    """Of `aligned` rows. A batch that lies mostly outside the training range is refused."""
    raw.check_has_rows()
    encoded = encode_raw(schema, raw, settings, codes_by_column(raw, settings.missing))
    as_key = partial(override, "data.allow_shift")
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
    if raw.has_header:
        raw, empty = with_training_pairs(schema, raw), Text(np.zeros(len(raw.rows), np.int64), [""])
        absent = [Field(c.name, empty) for c in schema.columns if not matches(c.name, raw.names)]
        if len(absent) < len(schema.columns):
            raw = replace(raw, fields=(*raw.fields, *absent))
    if settings.weight:
        schema = replace(schema, weight=raw.names[raw.find(settings.weight, "data.weight")])
    if settings.count:
        schema = replace(schema, count=raw.names[raw.find(settings.count, "data.count")])
    settings = replace(settings, keep=keep, target=None, weight=None, count=None, time=None, use=())
    target = target_of(schema) if has_target(schema, raw) else None
    raw = labelled_rows(raw, schema, target, settings)
    for name in (own for own in keep if own not in raw.pairs):
        raw.find(name, "--by or --against")
    groups, notes = groups_within(raw, schema, settings) if target else (raw.rows, [])
    found = encode_labelled(raw, schema, settings, groups)
    return found._replace(findings=found.findings + notes)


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
