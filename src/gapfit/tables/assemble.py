"""From a survey to a `Dataset`: the one path for files, frames and built-in sets."""

import hashlib
import json
from dataclasses import dataclass, replace

import numpy as np

from gapfit.support.arrays import Ints
from gapfit.support.errors import InputError
from gapfit.support.words import listed, quoted, quoted_list
from gapfit.tables.cells.spelling import level_key, matches, name_key
from gapfit.tables.columns.roles import check_not_counts, kept_columns
from gapfit.tables.columns.survey import Survey
from gapfit.tables.columns.target import Target
from gapfit.tables.columns.values import Categories, side_by_side, to_levels
from gapfit.tables.limits import MOST_CLASSES
from gapfit.tables.new_rows.labelled import encode_labelled, labelled_rows
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Dataset, Schema, Table
from gapfit.tables.tagged import holds


@dataclass(frozen=True)
class Training:
    """The training table, and what it takes to read a test table. It holds no raw cells."""

    data: Dataset
    target: Target
    settings: DataSettings
    keys: dict[str, tuple[Categories, tuple[str, ...]]]  # what relates rows, with its gap codes

    def with_test(self, raw: Raw | None) -> Dataset:
        data, schema = self.data, self.data.schema
        if raw is None:
            return replace(data, digest=_digest(schema, data.train, None))
        raw = labelled_rows(raw, schema, self.target, self.settings)
        test, _, findings, _ = encode_labelled(raw, schema, self.settings, self._groups_of(raw))
        digest = _digest(schema, data.train, test)
        return replace(data, test=test, findings=(*data.findings, *findings), digest=digest)

    def _groups_of(self, raw: Raw) -> Ints:
        """A row joins the group of the first row, of either table, with which it shares a value."""
        groups = len(self.data.train.groups) + np.arange(len(raw.rows))
        for name, (trained, gap_codes) in self.keys.items():
            for place in matches(name, raw.names)[:1]:
                known: dict[str, int] = {}
                tested = to_levels(raw, place, gap_codes)
                for levels, numbers in (trained, self.data.train.groups), (tested, groups):
                    rows = np.flatnonzero(levels.codes >= 0)
                    _, first, level = np.unique(levels.codes[rows], True, True)
                    firsts = zip(levels.keys, numbers[rows[first]].tolist(), strict=True)
                    shared = np.array([known.setdefault(*pair) for pair in firsts], np.int64)[level]
                groups[rows] = np.minimum(groups[rows], shared)
        return groups


def assemble(survey: Survey, carried: tuple[str, ...] = (), name: str = "") -> Training:
    """The `carried` columns are kept as written, as those of data.keep are, but for no file."""
    raw, target, settings = survey.raw, survey.target, survey.settings
    if target is None or raw.labels is None:
        raise InputError(
            f"Say which column of {raw.source} to predict, with --target or data.target. "
            f"It has {quoted_list(raw.names)}."
        )
    survey.check()
    if not survey.typed:
        aside = listed([f"{quoted(raw.names[p])} ({why})" for p, why in survey.set_aside.items()])
        raise InputError(
            f"{raw.source} has no column to predict from. "
            + (f"Set aside: {aside}. " if aside else "")
            + "Add one, shorten data.ignore, or list one in data.numeric or data.categorical."
        )
    values = side_by_side([own.values for own in survey.typed.values()])
    if "weight" in survey.roles and raw.weights is not None:
        check_not_counts(raw, survey.roles["weight"], raw.weights, values, raw.labels)
    groups, kept = survey.relations.groups, kept_columns(raw, settings.keep)
    more = kept_columns(raw, carried, "evaluate.by or evaluate.against")
    data = Dataset(
        name or raw.source,
        _schema(survey, target),
        Table(values, raw.labels, groups, raw.rows, raw.weights, survey.times, kept | more),
        findings=tuple(survey.findings),
        grouped_by=tuple(raw.names[place] for place in survey.grouped_by),
        timed_by=raw.names[survey.roles["time"]] if "time" in survey.roles else None,
        is_first_class_guessed=settings.positive is None and target.positive == 0,
        copied=tuple(kept),
        as_written={own.name: own.written for own in raw.fields if own.written},
    )
    codes = survey.types.declared_codes
    keys = {raw.names[p]: (to_levels(raw, p, codes[p]), codes[p]) for p in survey.grouped_by}
    return Training(data, target, settings, keys)


def _schema(survey: Survey, target: Target) -> Schema:
    raw, known = survey.raw, target.class_of
    roles = {role: raw.names[place] for role, place in survey.roles.items()}
    by_code = {code: level_key(name) for code, name in target.names.items()}
    class_of = known | {code: known[key] for code, key in by_code.items() if key in known}
    class_of = class_of if len(class_of) <= MOST_CLASSES else {}
    return Schema(
        tuple(own.column for own in survey.typed.values()),
        roles["target"],
        target.classes,
        target.positive,
        target.class_type,
        source_columns=tuple(own.name for own in raw.fields if not own.is_index),
        target_words=tuple(class_of),
        word_classes=tuple(class_of.values()),
        weight=roles.get("weight"),
        count=roles.get("count"),
        decimal_comma=raw.decimal == ",",
    )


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
