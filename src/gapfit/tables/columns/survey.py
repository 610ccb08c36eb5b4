"""A training table's columns in their roles: target, weight, time, identifiers and predictors."""

import re
from dataclasses import replace

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.support.words import counted, listed
from gapfit.tables.checks import useless
from gapfit.tables.checks.dates import ordering_date
from gapfit.tables.checks.identifiers import Key
from gapfit.tables.checks.relations import find_relations
from gapfit.tables.codes_and_pairs import mark_codes, split_pairs
from gapfit.tables.columns.cells import Levels, recode, to_levels
from gapfit.tables.columns.kinds import Typed, TypeInference
from gapfit.tables.columns.roles import cases_of, read_times, take_weights
from gapfit.tables.columns.target import (
    Target,
    find_classes,
    name_classes,
    take_labels,
    usual_positive,
)
from gapfit.tables.limits import check_encoded_columns
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.settings import Codebook, DataSettings
from gapfit.tables.spelling import quoted
from gapfit.tables.table import Finding

_LAST_PART = re.compile(r"[-_./ ][^\W_]{1,10}$")


class Survey:
    """Finds the target, if there is one. `examine` then decides about the other columns.

    A built-in set's columns are known, and so are taken as they are.
    """

    def __init__(self, raw: Raw, settings: DataSettings, builtin: Codebook | None = None) -> None:
        raw.check_has_rows()
        raw.drop_blank_tail()
        settings = split_pairs(raw, settings)
        mark_codes(raw, settings)
        self.raw, self.settings, self.is_checked = raw, settings, builtin is None
        self.types = TypeInference(raw, settings, builtin.levels if builtin else {})
        self._roles: dict[int, str] = {}
        self.target_place = self._find(settings.target, "data.target")
        self.group_place = self._find(settings.group, "data.group")
        self.weight_place = self._find(settings.weight, "data.weight")
        self.count_place = self._find(settings.count, "data.count")
        if self.count_place is not None:
            raw.keep_rows(cases_of(raw, self.count_place))
        self.time_place = self._find(
            None if settings.time == "auto" else settings.time, "data.time"
        )
        is_own_target = builtin and raw.names.index(builtin.target) == self.target_place
        self.class_names = builtin.classes if builtin and is_own_target else {}
        self.hindsight = builtin.hindsight if builtin else ()
        self.target: Target | None = None
        self.labels = np.zeros(len(raw.rows), np.int64)
        self.weights: Floats | None = None
        self.times: Floats | None = None
        self.typed: dict[int, Typed] = {}  # the predictors, by place
        self.problems: dict[int, str] = {}  # the columns that cannot be read
        self.grouped_by = [] if self.group_place is None else [self.group_place]
        self._whole = replace(raw, columns=list(raw.columns))  # with the rows that are left out
        self._take_rows()
        self.groups = self.finest_groups = np.arange(len(raw.rows))

    def examine(self) -> None:
        raw, types, decisions = self.raw, self.types, self.types.decisions
        used = {raw.find(name, "data.use") for name in self.settings.use} or {
            place for place in self._candidates() if raw.names[place] not in raw.index
        }
        may_shift = {raw.find(name, "data.allow_shift") for name in self.settings.allow_shift}
        readings: dict[int, Typed | Levels] = {}
        reasons: dict[int, str] = {}
        for place in self._candidates():  # one that is not used may yet relate or order the rows
            try:
                reading = types.read(place)
            except InputError as error:
                self.problems |= {place: str(error)} if place in used else {}
                continue
            if isinstance(reading, str):
                reasons[place] = self._why_empty(place) if reading == useless.EMPTY else reading
            else:
                readings[place] = reading
        self._order_in_time()
        reasons |= self._relate_rows(readings, reasons)
        for place in {
            raw.find(name, "data.keep") for name in self.settings.keep if name not in raw.pairs
        } & readings.keys():
            if not types.is_asked_for(place) and _is_unique(_cells(readings[place])):
                reasons.setdefault(place, useless.IDENTIFIER)
        types.look_for_codes(
            readings[p] for p in used & readings.keys() - reasons.keys() if self.is_checked
        )
        decisions.set_aside = {raw.names[p]: reasons[p] for p in sorted(reasons) if p in used}
        for place in sorted(used & readings.keys() - reasons.keys()):
            typed = types.predictor(place, readings.pop(place), self.is_checked)
            column = replace(typed.column, may_shift=place in may_shift)
            self.typed[place] = replace(typed, column=column)

    def predictors(self) -> list[Typed]:
        """Examine the table, and refuse it if it cannot be studied."""
        self.examine()
        for problem in self.problems.values():
            raise InputError(problem)
        if not self.typed:
            reasons = self.types.decisions.set_aside
            aside = listed([f"{quoted(name)} ({why})" for name, why in reasons.items()])
            raise InputError(
                f"{self.raw.source} has no column to predict from. "
                + (f"Set aside: {aside}. " if aside else "")
                + "Add one, shorten data.ignore, or list one in data.numeric or data.categorical."
            )
        typed = list(self.typed.values())
        check_encoded_columns(self.raw.source, sum(len(own.column.levels) or 1 for own in typed))
        return typed

    def findings(self) -> list[Finding]:
        unused = [name for place, name in enumerate(self.raw.names) if place not in self.typed]
        return [*self.raw.findings, *self.types.decisions.findings(unused)]

    def release(self) -> None:
        """Let go of the cells, but for those that relate the rows."""
        self.typed, self._whole.columns = {}, []
        for place in set(range(len(self.raw.columns))) - set(self.grouped_by):
            self.raw.columns[place] = np.empty(0)

    def _take_rows(self) -> None:
        """Find the classes and the weights, and leave out the rows that lack either."""
        raw, settings, place = self.raw, self.settings, self.target_place
        if place is not None:
            name_classes(raw, place, self.class_names)
            self.target = find_classes(raw, place, self.types.gap_codes[place], settings)
            self.labels = take_labels(raw, place, self.target, settings)
        self.weights = raw.weights
        if self.weight_place is not None:
            labels, self.weights = take_weights(raw, self.weight_place, self.labels)
            if place is not None and len(labels) < len(self.labels):  # a class may be gone
                self.target = find_classes(raw, place, self.types.gap_codes[place], settings)
                labels = take_labels(raw, place, self.target, settings)
            self.labels = labels
        if self.target and self.is_checked and settings.positive is None:
            positive = usual_positive(self.target, self.labels, self.weights)
            self.target = replace(self.target, positive=positive)

    def _candidates(self) -> list[int]:
        """The places of the columns that may become predictors."""
        taken = {*self._roles, *self.types.ignored} - ({self.time_place} & self.types.numeric)
        names = enumerate(self.raw.names)
        return [place for place, name in names if place not in taken and name not in self.hindsight]

    def _why_empty(self, place: int) -> str:
        is_filled = to_levels(self._whole, place, self.types.gap_codes[place]).keys
        is_cut = len(self._whole.rows) > len(self.raw.rows)
        return useless.UNLABELLED if is_cut and is_filled else useless.EMPTY

    def _order_in_time(self) -> None:
        raw, items = self.raw, self.types.decisions.items
        if (place := self.time_place) is not None:
            self.times = read_times(raw, place, self.types.gap_codes[place])
        elif self.settings.time == "auto":
            days = {raw.names[place]: own for place, own in self.types.days.items()}
            if name := ordering_date(days):
                self.time_place, self.times = raw.names.index(name), days[name]
                items["time"].append(quoted(name))
        if self.times is not None and (undated := int(np.isnan(self.times).sum())):
            self.times = np.nan_to_num(self.times, nan=np.nanmin(self.times))
            items["undated"].append(counted(undated, "row"))

    def _relate_rows(
        self, readings: dict[int, Typed | Levels], aside: dict[int, str]
    ) -> dict[int, str]:
        """Group the rows, and say which columns are identifiers of what kind."""
        raw, items = self.raw, self.types.decisions.items
        columns: dict[int, Floats] = {}
        keys: dict[int, Key] = {}
        for place, own in readings.items():
            words = own.keys if isinstance(own, Levels) else []
            columns[place] = _cells(own)
            is_open = self.is_checked and not self.types.is_asked_for(place)
            if is_open and (key := Key(raw.names[place], columns[place], words)).is_possible():
                keys[place] = key
        for place, reason in aside.items():  # a date of birth, or a long name, may mark a case too
            if self.is_checked and (repeating := self._repeating(place, reason)):
                keys[place] = repeating
        given = None
        if (group := self.group_place) is not None:
            given = _cells(to_levels(raw, group, self.types.gap_codes[group]))
            columns = columns if self.is_checked else {}
        numeric = {place for place, own in readings.items() if isinstance(own, Typed)}
        # A model stores its levels, so text that may be names is no predictor unless it is listed.
        asked = {raw.find(name, "data.use") for name in self.settings.use}
        names = {
            p
            for p in keys.keys() & columns.keys() - asked
            if self.target and keys[p].may_be_names()
        }
        found = find_relations(
            keys, columns, numeric, self.labels, given, names, self.count_place is None
        )
        self.groups, self.finest_groups = found.groups, found.finest
        self.grouped_by += found.grouped_by
        for place in found.grouped_by:
            decision = "identified" if place in found.identifiers else "grouped"
            part = " (less its last part)" if aside.get(place) == useless.IDENTIFIER else ""
            items[decision].append(quoted(raw.names[place]) + part)
        items["too_wide"] = [quoted(raw.names[place]) for place in found.too_wide]
        items["copies"] = [counted(found.copies, "duplicate row")] if found.copies else []
        related = {*found.grouped_by, *found.too_wide}
        kinds = dict.fromkeys(found.identifiers, useless.IDENTIFIER)
        counters = [p for p in kinds.keys() & numeric - related if keys[p].is_serial()]
        return kinds | dict.fromkeys(counters, useless.ROW_NUMBER)

    def _repeating(self, place: int, reason: str) -> Key | None:
        """What repeats in a column that is set aside: dates, free text, or the P07 of P07_V2."""
        cells, days = self.raw.columns[place], self.types.days.get(place)
        if reason == useless.IDENTIFIER and isinstance(cells, Text):
            cells = _stems(cells)
        elif reason not in (useless.DATES, useless.FREE_TEXT):
            return None
        if isinstance(cells, Text) and len(cells.codes) < 1.5 * len(cells.words):
            return None
        if days is not None and np.isnan(days).mean() < 0.5:
            key = Key(self.raw.names[place], days)  # so that a day's neighbour is the next day
        else:
            alone = replace(self.raw, names=[""], columns=[cells])
            if not (levels := to_levels(alone, 0, self.types.gap_codes[place])).keys:
                return None
            key = Key(self.raw.names[place], _cells(levels), levels.keys)
        return key if key.is_possible() else None

    def _find(self, name: str | None, key: str) -> int | None:
        if name is None:
            return None
        place = self.raw.find(name, key)
        if self.raw.names[place] in self.raw.repeated:
            raise InputError(
                f"{self.raw.source} has more than one column {quoted(self.raw.names[place])} "
                f"({key}). Give each its own name."
            )
        other = self._roles.setdefault(place, key)
        if other != key and (other, key) != ("data.group", "data.time"):
            role = other.removeprefix("data.")
            raise InputError(f"{key} cannot be the {role}. Choose another column, or null.")
        return place


def _cells(reading: Typed | Levels) -> Floats:
    if isinstance(reading, Typed):
        return reading.values
    return recode(reading, np.arange(len(reading.keys), dtype=np.float64))


def _is_unique(cells: Floats) -> bool:
    known = cells[~np.isnan(cells)]
    return len(np.unique(known)) == len(known)


def _stems(text: Text) -> Text:
    """Each word without its last part."""
    if not _LAST_PART.search(text.words[len(text.words) // 2]):
        return text
    places: dict[str, int] = {}
    stems = [places.setdefault(_LAST_PART.sub("", word), len(places)) for word in text.words]
    return Text(np.array(stems)[text.codes], list(places))
