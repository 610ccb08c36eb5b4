"""Rows to score a model on: a study's test table, or the table of a validation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gapfit.support.arrays import Ints
from gapfit.support.words import listed, quoted
from gapfit.tables.cells.spelling import matches
from gapfit.tables.columns.codes_and_pairs import with_codes, with_pairs_split
from gapfit.tables.columns.kinds import TypeInference
from gapfit.tables.columns.related import relate
from gapfit.tables.columns.roles import cases_of, find_roles, kept_columns, weighted
from gapfit.tables.columns.target import Target, labelled, with_class_names
from gapfit.tables.new_rows.align import aligned, find_columns
from gapfit.tables.new_rows.encode import encode_raw
from gapfit.tables.new_rows.shift import ColumnShift
from gapfit.tables.read.gap_codes import codes_by_column, entries
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Finding, Schema, Table


class Labelled(NamedTuple):
    table: Table
    shifts: list[ColumnShift]  # one for each of the schema's columns
    findings: list[Finding]
    has_labels: bool = True  # if not, all of the table's are 0


def labelled_rows(raw: Raw, schema: Schema, target: Target | None, settings: DataSettings) -> Raw:
    """A row for each case that weighs something and, given a `target`, has a class."""
    raw.check_has_rows()
    raw = aligned(schema, raw, needs_target=target is not None)
    for count_place in matches(schema.count, raw.names)[:1] if schema.count else []:
        raw = raw.take(cases_of(raw, count_place))
    if target:
        [place] = find_columns(schema, raw, [schema.target])
        raw = with_class_names(raw, place, target.names)
        raw = labelled(raw, place, target, replace(settings, target=schema.target))
    if not schema.weight:
        return raw
    if places := matches(schema.weight, raw.names):
        return weighted(raw, places[0])
    return raw.noting(
        f"Without a column {quoted(schema.weight)}, every row has the same weight.",
        "The training rows were weighted, so the scores may not be comparable.",
        "Add the column, if these rows have weights.",
    )


def encode_labelled(raw: Raw, schema: Schema, settings: DataSettings, groups: Ints) -> Labelled:
    labels = np.zeros(len(groups), np.int64) if raw.labels is None else raw.labels
    encoded = encode_raw(schema, raw, settings, codes_by_column(raw, entries(settings.missing)))
    kept = kept_columns(raw, settings.keep)
    table = Table(encoded.values, labels, groups, raw.rows, raw.weights, kept=kept)
    return Labelled(table, encoded.shifts, encoded.findings, raw.labels is not None)


def groups_within(raw: Raw, schema: Schema, settings: DataSettings) -> tuple[Ints, list[Finding]]:
    """The rows that belong together. What the model takes as a predictor is no identifier."""
    known = [own for own in schema.columns if own.name in raw.names]
    spent = (p for n in (schema.target, schema.count) if n for p in matches(n, raw.names))
    settings = replace(
        settings,
        numeric=tuple(own.name for own in known if not own.levels),
        categorical=tuple(own.name for own in known if own.levels),
        ignore=(*settings.ignore, *(raw.names[place] for place in spent)),
    )
    raw, settings = with_pairs_split(raw.without_blank_tail(), settings)
    raw = with_codes(raw, settings)
    types, roles = TypeInference(raw, settings), find_roles(raw, settings)
    others = sorted(set(range(len(raw.names))) - {*roles.values(), *types.ignored})
    groups, items = relate(types, types.read(others), roles)[0].groups, types.decisions.items
    if not (
        by := [item for kind in ("identified", "grouped", "copies") for _, item in items[kind]]
    ):
        return groups, []
    finding = Finding(
        "rows",
        f"Took rows as related, going by {listed(by)}.",
        "Related rows tell less than as many others, so the intervals are wider.",
        "If a column does not relate them, list it in data.ignore.",
    )
    return groups, [finding]
