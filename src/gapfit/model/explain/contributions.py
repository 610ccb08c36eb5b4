"""A row's score, taken apart by source column or pair of columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy  # loads a part of itself on first use, so that a plain prediction starts sooner

from gapfit.support.arrays import Floats, Ints
from gapfit.support.threads import for_pieces
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows
from gapfit.terms.design import Design

BASELINE = "baseline"


@dataclass(frozen=True)
class Contributions:
    """A part is a column with all its terms, or a pair. Its mean over the training rows is 0."""

    design: Design
    theta: Floats

    @cached_property
    def parts(self) -> dict[tuple[int, ...], int]:
        """Each part's place, by its source columns. The pairs come last."""
        sources = sorted({term.sources for term in self.design.terms}, key=lambda s: (len(s), s))
        return {columns: place for place, columns in enumerate(sources)}

    @property
    def baseline(self) -> Floats:
        """The average training row's score, for each output."""
        return self.theta[:, 0] + self.theta[:, 1:] @ self._average

    def of(self, rows: Rows) -> Floats:
        """(rows, parts, outputs). With the baseline they sum to the scores."""

        def piece(part: slice) -> Floats:
            return np.asarray((self.design.matrix(rows.take(part)) - self._average) @ self._weights)

        count = len(rows.values)
        sums = np.vstack(for_pieces(piece, count, self.theta.shape[1]))
        return sums.reshape(count, len(self.parts), len(self.theta))

    def level_ranks(self, schema: Schema) -> list[Ints | None]:
        """Each category's levels, ranked by what they add to the score that they move most."""
        every = np.minimum(np.arange(schema.levels.max() + 1.0)[:, None], schema.levels)
        effects, ranks = self.by_column(self.of(Rows(every, every)), schema).round(7), []
        for column, count in enumerate(schema.levels):
            own = effects[: max(count, 1), column]
            order = own[:, np.ptp(own, axis=0).argmax()].argsort(kind="stable")
            ranks.append(order.argsort() if count else None)
        return ranks

    def by_column(self, parts: Floats, schema: Schema) -> Floats:
        """What `of` gave, as (rows, columns, outputs): no pairs, and 0 for an unused column."""
        columns = [sources[0] for sources in self.parts if len(sources) == 1]
        result = np.zeros((len(parts), len(schema.columns), parts.shape[2]))
        result[:, columns] = parts[:, : len(columns)]
        return result

    def frame(self, schema: Schema, values: Floats) -> pd.DataFrame:
        """What `of` gave, with names: a column a part, or with many classes a class and a part."""
        labels = {term.sources: term.label(schema) for term in self.design.terms}
        names = [labels[sources] for sources in self.parts]
        names = [f"{name} (column)" if name == BASELINE else name for name in names] + [BASELINE]
        baseline = np.broadcast_to(self.baseline, (len(values), 1, len(self.theta)))
        values = np.concatenate([values, baseline], axis=1)
        if len(self.theta) == 1:
            return pd.DataFrame(values[:, :, 0], columns=names)
        columns = pd.MultiIndex.from_product([schema.classes, names], names=["class", None])
        return pd.DataFrame(values.transpose(0, 2, 1).reshape(-1, len(columns)), columns=columns)

    @property
    def is_centred(self) -> bool:
        """Format 1 did not keep the average row of a model whose columns were not standardised."""
        return self.design.average is not None or bool(self.design.center.any())

    @property
    def _average(self) -> Floats:
        average = self.design.average
        return np.zeros_like(self.design.center) if average is None else average

    @cached_property
    def _weights(self) -> "scipy.sparse.csr_array":
        """θ, spread out so that one product sums each part's terms."""
        terms, outputs = self.design.terms, len(self.theta)
        part = np.repeat([self.parts[t.sources] for t in terms], [t.width for t in terms])
        output, column = np.indices(self.theta[:, 1:].shape).reshape(2, -1)
        places = column, part[column] * outputs + output
        return scipy.sparse.csr_array(
            (self.theta[:, 1:].ravel(), places), (len(part), len(self.parts) * outputs)
        )
