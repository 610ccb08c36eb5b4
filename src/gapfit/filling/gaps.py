"""A table as `fill` sees it: which columns it can fill, which it leaves alone, and why."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gapfit.impute.rules.find import equivalences
from gapfit.impute.rules.structure import SCREENED_ROWS, Structure
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.threads import one_blas_thread
from gapfit.tables.cells.text import Text
from gapfit.tables.checks import useless
from gapfit.tables.columns.kinds import Typed
from gapfit.tables.columns.roles import cases_of
from gapfit.tables.columns.survey import Survey, surveyed
from gapfit.tables.columns.values import gap_mask, indices, recode, side_by_side, to_levels
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column

TARGET = "as the target"
IGNORED = "as you asked"


@dataclass(frozen=True)
class LeftAlone:
    name: str
    gaps: int
    reason: str


@dataclass(frozen=True)
class Suspects:
    """A column's cells that look like codes for a gap, or like slips."""

    name: str
    values: Floats  # the distinct ones
    rows: Ints


@dataclass(frozen=True)
class Gaps:
    raw: Raw  # in which each column of pairs, such as 120/80, has become two
    columns: list[Column]  # those to learn from
    values: Floats  # NaN for a gap, and for a suspect
    is_gap: Mask  # the cells that may be written
    to_fill: list[int]  # indices into `columns`
    left: list[LeftAlone]
    groups: Ints
    heeded: list[int] = field(default_factory=list)  # the target and the weight, for draws
    suspects: list[Suspects] = field(default_factory=list)
    fills_doubtful: bool = True  # suspects, and gaps that may mean "does not apply"
    is_learned: bool = True  # false for a saved model's fills, which depend on the row alone
    cases: Ints | None = None  # by data.count: each row, as often as it is to be learned from

    @property
    def levels(self) -> Ints:
        return np.array([len(column.levels) for column in self.columns], np.int64)

    @cached_property
    def structure(self) -> Structure:
        is_gap = None if self.fills_doubtful else self.is_gap
        with one_blas_thread():
            return Structure.of(self.values, self.levels, self.groups, is_gap)

    def rows(self, column: int) -> Ints:
        return np.flatnonzero(self.is_gap[:, column])


def find_gaps(raw: Raw, settings: DataSettings, for_draws: bool, doubtful: bool = False) -> Gaps:
    """Type the columns as a study would, but keep every row."""
    roles = {"data.target": settings.target, "data.weight": settings.weight}
    cases = None
    if settings.count:
        if for_draws:
            raise InputError(
                "Cases that share a row need draws of their own. "
                "Give each case a row, and leave data.count out."
            )
        roles["data.count"], cases = (
            settings.count,
            cases_of(raw, raw.find(settings.count, "data.count")),
        )
    names = {key: raw.names[raw.find(name, key)] for key, name in roles.items() if name}
    target, spared = names.get("data.target"), tuple(names.values())
    keys = replace(settings, target=None, weight=None, count=None)
    if for_draws:  # an analysis will use both, so they must inform the draws
        keys = replace(keys, use=keys.use and (*keys.use, *spared))
        keys = replace(keys, numeric=(*keys.numeric, *(own for own in spared if own != target)))
    else:
        keys = replace(keys, ignore=(*keys.ignore, *spared))
    survey = surveyed(raw, keys)
    survey.check()
    raw = survey.raw

    typed: list[Typed] = []
    to_fill, left, suspects = [], [], {}
    usual = np.median([np.isnan(own.values).mean() for own in survey.typed.values()] or [0])
    for place, name in enumerate(raw.names):
        own = _constant(survey, place, float(usual)) or survey.typed.get(place)
        reason = IGNORED if name in spared else _obstacle(survey, place, own)
        reason = TARGET if name == target else reason
        if own and own.column.pooled:
            own = _with_rare_levels(raw, own)
        elif own and (found := _suspects(survey, own)):
            own, suspects[len(typed)] = found
        if reason:
            left.append(LeftAlone(name, _count_gaps(survey, place, own), reason))
        else:
            to_fill.append(len(typed))
        typed += [own] if own else []
    columns = [own.column for own in typed]
    values = side_by_side([own.values for own in typed]) if typed else np.empty((len(raw.rows), 0))
    is_gap = np.isnan(values)
    levels = np.array([len(column.levels) for column in columns], np.int64)
    suspects = _without_real_zeros(suspects, values, levels)
    for column, own_suspects in suspects.items():
        values[own_suspects.rows, column], is_gap[own_suspects.rows, column] = np.nan, doubtful
    return Gaps(
        raw,
        columns,
        values,
        is_gap,
        [column for column in to_fill if is_gap[:, column].any()],
        left,
        survey.relations.finest,
        [place for place, column in enumerate(columns) if column.name in spared],
        [suspects[column] for column in suspects if column in to_fill],
        doubtful,
        cases=cases,
    )


def _constant(survey: Survey, place: int, usual_gaps: float) -> Typed | None:
    """A column of one value, if its blanks look like gaps and not like the other answer."""
    name, typed = survey.raw.names[place], survey.typed.get(place)
    is_checkbox = typed is not None and typed.column.is_checkbox
    if not is_checkbox and survey.set_aside.get(place) != useless.CONSTANT:
        return None
    levels = to_levels(survey.raw, place, survey.types.declared_codes[place])
    most_blank = min(1.5 * usual_gaps, 0.5) if is_checkbox else 0.5
    if (levels.codes < 0).mean() > most_blank or len(levels.keys) > 1:
        return None
    own = Typed(place, Column(name, (levels.names[0],)), recode(levels, [0.0]))
    return survey.types.as_numbers(place) or own


def _suspects(survey: Survey, own: Typed) -> tuple[Typed, Suspects] | None:
    """The column as it was written, and the cells of it that a study would not trust."""
    odd = survey.types.decisions.odd
    if not any(each.place == own.place for each in odd["gap_code"] + odd["wild_number"]):
        return None
    written = survey.types.as_numbers(own.place)
    assert written
    rows = np.flatnonzero(~np.isnan(written.values) & (written.values != own.values))
    return written, Suspects(own.column.name, np.unique(written.values[rows]), rows)


def _without_real_zeros(
    suspects: dict[int, Suspects], values: Floats, levels: Ints
) -> dict[int, Suspects]:
    """A 0 that stands exactly where another column has a real value means none, and is no code."""
    if not any(0 in own.values for own in suspects.values()):
        return suspects
    kept = dict(suspects)
    for rule in equivalences(values[:: len(values) // SCREENED_ROWS + 1], levels):
        for zero, other in rule.parts, rule.parts[::-1]:
            if (
                zero.among == (0,)
                and other.column not in suspects
                and (own := kept.get(zero.column))
            ):
                rows = own.rows[values[own.rows, zero.column] != 0]
                kept[zero.column] = Suspects(own.name, own.values[own.values != 0], rows)
    return {column: own for column, own in kept.items() if len(own.rows)}


def _with_rare_levels(raw: Raw, own: Typed) -> Typed:
    """A study pools them, but a group's other rows or a rule may call for any one."""
    levels = to_levels(raw, own.place, own.column.missing)
    column = replace(
        own.column, levels=tuple(levels.names), codes=tuple(levels.values), pooled=False
    )
    return Typed(own.place, column, indices(levels))


def _obstacle(survey: Survey, place: int, own: Typed | None) -> str:
    """Why the column cannot be filled, or ""."""
    if own is None:
        reason = survey.set_aside.get(place)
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
        return int(cells.counts()[gap_mask(cells, survey.types.declared_codes[place])].sum())
    return int(np.isnan(cells).sum())
