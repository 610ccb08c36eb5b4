"""A model's terms on its training rows, or on some of them: what each adds, and how surely."""

from functools import cached_property

import numpy as np

from gapfit.curves.sample import Sample
from gapfit.curves.variances import Posterior
from gapfit.logistic.objective import log_probabilities, scores
from gapfit.model.model import Model
from gapfit.model.predictions import toward_positive
from gapfit.study.fitting.plan import narrowed
from gapfit.study.fitting.records import Fit
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats, Ints
from gapfit.terms.contract import Rows

MOST_ROWS, MOST_CELLS = 10_000, 4_000_000
MOST_CLASSES, MOST_UNCERTAIN = 6, 300


class Effects:
    def __init__(self, cv: CrossValidation, fit: Fit, model: Model) -> None:
        self.model, self._data = model, narrowed(cv, fit.columns).data
        self._l2 = float(fit.figures["l2"] or 0)
        table, schema = self._data.train, model.schema
        count = min(len(table.values), MOST_ROWS, MOST_CELLS // len(model.design.center))
        picked = np.arange(count) * len(table.values) // count
        values, weights = table.values[picked], table.weights
        filled = model.filled(values)
        self.rows = Rows(values, filled, None if weights is None else weights[picked])
        x = model.design.matrix(self.rows)
        self._probabilities = np.exp(log_probabilities(scores(x, model.theta)))
        self._average = np.average(x, axis=0, weights=self.rows.weights)
        self.x = x - self._average
        self.theta = model.theta[:, 1:] * toward_positive(schema)
        self._posteriors: dict[int, Posterior] = {}
        # The columns of `x` that belong to each column or pair of the table.
        self.places: dict[tuple[int, ...], Ints] = {}
        for term, part in zip(model.design.terms, model.design.parts, strict=True):
            earlier = self.places.get(term.sources, np.empty(0, np.int64))
            self.places[term.sources] = np.append(earlier, np.arange(part.start, part.stop))

    def matrix(self, rows: Rows) -> Floats:
        x: Floats = self.model.design.matrix(rows) - self._average
        return x

    def moves(self, sources: tuple[int, ...]) -> Floats:
        """(rows, outputs): what one column, or one pair, adds to the log odds."""
        return self.x[:, self.places[sources]] @ self.theta[:, self.places[sources]].T

    def outcome(self, output: int) -> str:
        schema = self.model.schema
        return schema.classes[schema.positive if len(self.theta) == 1 else output]

    def outputs(self, sources: tuple[int, ...]) -> list[int]:
        """Those that a column or a pair moves most, the most moved first."""
        sizes = abs(self.moves(sources)).mean(axis=0).round(9)
        return [int(k) for k in np.argsort(-sizes, kind="stable")[:MOST_CLASSES]]

    @cached_property
    def sizes(self) -> dict[tuple[int, ...], float]:
        """Each column's and each pair's mean move, up or down."""
        moves = {sources: abs(self.moves(sources)).mean(axis=1) for sources in self.places}
        weights = self.rows.weights
        return {key: round(np.average(own, weights=weights), 6) for key, own in moves.items()}

    @cached_property
    def importance(self) -> Floats:
        """Each column's mean move, with half of that of each pair that it is in."""
        result = np.zeros(len(self.model.schema.columns))
        for sources, size in self.sizes.items():
            result[list(sources)] += size / len(sources)
        return result

    def variances(self, x: Floats, places: Ints, output: int) -> Floats:
        """Of the log odds that each row of `x` adds, whose columns are the matrix's `places`."""
        if output not in self._posteriors:
            self._posteriors[output] = self._posterior(output)
        own = self._strongest.searchsorted(places)
        return self._design_effect * self._posteriors[output].variances_of(x, own)

    def _posterior(self, output: int) -> Posterior:
        """With the penalty as the prior, for one class at a time."""
        table, x = self._data.train, self.x[:, self._strongest]
        weights = self.model.filler.usable(self.rows.values)[0] * len(table.labels) / len(x)
        weights = weights if self.rows.weights is None else weights * self.rows.weights
        h = self._probabilities[:, output]
        posterior = Posterior(x, weights * h * (1 - h) + 1e-12, h)
        posterior.under(1 / (self._l2 + 1e-9 * posterior.information.diagonal() + 1e-12))
        return posterior

    @cached_property
    def _strongest(self) -> Ints:
        """The columns of `x` whose weights count as uncertain: of a wide table, not all."""
        ranked = sorted(self.sizes, key=lambda sources: -self.sizes[sources])
        return np.sort(np.concatenate([self.places[s] for s in ranked[:MOST_UNCERTAIN]]))

    @cached_property
    def _design_effect(self) -> float:
        everything = np.ones(len(self._data.train.labels), bool)
        return Sample(self._data.schema, self._data.train, everything, seed=0).design_effect
