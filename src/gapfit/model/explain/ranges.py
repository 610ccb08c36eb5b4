"""Where a row's probability could land once its gaps were known, and which gap matters most.

No draw goes through the design matrix: the scores are a sum of parts, so each gap's part is looked
up in a table over its column's quantiles.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # loads a part of itself on first use, so that a plain prediction starts sooner
from numpy.typing import NDArray

from gapfit.model.explain.contributions import Contributions
from gapfit.model.explain.copula import DRAWS, QUANTILES, Copula
from gapfit.model.explain.surface import Surface
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows

# The sorted draws that stand at the 5% and 95% points.
ENDS = [DRAWS // 20, -1 - DRAWS // 20]


class Moves(NamedTuple):
    """How far the scores move in each draw."""

    alone: Floats  # (gaps, draws, outputs): once that one gap is known
    together: Floats  # (rows, draws, outputs): once all of the row's are


@dataclass(frozen=True)
class Ranges:
    schema: Schema
    contributions: Contributions
    copula: Copula

    def of(self, rows: Rows, parts: Floats, predicted: Ints) -> tuple[Floats, Ints]:
        """The ends of each row's range, and the column to measure, or −1 if none would matter.

        Every row has a gap, and `parts` are its contributions. The range is that of the single
        output's class or, with many classes, of the `predicted` one.
        """
        is_gap = np.isnan(rows.values)
        scores = (parts.sum(axis=1) + self.contributions.baseline)[:, None]
        alone, together = self._moves(rows, parts)
        if scores.shape[2] == 1:
            ends = scipy.special.expit(np.sort((scores + together)[:, :, 0])[:, ENDS])
        else:
            by_class = (scores + together).swapaxes(1, 2).copy()  # twice as fast this way round
            p = scipy.special.softmax(by_class, axis=1)
            ends = np.sort(p[np.arange(len(p)), predicted])[:, ENDS]
            lead = _lead(p.mean(axis=2), predicted)[:, :, None]
            scores, together = scores @ lead, together @ lead
            alone = alone @ lead[is_gap.nonzero()[0]]
        return ends, _best_gaps(is_gap, scores[:, :, 0], alone[:, :, 0], together[:, :, 0])

    def _moves(self, rows: Rows, parts: Floats) -> Moves:
        gap_rows, gap_columns = np.isnan(rows.values).nonzero()
        numbers = np.arange(len(gap_rows))
        gaps = np.full(rows.values.shape, -1)  # each gap's number
        gaps[gap_rows, gap_columns] = numbers
        drawn = self.copula.draw(rows.values)

        by_quantile = self._by_quantile[gap_columns]
        by_quantile -= self.contributions.by_column(parts, self.schema)[gap_rows, gap_columns, None]
        together = np.zeros((len(gaps), DRAWS, parts.shape[2]))
        for surface in self._surfaces:
            pair_gaps, now = gaps[:, surface.sources], surface.at(rows.filled)[:, None]
            # Two gaps in one pair do more than the sum of what each does alone.
            has_both = pair_gaps.min(axis=1) >= 0
            both_drawn = drawn[pair_gaps[has_both].T]
            beyond = surface.grid[both_drawn[0], both_drawn[1]] - now[has_both]
            for side in range(2):
                has_gap = pair_gaps[:, side] >= 0
                move = surface.along(side, rows.filled[has_gap]) - now[has_gap]
                by_quantile[pair_gaps[has_gap, side]] += move
                beyond -= _at(move[has_both[has_gap]], both_drawn[side])
            together[has_both] += beyond

        alone = _at(by_quantile, drawn)
        sum_by_row = scipy.sparse.csr_array((np.ones(len(numbers)), (gap_rows, numbers)))
        together += (sum_by_row @ alone.reshape(len(alone), -1)).reshape(together.shape)
        return Moves(alone, together)

    @cached_property
    def _by_quantile(self) -> Floats:
        """(columns, quantiles, outputs): each column's contribution."""
        parts = self.contributions.of(Rows(self.copula.quantiles, self.copula.quantiles))
        return self.contributions.by_column(parts, self.schema).transpose(1, 0, 2).copy()

    @cached_property
    def _surfaces(self) -> list[Surface]:
        design = self.contributions.design
        _, tables = design.tables(self.schema, self.contributions.theta)
        return [
            Surface.of(self.schema, term, table, self.copula.quantiles)
            for term, table in zip(design.terms, tables, strict=True)
            if len(term.sources) == 2
        ]


def _at(tables: Floats, drawn: Ints) -> Floats:
    """(gaps, draws, outputs): each gap's table over the quantiles, at its own draws."""
    starts = QUANTILES * np.arange(len(drawn))[:, None]
    return tables.reshape(-1, tables.shape[2]).take(starts + drawn, axis=0)


def _lead(p: Floats, predicted: Ints) -> Floats:
    """Weights that set the predicted class's score against its rivals', each by its chance."""
    is_predicted = np.arange(p.shape[1]) == predicted[:, None]
    rivals = np.where(is_predicted, 0, p + 1e-300)
    return np.asarray(is_predicted - rivals / rivals.sum(axis=1, keepdims=True))


def _best_gaps(is_gap: Mask, log_odds: Floats, alone: Floats, together: Floats) -> Ints:
    """The gap that alone brings a row's probability nearest to where all of them would."""
    gap_rows = is_gap.nonzero()[0]
    # Single precision is several times faster, and keeps enough digits of the less likely class.
    sign = np.where(log_odds > 0, 1, -1).astype(np.float32)

    def chance(score: Floats, sign: NDArray[np.float32]) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            return np.asarray(1 / (1 + np.exp(sign * score.astype(np.float32))))

    with_one = chance(log_odds[gap_rows] + alone, sign[gap_rows])
    distances = abs(with_one - chance(log_odds + together, sign)[gap_rows]).sum(axis=1)
    errors = np.full(is_gap.shape, np.inf)
    errors[is_gap] = np.where(np.vecdot(alone, alone) > 1e-12, distances, np.inf)
    return np.where(np.isfinite(errors).any(axis=1), errors.argmin(axis=1), -1)
