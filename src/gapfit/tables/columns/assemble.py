"""From raw tables to `Dataset`: the one path for files, frames and built-in sets."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.columns.align import find_columns, name_by_position
from gapfit.tables.columns.encode import encode_raw, side_by_side
from gapfit.tables.columns.groups import GroupNumbers, originals
from gapfit.tables.columns.survey import Survey
from gapfit.tables.columns.target import Target, name_classes, take_labels
from gapfit.tables.limits import MOST_CLASSES
from gapfit.tables.read.raw import Raw, matches
from gapfit.tables.spelling import level_key, name_key, quoted_list
from gapfit.tables.table import Dataset, Schema, Table


def assemble(name: str, survey: Survey, read_test: Callable[[Schema], Raw | None]) -> Dataset:
    """`read_test` gets the schema, so that the test table is read with what is known by then."""
    raw, target = survey.raw, survey.target
    if target is None or survey.target_place is None:
        raise InputError(
            f"Say which column of {raw.source} to predict, with --target or data.target. "
            f"It has {quoted_list(raw.names)}."
        )
    typed = survey.predictors()
    words = (*target.class_of, *survey.class_names)
    schema = Schema(
        tuple(own.column for own in typed),
        raw.names[survey.target_place],
        target.classes,
        target.positive,
        target.class_type,
        source_columns=tuple(raw.names),
        target_words=words if len(words) <= MOST_CLASSES else (),
        decimal_comma=raw.decimal == ",",
    )
    place = survey.group_place
    numbering = GroupNumbers(() if place is None else survey.types.gap_codes[place])
    values, groups = side_by_side([own.values for own in typed]), numbering.of(raw, place)
    del typed
    raw.columns.clear()  # make room for the test table
    if place is None:
        groups = originals(values, survey.labels)
    if place is None and (copies := int((groups != np.arange(len(groups))).sum())):
        raw.note(
            f"Kept {counted(copies, 'duplicate row')} in the same fold as the original.",
            "A copy in another fold would give the class away.",
            "If they come from a slip or from oversampling, delete them.",
            kind="rows",
        )
    train = Table(values, survey.labels, groups, raw.rows)
    findings = [*raw.findings, *survey.types.decisions.findings()]

    test = None
    if (test_raw := read_test(schema)) is not None:
        test = _test_table(test_raw, schema, survey, target, numbering)
        findings += test_raw.findings
    digest, group = _digest(schema, train, test), () if place is None else (raw.names[place],)
    return Dataset(name, schema, train, test, tuple(findings), digest, group)


def _test_table(
    raw: Raw, schema: Schema, survey: Survey, target: Target, numbering: GroupNumbers
) -> Table:
    raw.check_has_rows()
    if not raw.has_header:
        name_by_position(schema, raw, needs_target=True)
    [place] = find_columns(schema, raw, [schema.target])
    name_classes(raw, place, survey.class_names)
    labels = take_labels(raw, place, target, replace(survey.settings, target=schema.target))
    values = encode_raw(schema, raw, survey.settings)
    group_place = None
    if survey.group_place is not None:
        group = schema.source_columns[survey.group_place]
        group_place = next(iter(matches(group, raw.names)), None)
    return Table(values, labels, numbering.of(raw, group_place), raw.rows)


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
        digest.update(np.array([table.labels, table.groups], "<i8").tobytes())
    return digest.hexdigest()
