"""Find a schema's columns in new rows, by name or by position, and its levels in their cells."""

from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError, suggest
from gapfit.support.words import counted, quoted, quoted_list
from gapfit.tables.cells.spelling import level_key, level_keys, matches
from gapfit.tables.cells.text import Cells, Text
from gapfit.tables.columns.checkbox import read_checkbox
from gapfit.tables.columns.codes_and_pairs import halved
from gapfit.tables.columns.values import recode, to_levels
from gapfit.tables.read.raw import Raw, half_names
from gapfit.tables.table import Column, Schema

_AS_NUMBER = {"true": "1", "false": "0"}
_SYNONYMS = _AS_NUMBER | {"1": "true", "0": "false"}


def aligned(schema: Schema, raw: Raw, needs_target: bool = False) -> Raw:
    """The rows with the names of training, its pairs split, and its levels declared."""
    raw = with_training_pairs(schema, raw if raw.has_header else _named(schema, raw, needs_target))
    places = zip(predictor_places(schema, raw), schema.columns, strict=True)
    return raw.with_fields(cells={place: _respelled(own, raw, place) for place, own in places})


def predictor_places(schema: Schema, raw: Raw) -> list[int]:
    return find_columns(schema, raw, [column.name for column in schema.columns])


def find_columns(schema: Schema, raw: Raw, names: list[str]) -> list[int]:
    """The place in `raw` of each of these columns of the training table."""
    exact = {name: place for place, name in enumerate(raw.names)}
    # A loose match must not take a column that stands for itself, as "X" does beside "x".
    known = {*schema.source_columns, *names}
    spare = [name for name in raw.names if name not in known]
    places, absent = [], []
    for name in names:
        found = [name] if name in exact else [spare[place] for place in matches(name, spare)]
        if not found:
            absent.append(name)
        elif found[1:] or (raw.fields[exact[found[0]]].is_repeated and f"{name}.1" not in known):
            raise InputError(
                f"{raw.source} has more than one column that could be {quoted(name)}. Keep one."
            )
        else:
            places.append(exact[found[0]])
            if found[0] != name:
                spare.remove(found[0])
    if absent:
        hint = suggest(absent[0], spare, f"It has {quoted_list(raw.names) or 'none'}.")
        raise InputError(
            f"{raw.source} lacks the column{'s' * (len(absent) > 1)} {quoted_list(absent)} of the "
            f"training table. {hint} Rename or add columns; a predictor's cells may all be empty."
        )
    return places


def with_training_pairs(schema: Schema, raw: Raw) -> Raw:
    """With the columns of pairs, such as 120/80, split, unless they come in two already."""
    gap_codes, found = {column.name: column.missing for column in schema.columns}, {}
    for half, name in reversed(whole_names(schema).items()):
        if half not in raw.names and len(places := matches(name, raw.names)) == 1:
            found[places[0]] = gap_codes.get(half, ())
    return halved(raw, found)


def whole_names(schema: Schema) -> dict[str, str]:
    """For each half of a pair, the name of the column that held both."""
    known = set(schema.source_columns)
    names = [name[:-2] for name in schema.source_columns if name[:-2] not in known]
    return {part: n for n in names if set(half_names(n)) <= known for part in half_names(n)}


def level_indices(column: Column, raw: Raw, place: int) -> tuple[Floats, Ints]:
    """Each cell's level, and the rows that have none of the column's."""
    index, levels = level_of_key(column), to_levels(raw, place, column.missing)
    if column.is_checkbox:
        return read_checkbox(column.name, levels, column.levels[0])
    otherwise = len(column.levels) - 1.0 if column.pooled else np.nan
    unknown = np.flatnonzero(recode(levels, [key not in index for key in levels.keys]) == 1)
    return recode(levels, [index.get(key, otherwise) for key in levels.keys]), unknown


def level_of_key(column: Column) -> dict[str, float]:
    index = {level_key(code): float(level) for level, code in enumerate(column.codes)}
    index |= {level_key(name): float(level) for level, name in enumerate(column.levels)}
    index |= {key: float(level) for level, key in enumerate(level_keys(column.levels).values())}
    return {_SYNONYMS[key]: level for key, level in index.items() if key in _SYNONYMS} | index


def _respelled(column: Column, raw: Raw, place: int) -> Cells:
    """A number may come as true or false, and a level under a label that training did not have."""
    cells = raw.columns[place]
    if not column.levels:
        if isinstance(cells, Text) and len(cells.words) <= 3:
            return replace(cells, words=[_AS_NUMBER.get(w.lower(), w) for w in cells.words])
        return cells
    text = raw.text(place)
    if text.values and level_of_key(column).keys().isdisjoint(map(level_key, text.values)):
        text = Text(text.codes, [text.values.get(word, word) for word in text.words])
    # In training, the source may have declared a level that looks like a gap or a number.
    return replace(text, declared=frozenset(() if column.is_checkbox else column.levels))


def _named(schema: Schema, raw: Raw, needs_target: bool) -> Raw:
    """Give the columns of a table without a header the names that they had in training."""
    whole = whole_names(schema)
    predictors = list(dict.fromkeys(whole.get(own.name, own.name) for own in schema.columns))
    source = list(dict.fromkeys(whole.get(name, name) for name in schema.source_columns))
    source = source or [*predictors, schema.target]
    needed = {*predictors, schema.target} if needs_target else set(predictors)
    orders = [
        [name for name in order if with_target or name != schema.target]
        for order in (source, [name for name in source if name in {*needed, schema.target}])
        for with_target in (True, False)
    ]
    widths = range(len(raw.names) - raw.blank_tail(), len(raw.names) + 1)
    orders += [source[:width] for width in widths]  # unused last columns may be left off
    orders = [order for order in orders if len(order) in widths and needed <= set(order)]
    fitting = [order for order in orders if _may_hold_target(schema, raw, order)]
    if needs_target and not fitting:
        fitting = orders[:1]  # its labels will be refused by name
    if len({tuple(map(order.index, predictors)) for order in fitting}) == 1:
        return raw.with_fields(
            name=dict(zip(range(widths[-1]), chain(fitting[0], repeat("")), strict=False))
        )
    if fitting:
        problem = "they fit the training table's columns in more than one way"
    elif orders:
        place = orders[0].index(schema.target) + 1
        problem = f"column {place} does not hold classes, as it did in the training table"
    else:
        problem = f"the training table had {len(source)}, its target included"
    raise InputError(
        f"{raw.source} has no header and {counted(len(raw.names), 'column')}, but {problem}. "
        f"Add a first row that names them, from {quoted_list(source)}, and set data.header=true."
    )


def _may_hold_target(schema: Schema, raw: Raw, order: list[str]) -> bool:
    if schema.target not in order or not schema.target_words:
        return True
    levels = to_levels(raw, order.index(schema.target), ())
    is_class = [key in schema.target_words for key in levels.keys]
    return bool(levels.counts[is_class].sum() >= 0.8 * levels.counts.sum())


def has_target(schema: Schema, raw: Raw) -> bool:
    """Whether some row has a value in the target's column."""
    try:
        raw = raw if raw.has_header else _named(schema, raw, needs_target=True)
    except InputError:
        return False
    return any(to_levels(raw, place, ()).keys for place in matches(schema.target, raw.names))
