"""Rows that are no cases: a repeated header, totals, and the parts of a REDCap record."""

import re

import numpy as np

from gapfit.support.arrays import Mask
from gapfit.support.errors import InputError
from gapfit.support.keys import override
from gapfit.support.words import counted, quoted, quoted_list
from gapfit.tables.cells.spelling import GAPS, fold, is_plain_number, matches, name_key, tidy_all
from gapfit.tables.cells.text import Text
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|合计|总计|合計|итого):?")
# By name_key, as REDCap's raw export and its export with labels call them.
_REDCAP = re.compile(r"(redcap)?(repeat(instrument|instance)|eventname)")


def cases_only(raw: Raw, expected: Expected) -> Raw:
    raw = _without_repeated_header(raw)
    if expected.skips_spacers and _has_spacers(raw):
        raw = raw.take(~raw.empty_rows())
    last = len(raw.rows) - 1
    if expected.keeps_bare_rows and (is_empty := raw.empty_rows()).any():
        last -= int(is_empty[::-1].argmin())
        raw = raw.noting(
            f"Kept {counted(int(is_empty.sum()), 'row')} of nothing but gaps, from "
            f"{raw.line(is_empty.argmax())} on.",
            "Each row of the input has its row in the output.",
            "Delete such rows if they are no cases.",
            kind="rows",
        )
    return _without_totals(raw, last, expected)


def _has_spacers(raw: Raw) -> bool:
    if len(raw.names) < 4 or not (is_empty := raw.empty_rows()).any():
        return False
    return any(_has_value(raw, place)[~is_empty].all() for place in range(len(raw.names)))


def _without_repeated_header(raw: Raw) -> Raw:
    """Files that were joined end to end each bring their own."""
    named = [(f.name, f.cells) for f in raw.fields if not (f.is_unnamed or is_plain_number(f.name))]
    holds_name = []
    for name, cells in named:
        if not isinstance(cells, Text) or name not in (words := tidy_all(cells.words)):
            return raw
        holds_name.append(np.array([word == name for word in words])[cells.codes])
    is_header = np.all(holds_name, axis=0)
    # A ticked checkbox may hold its column's name, but then it does so in other rows too.
    if len(named) > 1 and is_header.any() and any((own == is_header).all() for own in holds_name):
        raw = raw.noting(
            f"Skipped the header where it stands again, from {raw.line(is_header.argmax())} on.",
            "It holds names, not values.",
            "Delete it there to be rid of this note.",
            kind="rows",
        )
        raw = raw.take(~is_header)
    return raw


def _without_totals(raw: Raw, last: int, expected: Expected) -> Raw:
    """Leave out the last row if it is labelled "Total", unless other rows are labelled so too."""
    for cells in raw.columns[:3] if last >= 2 else []:
        if not isinstance(cells, Text):
            continue
        word = cells.words[cells.codes[last]]
        is_total = _TOTAL.fullmatch(fold(word)) and fold(word) not in expected.levels
        if is_total and cells.counts()[cells.codes[last]] == 1:
            raw = raw.noting(
                f"Left out the last row, labelled {quoted(word)}.",
                "A row of totals is no case.",
                "If it is a case, move it up.",
                kind="rows",
            )
            return raw.take(np.arange(len(raw.rows)) != last)
    return raw


def with_records_checked(raw: Raw, settings: DataSettings) -> Raw:
    """REDCap gives each repeated instrument and each event of a record a row of its own."""
    marks = [name for name in raw.names[1:] if _REDCAP.fullmatch(name_key(name))]
    if not marks or raw.text(0).counts().max(initial=0) <= 1:
        return raw
    record = raw.names[0]
    seen = f"several rows for one {quoted(record)}, as REDCap exports its instruments and events."
    remedy = (
        "Join the rows into one row a record first. In pandas, "
        f"table.drop(columns={marks}).groupby({record!r}).first() keeps each column's first value."
    )
    if targets := matches(settings.target, raw.names) if settings.target else []:
        has_target = _has_value(raw, targets[0])
        ignored = {place for name in settings.ignore for place in matches(name, raw.names)}
        filled = {
            name: _has_value(raw, place)
            for place, name in enumerate(raw.names)
            if place not in ignored and name not in marks
        }
        lost = [name for name, own in filled.items() if own.any() and not own[has_target].any()]
        if lost and has_target.any():
            raise InputError(
                f"{raw.source} has {seen} No row with a target has a value in {quoted_list(lost)}. "
                f"{remedy} Or do without: {override('data.ignore', [*settings.ignore, *lost])}."
            )
    return raw.noting(
        f"There are {seen}", "Each row is read as a case of its own.", remedy, kind="rows"
    )


def _has_value(raw: Raw, place: int) -> Mask:
    cells = raw.columns[place]
    if isinstance(cells, Text):
        return np.isin(cells.codes, np.flatnonzero([w not in GAPS for w in tidy_all(cells.words)]))
    return ~np.isnan(cells)
