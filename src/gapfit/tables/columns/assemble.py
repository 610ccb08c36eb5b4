"""From raw tables to `Dataset`: the one path for files, frames and built-in sets."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from gapfit.support.arrays import Ints
from gapfit.support.errors import InputError
from gapfit.tables.columns.align import find_columns, name_by_position, split_as_in_training
from gapfit.tables.columns.cells import to_levels
from gapfit.tables.columns.encode import encode_raw, side_by_side
from gapfit.tables.columns.roles import cases_of, check_not_counts, kept_columns, take_weights
from gapfit.tables.columns.shift import Shift
from gapfit.tables.columns.survey import Survey
from gapfit.tables.columns.target import Target, name_classes, take_labels
from gapfit.tables.limits import MOST_CLASSES
from gapfit.tables.read.gap_codes import codes_by_column, entries
from gapfit.tables.read.raw import Raw, matches
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import level_key, name_key, quoted, quoted_list
from gapfit.tables.table import Dataset, Schema, Table
from gapfit.tables.tagged import holds


def assemble(name: str, survey: Survey, read_test: Callable[[Schema], Raw | None]) -> Dataset:
    """`read_test` gets the schema, so that the test table is read with what is known by then."""
    raw, target = survey.raw, survey.target
    if target is None or survey.target_place is None:
        raise InputError(
            f"Say which column of {raw.source} to predict, with --target or data.target. "
            f"It has {quoted_list(raw.names)}."
        )
    typed, settings = survey.predictors(), survey.settings
    class_of = target.class_of | {
        code: target.class_of[level_key(name)]
        for code, name in survey.class_names.items()
        if level_key(name) in target.class_of
    }
    class_of = class_of if len(class_of) <= MOST_CLASSES else {}
    schema = Schema(
        tuple(own.column for own in typed),
        raw.names[survey.target_place],
        target.classes,
        target.positive,
        target.class_type,
        source_columns=tuple(name for name in raw.names if name not in raw.index),
        target_words=tuple(class_of),
        word_classes=tuple(class_of.values()),
        weight=None if survey.weight_place is None else raw.names[survey.weight_place],
        count=None if survey.count_place is None else raw.names[survey.count_place],
        decimal_comma=raw.decimal == ",",
    )
    values = side_by_side([own.values for own in typed])
    if survey.weight_place is not None and survey.weights is not None:
        check_not_counts(raw, survey.weight_place, survey.weights, values, survey.labels)
    kept = kept_columns(raw, settings.keep)
    train = Table(
        values, survey.labels, survey.groups, raw.rows, survey.weights, survey.times, kept
    )
    findings = survey.findings()
    del typed
    survey.release()  # make room for the test table

    test = None
    if (test_raw := read_test(schema)) is not None:
        test, _ = labelled_table(test_raw, schema, target, settings, survey.class_names)
        test = replace(test, groups=_test_groups(test_raw, survey))
        findings += test_raw.findings
    return Dataset(
        name,
        schema,
        train,
        test,
        tuple(findings),
        _digest(schema, train, test),
        grouped_by=tuple(raw.names[place] for place in survey.grouped_by),
        timed_by=None if survey.time_place is None else raw.names[survey.time_place],
        is_positive_rarer=settings.positive is None and target.positive == 0,
        as_written=raw.as_written,
    )


def labelled_table(
    raw: Raw, schema: Schema, target: Target, settings: DataSettings, class_names: Mapping[str, str]
) -> tuple[Table, list[Shift]]:
    """Rows to score a model on, each in a group of its own."""
    raw.check_has_rows()
    if not raw.has_header:
        name_by_position(schema, raw, needs_target=True)
    split_as_in_training(schema, raw)
    [place] = find_columns(schema, raw, [schema.target])
    for count_place in matches(schema.count, raw.names)[:1] if schema.count else []:
        raw.keep_rows(cases_of(raw, count_place))
    name_classes(raw, place, class_names)
    labels = take_labels(raw, place, target, replace(settings, target=schema.target))
    weights = raw.weights
    if schema.weight and (places := matches(schema.weight, raw.names)):
        labels, weights = take_weights(raw, places[0], labels)
    elif schema.weight:
        raw.note(
            f"Without a column {quoted(schema.weight)}, every row has the same weight.",
            "The training rows were weighted, so the scores may not be comparable.",
            "Add the column, if these rows have weights.",
        )
    # As a list, data.missing may name columns that this table lacks.
    listed_codes = replace(settings, missing=tuple(entries(settings)))
    values, shifts, _ = encode_raw(schema, raw, settings, codes_by_column(raw, listed_codes))
    kept = kept_columns(raw, settings.keep)
    return Table(values, labels, np.arange(len(labels)), raw.rows, weights, kept=kept), shifts


def _test_groups(raw: Raw, survey: Survey) -> Ints:
    """A row joins the group of the first row, of either table, with which it shares a value."""
    groups = len(survey.groups) + np.arange(len(raw.rows))
    for place in survey.grouped_by:
        for test_place in matches(survey.raw.names[place], raw.names)[:1]:
            known: dict[str, int] = {}
            for table, own, numbers in (
                (survey.raw, place, survey.groups),
                (raw, test_place, groups),
            ):
                levels = to_levels(table, own, survey.types.gap_codes[place])
                rows = np.flatnonzero(levels.codes >= 0)
                _, first, level = np.unique(levels.codes[rows], True, True)
                firsts = zip(levels.keys, numbers[rows[first]].tolist(), strict=True)
                shared = np.array([known.setdefault(*pair) for pair in firsts], np.int64)[level]
            groups[rows] = np.minimum(groups[rows], shared)
    return groups


def _digest(schema: Schema, *tables: Table | None) -> str:
    meaning = [
        [[name_key(column.name), *map(level_key, column.levels)] for column in schema.columns],
        [name_key(schema.target), *map(level_key, schema.classes), schema.positive],
        [table and len(table.labels) for table in tables],
    ]
    digest = hashlib.sha256(json.dumps(meaning).encode())
    for table in filter(None, tables):
        step = 2**16 // table.values.shape[1] + 1
        for start in range(0, len(table.values), step):
            # Processors differ in byte order and in the bits of NaN, and -0.0 equals 0.0.
            block = np.fmin(table.values[start : start + step] + 0.0, np.inf)
            digest.update(block.astype("<f8", copy=False).tobytes())
        for cells, about in zip(table.values.T, schema.columns, strict=True):
            for code in about.gap_codes:
                digest.update(np.packbits(holds(cells, code)).tobytes())
        digest.update(np.array([table.labels, table.groups], "<i8").tobytes())
        for column in (table.weights, table.times):
            digest.update(b"" if column is None else column.astype("<f8").tobytes())
        digest.update(json.dumps(table.kept).encode() if table.kept else b"")
    return digest.hexdigest()
