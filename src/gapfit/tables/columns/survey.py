"""A training table's columns in their roles: target, weight, time, identifiers and predictors."""

from dataclasses import dataclass, replace

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.tables.checks import useless
from gapfit.tables.checks.dates import ordering_date
from gapfit.tables.checks.relations import Relations
from gapfit.tables.columns.codes_and_pairs import with_codes, with_pairs_split
from gapfit.tables.columns.kinds import Readings, Typed, TypeInference, cells_of
from gapfit.tables.columns.related import relate
from gapfit.tables.columns.roles import cases_of, find_roles, read_times, weighted
from gapfit.tables.columns.target import Target, find_classes, usual_positive, with_class_names
from gapfit.tables.columns.values import to_levels
from gapfit.tables.limits import check_encoded_columns
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import Codebook, DataSettings
from gapfit.tables.table import Finding


@dataclass(frozen=True)
class Survey:
    """What each column is. Columns go by their places in `raw`."""

    raw: Raw  # the rows that are cases, with each column of pairs split
    settings: DataSettings
    types: TypeInference
    roles: dict[str, int]  # target, group, weight, count and time, as far as there are any
    target: Target | None
    times: Floats | None
    relations: Relations
    typed: dict[int, Typed]  # the predictors
    set_aside: dict[int, str]  # with the reason
    problems: dict[int, str]  # the columns that cannot be read, with the error

    @property
    def grouped_by(self) -> list[int]:
        given = [self.roles["group"]] if "group" in self.roles else []
        return given + self.relations.grouped_by

    @property
    def findings(self) -> list[Finding]:
        return [*self.raw.findings, *self.types.decisions.findings(self.set_aside, self.typed)]

    def check(self) -> None:
        """Refuse a column that cannot be read, and a table that is too wide."""
        for problem in self.problems.values():
            raise InputError(problem)
        widths = (len(own.column.levels) or 1 for own in self.typed.values())
        check_encoded_columns(self.raw.source, sum(widths))


def surveyed(raw: Raw, settings: DataSettings, builtin: Codebook | None = None) -> Survey:
    """A built-in set's columns are known, and so are taken as they are."""
    raw.check_has_rows()
    whole, settings = with_pairs_split(raw.without_blank_tail(), settings)
    whole, is_own_table = with_codes(whole, settings), builtin is None
    roles = find_roles(whole, settings)
    raw, target = _cases(whole, roles, settings, builtin)

    types = TypeInference(raw, settings, builtin.levels if builtin else {})
    taken = {*roles.values(), *types.ignored} - ({roles.get("time")} & types.numeric)
    taken |= {raw.names.index(name) for name in builtin.hindsight} if builtin else set()
    candidates = [place for place in range(len(raw.names)) if place not in taken]
    used = {raw.find(name, "data.use") for name in settings.use}
    used = used or {place for place in candidates if not raw.fields[place].is_index}
    may_shift = {raw.find(name, "data.allow_shift") for name in settings.allow_shift}

    readings = types.read(candidates)  # one that is not used may yet relate or order the rows
    timed, times = _times(types, roles.get("time"))
    relations, identifiers = relate(types, readings, roles, is_own_table)
    aside = _kept_identifiers(types, readings) | readings.aside | identifiers
    for place, reason in aside.items():
        if reason == useless.EMPTY and to_levels(whole, place, types.declared_codes[place]).keys:
            aside[place] = useless.UNLABELLED

    places, typed = sorted(used & readings.usable.keys() - aside.keys()), {}
    types.look_for_codes(readings.usable[place] for place in places if is_own_table)
    for place in places:  # each reading is let go once it is typed, to spare memory
        own = types.predictor(place, readings.usable.pop(place), is_own_table)
        typed[place] = replace(own, column=replace(own.column, may_shift=place in may_shift))
    return Survey(
        raw,
        settings,
        types,
        roles | timed,
        target,
        times,
        relations,
        typed,
        {place: aside[place] for place in sorted(aside) if place in used},
        {place: error for place, error in readings.problems.items() if place in used},
    )


def _cases(
    raw: Raw, roles: dict[str, int], settings: DataSettings, builtin: Codebook | None
) -> tuple[Raw, Target | None]:
    """A row for each case that has a class and weighs something, and the classes."""
    if "count" in roles:
        raw = raw.take(cases_of(raw, roles["count"]))
    if (place := roles.get("target")) is None:
        return weighted(raw, roles["weight"]) if "weight" in roles else raw, None
    names = builtin.classes if builtin and raw.names[place] == builtin.target else {}
    raw, target = find_classes(with_class_names(raw, place, names), place, settings)
    if "weight" in roles:
        rows, raw = len(raw.rows), weighted(raw, roles["weight"])
        if len(raw.rows) < rows:  # a class may be gone
            raw, target = find_classes(raw, place, settings)
    if not builtin and settings.positive is None:
        target = replace(target, positive=usual_positive(target, raw))
    return raw, replace(target, names=names)


def _times(types: TypeInference, place: int | None) -> tuple[dict[str, int], Floats | None]:
    """The role of the column that orders the rows, if one does, and each row's time."""
    raw, days = types.raw, {types.raw.names[p]: own for p, own in types.days.items()}
    if place is not None:
        times = read_times(raw, place, types.declared_codes[place])
    elif types.settings.time == "auto" and (name := ordering_date(days)):
        place, times = raw.names.index(name), days[name]
        types.decisions.add("time", place)
    else:
        return {}, None
    types.decisions.add_rows("undated", int(np.isnan(times).sum()), "row")
    return {"time": place}, np.nan_to_num(times, nan=np.nanmin(times))


def _kept_identifiers(types: TypeInference, readings: Readings) -> dict[int, str]:
    """A column that is kept beside the predictions, and never repeats, names its rows."""
    raw, found = types.raw, {}
    for place in (raw.find(n, "data.keep") for n in types.settings.keep if n not in raw.pairs):
        if place in readings.usable and not types.is_asked_for(place):
            cells = cells_of(readings.usable[place])
            if len(np.unique(known := cells[~np.isnan(cells)])) == len(known):
                found[place] = useless.IDENTIFIER
    return found
