"""Which columns `train.rising` and `train.falling` hold, and in which direction."""

from gapfit.logistic.settings import TrainSettings
from gapfit.support.errors import InputError, suggest
from gapfit.support.words import quoted
from gapfit.tables.cells.spelling import matches
from gapfit.tables.table import Schema


def directions(schema: Schema, settings: TrainSettings) -> dict[int, int]:
    """For each constrained column that the schema has: 1 if θ's score must rise with it, or −1."""
    names = [column.name for column in schema.columns]
    signs = {1: settings.rising, -1: settings.falling}
    turn = 1 if schema.positive else -1
    return {p: turn * s for s, given in signs.items() for n in given for p in matches(n, names)[:1]}


def check_directions(schema: Schema, settings: TrainSettings) -> None:
    names, seen = [column.name for column in schema.columns], set()
    for key, given in ("train.rising", settings.rising), ("train.falling", settings.falling):
        for name in given:
            if len(schema.classes) > 2:
                raise InputError(f"{key} needs two classes. Name one with data.positive.")
            if not (places := matches(name, names)):
                raise InputError(f"{key}: {quoted(name)} is no predictor. {suggest(name, names)}")
            if schema.columns[places[0]].levels:
                raise InputError(
                    f"{key}: {quoted(name)} is a category, which has no order. Write it as "
                    "numbers, and list it in data.numeric."
                )
            if places[0] in seen:
                raise InputError(f"{quoted(name)} cannot both rise and fall. Name it once.")
            seen.add(places[0])
