"""A table as `fill` sees it: which columns it can fill, which it leaves alone, and why."""

from dataclasses import dataclass, replace

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.checks import useless
from gapfit.tables.columns.cells import gap_mask, recode, to_levels
from gapfit.tables.columns.encode import side_by_side
from gapfit.tables.columns.kinds import Typed
from gapfit.tables.columns.survey import Survey
from gapfit.tables.limits import check_encoded_columns
from gapfit.tables.read.gap_codes import as_missing, entries
from gapfit.tables.read.raw import Raw, Text, spell
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import override, quoted
from gapfit.tables.table import Column

TARGET = "as the target"
IGNORED = "as you asked"
SURE_ROWS, SURE_SHARE = 10, 0.02


@dataclass(frozen=True)
class LeftAlone:
    name: str
    gaps: int
    reason: str


@dataclass(frozen=True)
class Gaps:
    raw: Raw  # in which each column of pairs, such as 120/80, has become two
    columns: list[Column]  # those to learn from
    values: Floats
    to_fill: list[int]  # indices into `columns`
    left: list[LeftAlone]
    groups: Ints
    notes: list[str]  # on how the table was read

    @property
    def levels(self) -> Ints:
        return np.array([len(column.levels) for column in self.columns], np.int64)

    def rows(self, column: int) -> Ints:
        return np.flatnonzero(np.isnan(self.values[:, column]))


def find_gaps(raw: Raw, settings: DataSettings, learns_from_target: bool) -> Gaps:
    """Type the columns as a study would, but keep every row."""
    spared = {"data.target": settings.target, "data.weight": settings.weight}
    names = {key: raw.names[raw.find(name, key)] for key, name in spared.items() if name}
    target = names.get("data.target")
    ignored = [name for name in names.values() if name != target or not learns_from_target]
    keys = replace(settings, target=None, weight=None, ignore=(*settings.ignore, *ignored))
    if keys.use and target and learns_from_target:
        keys = replace(keys, use=(*keys.use, target))
    survey = Survey(raw, keys)
    survey.examine()
    for problem in survey.problems.values():
        raise InputError(problem)
    typed: list[Typed] = []
    to_fill, left, notes = [], [], [f"{own.seen} {own.remedy}" for own in raw.findings]
    usual = np.median([np.isnan(own.values).mean() for own in survey.typed.values()] or [0])
    for place, name in enumerate(raw.names):
        own = _constant(survey, place, float(usual)) or survey.typed.get(place)
        if own and own.column.gap_codes and name != target:
            own = _with_sure_codes(survey, own, notes)
        reason = TARGET if name == target else _obstacle(survey, place, own)
        if reason:
            left.append(LeftAlone(name, _count_gaps(survey, place, own), reason))
        elif own and np.isnan(own.values).any():
            to_fill.append(len(typed))
        typed += [own] if own else []
    columns = [own.column for own in typed]
    check_encoded_columns(raw.source, sum(len(column.levels) or 1 for column in columns))
    values = side_by_side([own.values for own in typed]) if typed else np.empty((len(raw.rows), 0))
    return Gaps(raw, columns, values, to_fill, left, survey.groups, notes)


def _constant(survey: Survey, place: int, usual_gaps: float) -> Typed | None:
    """A column of one value, if its blanks look like gaps and not like the other answer."""
    name, typed = survey.raw.names[place], survey.typed.get(place)
    is_checkbox = typed is not None and typed.column.is_checkbox
    if not is_checkbox and survey.types.decisions.set_aside.get(name) != useless.CONSTANT:
        return None
    levels = to_levels(survey.raw, place, survey.types.gap_codes[place])
    most_blank = min(1.5 * usual_gaps, 0.5) if is_checkbox else 0.5
    if (levels.codes < 0).mean() > most_blank or len(levels.keys) > 1:
        return None
    own = Typed(place, Column(name, (levels.names[0],)), recode(levels, [0.0]))
    return survey.types.as_numbers(place) or own


def _with_sure_codes(survey: Survey, own: Typed, notes: list[str]) -> Typed:
    """A suspected code for a gap is overwritten only if many rows share it."""
    written, values = survey.types.as_numbers(own.place), own.values.copy()
    assert written and own.column.span
    for code in own.column.gap_codes:
        is_code, entry = written.values == code, f"{own.column.name}:{spell(code, None)}"
        count = int(is_code.sum())
        seen = f"{spell(code, None)} in {quoted(own.column.name)} ({counted(count, 'row')})"
        if count >= max(SURE_ROWS, SURE_SHARE * len(values)):
            trusted = entries(replace(survey.settings, missing=survey.settings.not_missing))
            key = override("not_missing", [*trusted, entry])
            notes.append(f"Took {seen} for a gap. If it is a measurement, set {key}.")
        else:
            values[is_code] = np.clip(code, *own.column.span)
            key = as_missing(survey.settings, [entry])
            notes.append(f"Kept {seen}, which may be a code for a gap. To fill it, set {key}.")
    return replace(own, values=values)


def _obstacle(survey: Survey, place: int, own: Typed | None) -> str:
    """Why the column cannot be filled, or ""."""
    if own is None:
        reason = survey.types.decisions.set_aside.get(survey.raw.names[place])
        return f"as {reason}" if reason else IGNORED
    if own.column.is_checkbox:
        return "as ticks and blanks"
    observed = own.values[own.values == own.values]
    is_scattered = own.column.pooled and (observed == len(own.column.levels) - 1).mean() > 0.5
    return "as mostly rare levels" if is_scattered else ""


def _count_gaps(survey: Survey, place: int, own: Typed | None) -> int:
    cells = survey.raw.columns[place]
    if own and not own.column.is_checkbox:
        return int(np.isnan(own.values).sum())
    if isinstance(cells, Text):
        return int(cells.counts()[gap_mask(cells, survey.types.gap_codes[place])].sum())
    return int(np.isnan(cells).sum())
