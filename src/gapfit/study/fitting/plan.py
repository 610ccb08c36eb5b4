"""What all strategies share on one split: each form's choice of columns, and its recipe."""

import time
from dataclasses import dataclass, replace

import numpy as np

from gapfit.curves import additive, linear
from gapfit.curves.directions import directions
from gapfit.curves.recipe import Recipe
from gapfit.curves.sample import Sample
from gapfit.curves.selection import best_columns
from gapfit.study.fitting.records import narrowed_schema
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split
from gapfit.support.arrays import Ints

MODULES = {"linear": linear, "curves": additive}


@dataclass(frozen=True)
class Plan:
    columns: Ints | None  # None for all
    recipe: Recipe
    seconds: float


def plan_forms(cv: CrossValidation, settings: Settings, split: Split) -> dict[str, Plan]:
    return {form: _plan(cv, settings, split, form) for form in settings.train.form}


def narrowed(cv: CrossValidation, columns: Ints | None) -> CrossValidation:
    """The same splits of a table that has only these columns."""
    if columns is None:
        return cv
    data, schema = cv.data, narrowed_schema(cv.data.schema, columns)
    train = replace(data.train, values=data.train.values.take(columns, axis=1))
    test = data.test and replace(data.test, values=data.test.values.take(columns, axis=1))
    rows, places = np.divmod(cv.hidden_cells, len(data.schema.columns))
    stays = np.isin(places, columns)
    return replace(
        cv,
        data=replace(data, schema=schema, train=train, test=test),
        hidden_cells=rows[stays] * len(columns) + columns.searchsorted(places[stays]),
        hidden_values=cv.hidden_values[stays],
    )


def _plan(cv: CrossValidation, settings: Settings, split: Split, form: str) -> Plan:
    def sample(columns: Ints | None) -> Sample:
        data = narrowed(cv, columns).data
        # A flag for one value would let the score jump there, either way.
        held = directions(data.schema, settings.train)
        plain = [
            replace(c, doubtful=()) if p in held else c for p, c in enumerate(data.schema.columns)
        ]
        return Sample(
            replace(data.schema, columns=tuple(plain)), data.train, split.training, settings.seed
        )

    began, module, columns = time.perf_counter(), MODULES[form], None
    if (most := settings.train.max_columns) and most < len(cv.data.schema.columns):
        columns = best_columns(sample(None), module.KINDS, most)
    recipe = module.learn(sample(columns), settings.train)
    return Plan(columns, recipe, time.perf_counter() - began)
