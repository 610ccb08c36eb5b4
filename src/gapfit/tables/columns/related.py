"""Which rows belong together, from a first reading of the columns."""

import re
from collections.abc import Mapping

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.cells.text import Text
from gapfit.tables.checks import useless
from gapfit.tables.checks.identifiers import Key
from gapfit.tables.checks.relations import Relations, find_relations
from gapfit.tables.columns.kinds import Readings, Typed, TypeInference, cells_of
from gapfit.tables.columns.values import indices, to_levels

_LAST_PART = re.compile(r"[-_./ ][^\W_]{1,10}$")


def relate(
    types: TypeInference, readings: Readings, roles: Mapping[str, int], is_own_table: bool = True
) -> tuple[Relations, dict[int, str]]:
    """The groups, and why each identifier is set aside. A built-in set has only data.group."""
    raw, decisions = types.raw, types.decisions
    columns = {place: cells_of(own) for place, own in readings.usable.items()}
    keys = _keys(types, readings, columns) if is_own_table else {}
    given = None
    if (group := roles.get("group")) is not None:
        given = indices(to_levels(raw, group, types.declared_codes[group]))
        columns = columns if is_own_table else {}
    numeric = {place for place, own in readings.usable.items() if isinstance(own, Typed)}
    # A model stores its levels, so text that may be names is no predictor unless it is listed.
    unasked = keys.keys() & columns.keys() - {raw.find(n, "data.use") for n in types.settings.use}
    names = {place for place in unasked if "target" in roles and keys[place].may_be_names()}
    labels = np.zeros(len(raw.rows), np.int64) if raw.labels is None else raw.labels
    found = find_relations(keys, columns, numeric, labels, given, names, "count" not in roles)

    for place in found.grouped_by:
        detail = "less its last part" if readings.aside.get(place) == useless.IDENTIFIER else ""
        decisions.add("identified" if place in found.identifiers else "grouped", place, detail)
    for place in found.too_wide:
        decisions.add("too_wide", place)
    decisions.add_rows("copies", found.copies, "duplicate row")
    reasons = dict.fromkeys(found.identifiers, useless.IDENTIFIER)
    unrelated = reasons.keys() & numeric - {*found.grouped_by, *found.too_wide}
    return found, reasons | {p: useless.ROW_NUMBER for p in unrelated if keys[p].is_serial()}


def _keys(types: TypeInference, readings: Readings, columns: dict[int, Floats]) -> dict[int, Key]:
    """The columns that may be identifiers. A date of birth, or a long name, may mark a case too."""
    keys: dict[int, Key | None] = {
        place: Key(types.raw.names[place], columns[place], getattr(own, "keys", ()))
        for place, own in readings.usable.items()
        if not types.is_asked_for(place)
    }
    keys |= {place: _repeating(types, place, reason) for place, reason in readings.aside.items()}
    return {place: key for place, key in keys.items() if key and key.is_possible()}


def _repeating(types: TypeInference, place: int, reason: str) -> Key | None:
    """What repeats in a column that is set aside: dates, free text, or the P07 of P07_V2."""
    raw, days = types.raw, types.days.get(place)
    cells = raw.columns[place]
    if reason == useless.IDENTIFIER and isinstance(cells, Text):
        cells = _stems(cells)
    elif reason not in (useless.DATES, useless.FREE_TEXT):
        return None
    if isinstance(cells, Text) and len(cells.codes) < 1.5 * len(cells.words):
        return None
    if days is not None and np.isnan(days).mean() < 0.5:
        return Key(raw.names[place], days)  # so that a day's neighbour is the next day
    levels = to_levels(raw.with_fields(cells={place: cells}), place, types.declared_codes[place])
    return Key(raw.names[place], indices(levels), levels.keys) if levels.keys else None


def _stems(text: Text) -> Text:
    """Each word without its last part."""
    if not _LAST_PART.search(text.words[len(text.words) // 2]):
        return text
    places: dict[str, int] = {}
    stems = [places.setdefault(_LAST_PART.sub("", word), len(places)) for word in text.words]
    return Text(np.array(stems)[text.codes], list(places))
