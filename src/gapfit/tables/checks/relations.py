"""All that relates a table's rows, taken together: its identifiers, data.group and duplicates."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.checks.groups import LARGEST_SHARE, joined, originals, sharing
from gapfit.tables.checks.identifiers import (
    FEW_ROWS,
    MANY_VALUES,
    Key,
    is_assigned,
    is_label,
    is_mostly_different,
    relates_rows,
)
from gapfit.tables.checks.likeness import Traits

SIGN = 0.15  # what a sign of an identifier counts for, beside its number of values
MOST_TRAITS = 100  # columns by which rows are compared; more would only cost time


@dataclass
class Relations:
    """Columns go by their place in the table."""

    groups: Ints
    finest: Ints  # the most groups that one column makes, such as patients within sites
    identifiers: list[int] = field(default_factory=list)
    grouped_by: list[int] = field(default_factory=list)
    too_wide: list[int] = field(default_factory=list)  # would have left too few groups
    copies: int = 0


def find_relations(
    keys: Mapping[int, Key],
    columns: Mapping[int, Floats],
    numeric: set[int],
    labels: Ints,
    given: Floats | None,
    names: Set[int] = frozenset(),
    may_have_copies: bool = True,
) -> Relations:
    """`keys` may be identifiers, and `columns` predictors. `given` is data.group's column.

    `names` are keys that are identifiers in any case.
    A key that is none of the `columns`, such as a date of birth, gets the last turn.
    """
    rows = np.arange(len(labels))
    start = rows if given is None else sharing(given)
    found = Relations(start, start)
    aside = keys.keys() - columns.keys()
    assigned = {place for place in keys.keys() & columns.keys() if is_assigned(keys[place])} | names
    turns = sorted(keys, key=lambda p: (p in aside, -_fineness(keys[p], p in assigned)))
    columns = {place: own for place, own in columns.items() if place not in assigned}
    compared = list(columns)[:: len(columns) // MOST_TRAITS + 1]
    traits_of = partial(
        Traits, [columns[p] for p in compared], [p in numeric for p in compared], labels
    )

    # One row stands for each case that is known by then, or a patient's age would pass for an
    # identifier beside the real one. So the keys with most values come first.
    copies = originals(list(columns.values()), labels, are_independent=False)
    cases, traits = copies, None
    given_count = 0 if given is None else int((found.groups == rows).sum())
    for place in turns:
        key = keys[place]
        if given_count >= 0.8 * key.count:  # data.group's turn
            cases, traits, given_count = _coarser(cases, found.groups), None, 0
        traits = traits or traits_of(rows[cases == rows])
        is_other = ~np.isin(compared, [place, *found.identifiers])
        relates = place in assigned or relates_rows(key, traits, is_other)
        names_cases = (relates or _is_alias(key, traits)) and is_label(key, traits)
        # Large groups are of use as a category, unless each is one case with one class.
        names_cases &= len(rows) <= FEW_ROWS * key.count or _fixes_class(key, labels)
        if place not in aside and (place in assigned or is_mostly_different(key) or names_cases):
            found.identifiers.append(place)
        if relates and key.rows > key.count:
            related = sharing(key.cells, LARGEST_SHARE)
            is_first = (found.finest == rows).all() or key.count > (found.finest == rows).sum()
            if is_first and place in {*aside, *found.identifiers}:
                found.finest = related
            if (groups := joined(found.groups, related)) is None:
                found.too_wide.append(place)
            else:
                found.groups, cases, traits = groups, _coarser(cases, related), None
                found.grouped_by.append(place)

    predictors = [own for place, own in columns.items() if place not in found.identifiers]
    if predictors and may_have_copies:
        copies = originals(predictors, labels, are_independent=(found.groups == rows).mean() > 0.9)
        count = int((found.groups[copies] != found.groups).sum())
        if count and (groups := joined(found.groups, copies)) is not None:
            found.groups, found.copies = groups, count
    return found


def _fixes_class(key: Key, labels: Ints) -> bool:
    return bool(labels.any() and (labels[sharing(key.cells)] == labels).all())


def _fineness(key: Key, is_certain: bool) -> float:
    """Its number of values, raised by each sign of an identifier."""
    signs = is_certain, bool(key.words), key.is_serial(), key.is_arbitrary()
    return key.count * (1 + SIGN * sum(signs))


def _coarser(cases: Ints, related: Ints) -> Ints:
    groups = joined(cases, related)
    return cases if groups is None else groups


def _is_alias(key: Key, traits: Traits) -> bool:
    """Whether it has one value for each case that is known already: the rows of `traits`."""
    cases, values = len(traits.rows), len(np.unique(key.cells[traits.rows]))
    are_known = MANY_VALUES <= cases < key.rows / 1.5
    is_one_each = values > 0.95 * cases and key.count < 1.1 * cases
    return are_known and is_one_each and key.is_spelled_as_label()
