"""The rows that a form learns from: a split's training rows, plainly filled, or some of them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from gapfit.impute import mean
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import column_moments
from gapfit.tables.table import Schema, Table
from gapfit.terms.contract import Rows, Term
from gapfit.terms.design import learn_terms, unscaled_matrix
from gapfit.terms.rare import FEW_ROWS, are_rare

MOST_ROWS, MOST_CELLS = 30_000, 1_000_000


@dataclass(frozen=True)
class Sample:
    """Nothing is computed until a form asks for it."""

    schema: Schema
    table: Table
    training: Mask
    seed: int

    @cached_property
    def labels(self) -> Ints:
        return self.table.labels[self._chosen]

    @cached_property
    def rows(self) -> Rows:
        """Their weights are what each is worth as evidence: 1 for an independent row."""
        values = self.table.values[self._chosen]
        typical, _ = mean.typical_values(values, self.schema.levels)
        is_plain = (self.worth == 1).all()
        return Rows(values, mean.Filler(typical).fill(values), None if is_plain else self.worth)

    def terms(self, kinds: tuple[str, ...]) -> list[Term]:
        """Those of these kinds that the rows call for, and that enough rows bear on."""
        terms = learn_terms(kinds, self.schema, self.rows, list(range(len(self.schema.columns))))
        if not (narrow := [term for term in terms if term.width <= FEW_ROWS + 2]):
            return terms
        is_rare = are_rare(narrow, self.rows, unscaled_matrix(narrow, self.rows))
        rare = set(compress(narrow, is_rare))
        return [term for term in terms if term not in rare]

    @cached_property
    def worth(self) -> Floats:
        return self._weights / self.design_effect

    @cached_property
    def design_effect(self) -> float:
        """How much weight is worth one independent row (Rao and Scott 1981).

        Survey weights in the thousands, or a patient's near copies, are not that much evidence.
        """
        _, groups = np.unique(self.table.groups[self._chosen], return_inverse=True)
        if self.table.weights is None and groups.max() + 1 == len(groups):
            return 1.0
        values, weights = self.table.values[self._chosen], self._weights
        _, center, spread = column_moments(values, weights)
        is_commonest = self.labels == np.bincount(self.labels, weights).argmax()
        residuals = is_commonest - np.average(is_commonest, weights=weights)
        scores = np.nan_to_num((values - center) / spread) * residuals[:, None]
        # What all rows share is an effect, and no likeness within their groups.
        scores -= np.average(scores, axis=0, weights=weights)
        squares = (scores**2).sum(axis=1) + 1e-12
        together = sum((np.bincount(groups, weights * score) ** 2).sum() for score in scores.T)
        return float(f"{max(together, weights**2 @ squares) / (weights @ squares):.6g}")

    @cached_property
    def _chosen(self) -> Ints:
        """A long table gives up rows of its common classes, which moves only the intercepts."""
        rows = np.flatnonzero(self.training)
        most = min(MOST_ROWS, max(MOST_CELLS // len(self.schema.columns), MOST_ROWS // 10))
        if len(rows) <= most:
            return rows
        rows = np.random.default_rng(self.seed).permutation(rows)
        by_class = [rows[self.table.labels[rows] == k] for k in range(len(self.schema.classes))]
        return np.sort(np.concatenate([own[: most // len(by_class)] for own in by_class]))

    @property
    def _weights(self) -> Floats:
        weights = self.table.weights
        return np.ones(len(self._chosen)) if weights is None else weights[self._chosen]
