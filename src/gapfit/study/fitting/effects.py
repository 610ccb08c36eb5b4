"""A model's terms on its training rows, or on some of them: what each adds, and how surely."""

from functools import cached_property

import numpy as np

from gapfit.logistic.objective import log_probabilities, scores
from gapfit.model.model import Model
from gapfit.study.fitting.plan import narrowed
from gapfit.study.fitting.records import Fit
from gapfit.study.forms.sample import Sample
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats, Ints
from gapfit.terms.contract import Rows

MOST_ROWS, MOST_CELLS, MOST_CLASSES = 10_000, 4_000_000, 4


class Effects:
    def __init__(self, cv: CrossValidation, fit: Fit, model: Model) -> None:
        self.model, self._data = model, narrowed(cv, fit.columns).data
        self._l2 = float(fit.figures["l2"] or 0)
        table, schema = self._data.train, model.schema
        count = min(len(table.values), MOST_ROWS, MOST_CELLS // len(model.design.center))
        picked = np.arange(count) * len(table.values) // count
        values, weights = table.values[picked], table.weights
        filled = model.filler.fill(values)
        self.rows = Rows(values, filled, None if weights is None else weights[picked])
        x = model.design.matrix(self.rows)
        self._probabilities = np.exp(log_probabilities(scores(x, model.theta)))
        self._average = np.average(x, axis=0, weights=self.rows.weights)
        self.x = x - self._average
        is_reversed = len(schema.classes) == 2 and schema.positive == 0
        self.theta = model.theta[:, 1:] * (-1 if is_reversed else 1)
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

    @cached_property
    def classes(self) -> dict[int, str]:
        """The names of the commonest outputs."""
        counts = np.bincount(self._data.train.labels)[: len(self.theta)]
        outputs = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])
        return {output: self.outcome(output) for output in outputs.tolist()}

    @cached_property
    def sizes(self) -> dict[tuple[int, ...], float]:
        """Each column's and each pair's mean move, up or down."""
        moves = {sources: abs(self.moves(sources)).mean(axis=1) for sources in self.places}
        weights = self.rows.weights
        return {key: round(np.average(own, weights=weights), 6) for key, own in moves.items()}

    @cached_property
    def importance(self) -> Floats:
        result = np.zeros(len(self.model.schema.columns))
        for sources, size in self.sizes.items():
            result[list(sources)] += size / len(sources)
        return result

    def variances(self, x: Floats, places: Ints, output: int) -> Floats:
        """Of the log odds that each row of `x` adds, whose columns are the matrix's `places`."""
        covariance = self._covariances[output][np.ix_(places, places)]
        variances: Floats = np.maximum((x @ covariance * x).sum(axis=1), 0)
        return variances

    @cached_property
    def _covariances(self) -> dict[int, Floats]:
        """Laplace's approximation, with the penalty as the prior, for one class at a time."""
        table, schema = self._data.train, self._data.schema
        everything = np.ones(len(table.labels), bool)
        design_effect = Sample(schema, table, everything, seed=0).design_effect
        weights = self.model.filler.usable(self.rows.values)[0] * len(table.labels) / len(self.x)
        weights = weights if self.rows.weights is None else weights * self.rows.weights
        covariances = {}
        for output in self.classes:
            h = self._probabilities[:, output]
            curvature = weights * h * (1 - h) + 1e-12
            x = (self.x - np.average(self.x, axis=0, weights=curvature)) * curvature[:, None] ** 0.5
            precision = x.T @ x
            precision += np.diag(self._l2 + 1e-9 * precision.diagonal() + 1e-12)
            covariances[output] = design_effect * np.linalg.inv(precision)
        return covariances
