"""All that relates a table's rows, taken together: its identifiers, data.group and duplicates."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.checks.groups import LARGEST_SHARE, joined, originals, sharing
from gapfit.tables.checks.identifiers import Key, Sample, is_measurement, relates_rows

MOST_TRAITS = 40


@dataclass
class Relations:
    """Columns go by their place in the table."""

    groups: Ints
    identifiers: list[int] = field(default_factory=list)
    grouped_by: list[int] = field(default_factory=list)
    too_wide: list[int] = field(default_factory=list)  # would have left too few groups
    copies: int = 0


def find_relations(
    keys: Mapping[int, Key],
    columns: Mapping[int, Floats],
    categorical: set[int],
    labels: Ints,
    given: Floats | None,
) -> Relations:
    """`keys` may be identifiers, and `columns` predictors. `given` is data.group's column."""
    rows = np.arange(len(labels))
    found = Relations(rows if given is None else sharing(given))
    columns = {p: own for p, own in columns.items() if not (p in keys and keys[p].is_assigned)}
    copies = originals(list(columns.values()), labels, are_independent=False)
    # One row stands for each case, or a patient's age would pass for an identifier beside the real
    # one. So the keys with most values come first.
    cases, sample, given_count = copies, None, len(np.unique(found.groups))
    traits = list(columns)[:: len(columns) // MOST_TRAITS + 1]
    for place, key in sorted(keys.items(), key=lambda item: -_fineness(item[1])):
        if given is not None and given_count >= 0.8 * len(key.tally[0]):
            cases, sample, given = _coarser(cases, found.groups), None, None
        sample = sample or _sample({p: columns[p] for p in traits}, categorical, labels, cases)
        is_other = np.array([own not in (place, *found.identifiers) for own in traits] + [True])
        relates = key.is_assigned or relates_rows(key, sample, is_other)
        if (
            key.is_assigned
            or key.is_mostly_different
            or _is_alias(key, sample)
            or (relates and not is_measurement(key, sample))
        ):
            found.identifiers.append(place)
        if relates and key.tally[1].max() > 1:
            related = sharing(key.cells, LARGEST_SHARE)
            if (groups := joined(found.groups, related)) is None:
                found.too_wide.append(place)
            else:
                found.groups, cases, sample = groups, _coarser(cases, related), None
                found.grouped_by.append(place)
    predictors = [own for place, own in columns.items() if place not in found.identifiers]
    if predictors:
        copies = originals(predictors, labels, are_independent=(found.groups == rows).mean() > 0.9)
        count = int((found.groups[copies] != found.groups).sum())
        if count and (groups := joined(found.groups, copies)) is not None:
            found.groups, found.copies = groups, count
    return found


def _fineness(key: Key) -> float:
    return len(key.tally[0]) * (1.25 if key.words or key.is_assigned or key.is_serial else 1)


def _coarser(cases: Ints, related: Ints) -> Ints:
    groups = joined(cases, related)
    return cases if groups is None else groups


def _is_alias(key: Key, sample: Sample) -> bool:
    """Whether it is a second name for cases that are known already."""
    if not (key.words or key.is_serial) or not 20 <= len(sample.rows) < key.tally[1].sum() / 1.5:
        return False
    return len(np.unique(key.cells[sample.rows])) > 0.95 * len(sample.rows)


def _sample(
    columns: Mapping[int, Floats], categorical: set[int], labels: Ints, cases: Ints
) -> Sample:
    rows = np.random.default_rng(0).permutation(np.flatnonzero(cases == np.arange(len(cases))))
    rows = rows[: max(3000, int(30 * len(rows) ** 0.5))]  # holds some hundred pairs of any table
    traits, is_fine = [], []
    for place, column in columns.items():
        cells = column[rows]
        _, value, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        ranks = (sizes.cumsum() - sizes / 2)[value] / max((cells == cells).sum(), 1)
        traits.append(cells if place in categorical else np.where(np.isnan(cells), np.nan, ranks))
        is_fine.append(place not in categorical and len(sizes) >= 10)
    return Sample(rows, np.column_stack([*traits, labels[rows] + 0.0]), np.array([*is_fine, False]))
