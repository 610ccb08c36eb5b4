"""Find a schema's columns in new rows: by name, or by position if they have no header."""

from gapfit.support.errors import InputError, suggest
from gapfit.support.words import counted
from gapfit.tables.columns.cells import to_levels
from gapfit.tables.read.raw import Raw, matches
from gapfit.tables.spelling import quoted, quoted_list
from gapfit.tables.table import Schema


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
        elif len(found) > 1 or (found[0] in raw.repeated and f"{name}.1" not in known):
            raise InputError(
                f"{raw.source} has more than one column that could be {quoted(name)}. Keep one."
            )
        else:
            places.append(exact[found[0]])
            if found[0] != name:
                spare.remove(found[0])
    if absent:
        hint = f" {suggest(absent[0], spare)}" if spare else ""
        if "Did you mean" not in hint:
            hint = f" It has {quoted_list(raw.names)}." if raw.names else ""
        raise InputError(
            f"{raw.source} lacks the column{'s' * (len(absent) > 1)} {quoted_list(absent)} of the "
            f"training table.{hint} Rename or add columns; a predictor's cells may all be empty."
        )
    return places


def name_by_position(schema: Schema, raw: Raw, needs_target: bool = False) -> None:
    """Give the columns of a table without a header the names that they had in training."""
    predictors = [column.name for column in schema.columns]
    source = list(schema.source_columns) or [*predictors, schema.target]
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
        raw.names[: len(fitting[0])] = fitting[0]
        raw.names[len(fitting[0]) :] = [""] * (len(raw.names) - len(fitting[0]))
        return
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
