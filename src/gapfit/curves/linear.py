"""A straight line for each number, and a weight for each level."""

from dataclasses import dataclass

from gapfit.curves.recipe import Layout
from gapfit.curves.sample import Sample
from gapfit.logistic.settings import TrainSettings
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows
from gapfit.terms.design import LINEAR, fit_design, learn_terms
from gapfit.terms.indicator import Indicator

KINDS = (*LINEAR, "indicator")


@dataclass(frozen=True)
class Linear:
    schema: Schema
    standardize: bool
    uses_flags = True

    def lay_out(self, rows: Rows, columns: list[int], flags: bool) -> Layout:
        terms = learn_terms(LINEAR, self.schema, rows, columns)
        if flags:
            terms += Indicator.learn(self.schema, rows, columns)
        return Layout(*fit_design(terms, rows, self.standardize))


def learn(sample: Sample, settings: TrainSettings) -> Linear:
    return Linear(sample.schema, settings.standardize)
