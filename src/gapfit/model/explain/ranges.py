"""Where a row's probability could land once its gaps were known, and which gap matters most."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # loads a part of itself on first use, so that a plain prediction starts sooner
from numpy.typing import NDArray

from gapfit.model.explain.contributions import Contributions
from gapfit.model.explain.copula import DRAWS, QUANTILES, Copula
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows

# The draws that stand at the 5% and 95% points.
ENDS = [DRAWS // 20, -1 - DRAWS // 20]


@dataclass(frozen=True)
class Surface:
    """What a pair adds to the scores."""

    sources: tuple[int, ...]
    knots: list[Floats]
    table: Floats  # (first knots, second knots, outputs)
    quantiles: Floats

    def hats(self, values: Floats) -> list[Floats]:
        """For each side, (rows, knots): the knots' weights in a linear interpolation."""
        places = (
            np.interp(values[:, column], knots, np.arange(len(knots)))[:, None]
            - np.arange(len(knots))
            for column, knots in zip(self.sources, self.knots, strict=True)
        )
        return [np.maximum(1 - abs(distances), 0) for distances in places]

    @cached_property
    def quantile_hats(self) -> list[Floats]:
        return self.hats(self.quantiles)

    @cached_property
    def by_quantiles(self) -> Floats:
        """(first's quantiles, second's quantiles, outputs)"""
        first, second = self.quantile_hats
        return second @ np.tensordot(first, self.table, 1)


@dataclass(frozen=True)
class Ranges:
    schema: Schema
    contributions: Contributions
    copula: Copula

    def of(self, rows: Rows, parts: Floats, predicted: Ints) -> tuple[Floats, Ints]:
        """For rows that all have gaps, and their contributions: the ends of each one's range, and
        the column to measure, or −1 where none would change anything.

        The range is of the single output's class or, with many, of the `predicted` class.
        """
        gap_rows, gap_columns = np.nonzero(np.isnan(rows.values))
        gaps = np.full(rows.values.shape, -1)
        gaps[gap_rows, gap_columns] = np.arange(len(gap_rows))
        drawn = self.copula.draw(rows.values)

        # (gaps, quantiles, outputs): how the scores would move if only that gap were known.
        moves = self._by_quantile[gap_columns]
        moves -= self.contributions.by_column(parts, self.schema)[gap_rows, gap_columns, None]
        scores = (parts.sum(axis=1) + self.contributions.baseline)[:, None]
        together = np.zeros((len(scores), DRAWS, scores.shape[2]))
        for pair in self._pairs:
            self._add_pair(pair, rows.filled, gaps, drawn, moves, together)
        moves = _at(moves, drawn)
        by_row = scipy.sparse.csr_array(
            (np.ones(len(gap_rows)), (gap_rows, np.arange(len(gap_rows))))
        )
        together += (by_row @ moves.reshape(len(moves), -1)).reshape(together.shape)

        if scores.shape[2] == 1:
            odds, together, moves = scores[:, :, 0], together[:, :, 0], moves[:, :, 0]
            ends = scipy.special.expit(np.sort(odds + together)[:, ENDS])
        else:
            p = scipy.special.softmax(
                (scores + together).swapaxes(1, 2).copy(), axis=1
            )  # faster this way round
            ends = np.sort(p[np.arange(len(p)), predicted])[:, ENDS]
            lead = _lead(p.mean(axis=2), predicted)[:, :, None]
            odds, together = (scores @ lead)[:, :, 0], (together @ lead)[:, :, 0]
            moves = (moves @ lead[gap_rows])[:, :, 0]

        # The best gap to measure brings the probability nearest to what it would be with all.
        side = np.where(odds > 0, -1, 1).astype(np.float32)  # the rarer one keeps its digits
        with_one = _rough_expit(side[gap_rows], odds[gap_rows] + moves)
        with_all = _rough_expit(side, odds + together)
        errors = np.full(gaps.shape, np.inf)
        errors[gap_rows, gap_columns] = np.where(
            np.vecdot(moves, moves) > 1e-12, abs(with_one - with_all[gap_rows]).sum(axis=1), np.inf
        )
        return ends, np.where(np.isfinite(errors).any(axis=1), errors.argmin(axis=1), -1)

    def _add_pair(
        self,
        pair: Surface,
        filled: Floats,
        gaps: Ints,
        drawn: Ints,
        moves: Floats,
        together: Floats,
    ) -> None:
        """Add a pair's share to `moves`, and to `together` what two gaps do beyond their sum."""
        rows = np.flatnonzero((gaps[:, pair.sources] >= 0).any(axis=1))
        first, second = pair.hats(filled[rows])
        along = np.tensordot(second, pair.table, (1, 1)), np.tensordot(first, pair.table, (1, 0))
        now = first[:, None] @ along[0]
        own_gaps = gaps[rows][:, pair.sources]
        has_both = own_gaps.min(axis=1) >= 0
        both_drawn = drawn[own_gaps[has_both].T]
        beyond = pair.by_quantiles[both_drawn[0], both_drawn[1]] - now[has_both]
        for side in range(2):
            has_gap = own_gaps[:, side] >= 0
            move = pair.quantile_hats[side] @ along[side][has_gap] - now[has_gap]
            moves[own_gaps[has_gap, side]] += move
            beyond -= _at(move[has_both[has_gap]], both_drawn[side])
        together[rows[has_both]] += beyond

    @cached_property
    def _by_quantile(self) -> Floats:
        """(columns, quantiles, outputs)"""
        rows = Rows(self.copula.quantiles, self.copula.quantiles)
        parts = self.contributions.of(rows)
        return self.contributions.by_column(parts, self.schema).transpose(1, 0, 2).copy()

    @cached_property
    def _pairs(self) -> list[Surface]:
        design, pairs = self.contributions.design, []
        for term, table in zip(
            design.terms, design.tables(self.schema, self.contributions.theta)[1], strict=True
        ):
            if len(term.sources) == 2:
                knots = [
                    np.arange(len(axis), dtype=float)
                    if self.schema.columns[j].levels
                    else np.array(axis)
                    for j, axis in zip(term.sources, term.axes(self.schema), strict=True)
                ]
                pairs.append(Surface(term.sources, knots, table, self.copula.quantiles))
        return pairs


def _at(tables: Floats, drawn: Ints) -> Floats:
    """(gaps, draws, outputs): each gap's table at its own draws."""
    starts = QUANTILES * np.arange(len(drawn))[:, None]
    return tables.reshape(-1, tables.shape[2]).take(starts + drawn, axis=0)


def _lead(p: Floats, predicted: Ints) -> Floats:
    """Weights that set the predicted class's score against its rivals', each by its chance."""
    is_predicted = np.arange(p.shape[1]) == predicted[:, None]
    rivals = np.where(is_predicted, 0, p + 1e-300)
    return np.asarray(is_predicted - rivals / rivals.sum(axis=1, keepdims=True))


def _rough_expit(side: NDArray[np.float32], odds: Floats) -> NDArray[np.float32]:
    """In single precision, which is several times faster."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-side * odds.astype(np.float32))))
