"""The chains: each visits the incomplete columns in turn, until it has forgotten its random start.

A visit fits the column's model under random row weights, which draws it from its posterior (Newton
and Raftery 1994), and gives each gap an observed value from a bin that this model draws.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gapfit.impute.domain import Domain
from gapfit.impute.draws.bins import Bins
from gapfit.impute.draws.conditional import Conditional, Terms
from gapfit.impute.draws.selection import MOST_LINEAR, Menu
from gapfit.impute.learners.linear import RELATED, Expansion, related
from gapfit.impute.rules.structure import Structure
from gapfit.impute.settings import Shift
from gapfit.support.arrays import Floats, Ints, Mask

FEWEST_ROUNDS = 4  # twice as many with groups, whose rows lean on each other's draws
SAMPLED_ROWS = 5000  # that a model learns from, until the last round
MOST_TURNS = 6  # in which a group's gaps are drawn, one after another
TAILS = 3  # the degrees of freedom of the prior on θ
MEMORY = 0.1  # the correlation with its start that a chain may keep


class Draw(NamedTuple):
    table: Floats
    trace: (
        Floats  # (rounds, columns): the drawn cells' mean, or the commonest level's share in them
    )
    is_stuck: Mask  # by column: whether its draws still resemble the chain's random start


@dataclass(frozen=True)
class Visit:
    column: int
    menu: Menu
    known: Ints  # the places among the column's observed rows to learn from
    turns: list[Ints]  # the rows to draw


class Sampler:
    """Draws complete tables. Every model reads the `heeded` columns, such as the outcome."""

    def __init__(
        self,
        structure: Structure,
        heeded: Iterable[int],
        shifts: Sequence[Shift],
        rounds: int,
        seed: int,
    ) -> None:
        self.structure, self.shifts, self.seed = structure, shifts, seed
        values, levels = structure.values, structure.levels
        self.bins = [
            Bins.of(cells, count > 0) for cells, count in zip(values.T, levels, strict=True)
        ]
        is_open = np.isnan(values) & ~structure.is_void(values)
        self.gaps = {
            j: np.flatnonzero(is_open[:, j]) for j in structure.order if is_open[:, j].any()
        }
        # `z` holds ones, each column's scores, then the group's means of the straight ones.
        self.starts = np.cumsum([1, *(len(bins.degrees) for bins in self.bins)])
        owners = np.repeat(np.arange(-1, len(levels)), np.diff(self.starts, prepend=0))
        degrees = np.concatenate([[0], *(bins.degrees for bins in self.bins)])
        self.averaged = np.flatnonzero((degrees == 1) & np.isin(owners, structure.varying))
        self.owners, self.degrees = (
            np.append(own, own[self.averaged]) for own in (owners, degrees)
        )
        self.visits = list(self._plan(heeded))
        self.fewest_rounds = FEWEST_ROUNDS * (2 if len(self.averaged) else 1)
        self.most_rounds = max(3 * rounds, self.fewest_rounds)
        # One rough fit starts all chains, and saves each of them Newton's first steps.
        pilot = Chain(self, np.random.default_rng([seed, 4]))
        self.first_terms = [pilot.rough_fit(visit) for visit in self.visits]

    def draw(self, number: int) -> Draw:
        chain = Chain(self, np.random.default_rng([self.seed, 3, number]))
        start, terms, trace = chain.drawn_scores(), list(self.first_terms), []
        for visit, own in zip(self.visits, terms, strict=True):
            chain.refill(visit, chain.model(visit, True), own, ())
        is_last = False
        while not is_last:
            trace.append(chain.means())
            is_mixed = len(trace) + 1 >= self.fewest_rounds and not chain.remembers(start).any()
            is_last = is_mixed or len(trace) + 1 >= self.most_rounds
            terms = [chain.visit(*pair, is_last) for pair in zip(self.visits, terms, strict=True)]
        is_stuck = chain.remembers(start) & (not is_mixed)
        table = self.structure.completed(chain.shifted())
        width = table.shape[1]
        return Draw(table, np.array([*trace, chain.means()])[:, :width], is_stuck[:width])

    def _plan(self, heeded: Iterable[int]) -> Iterator[Visit]:
        structure, owners = self.structure, self.owners
        is_mean = np.arange(len(owners)) >= self.starts[-1]
        vital = [*heeded, *range(structure.width, len(self.bins))]
        sources = _sources(structure, self.bins)
        for column, gaps in self.gaps.items():
            bins, groups = self.bins[column], structure.groups
            if not len(bins.degrees):  # it has one bin
                continue
            known = np.arange(len(bins.rows))
            if structure.is_constant[column]:  # one row speaks for its group
                known = np.unique(groups.of_row[bins.rows], return_index=True)[1]
                gaps = gaps[np.unique(groups.of_row[gaps], return_index=True)[1]]
            is_vital = np.where(is_mean, owners == column, np.isin(owners, vital))
            is_read = is_vital | np.isin(owners, sources[column]) & (is_mean | (owners != column))
            # Many levels by many sites are too many terms to be surely in. They must earn a place.
            widths = np.bincount(owners[is_vital & (self.degrees == 1)], minlength=len(self.bins))
            is_vital &= widths[owners] * np.sum(bins.degrees == 1) <= MOST_LINEAR
            is_read[self.starts[column] : self.starts[column + 1]] = False
            for flag in range(structure.width, structure.width + len(structure.flagged)):
                # Gaps that always come with this column's need not mean "does not apply".
                is_read[owners == flag] &= not structure.values[gaps, flag].all()
            is_read &= self._varies(np.flatnonzero(is_read), bins.rows)
            for rows, ignored in structure.blocks(column, gaps):
                inputs = np.flatnonzero(is_read & (is_mean | ~np.isin(owners, ignored)))
                turn = groups.turns(rows) % (MOST_TURNS if column in structure.varying else 1)
                turns = [rows[turn == own] for own in np.unique(turn)]
                yield Visit(column, Menu(bins, inputs, self.degrees, is_vital), known, turns)

    def _varies(self, inputs: Ints, rows: Ints) -> Mask:
        """A level that the rows never have tells nothing, and would only get a random weight."""
        varies, is_among = (
            np.ones(len(self.owners), bool),
            np.zeros(len(self.structure.values), bool),
        )
        is_among[rows] = True
        for column in np.unique(self.owners[inputs]):
            bins, own = self.bins[column], slice(*self.starts[column : column + 2])
            if self.structure.levels[column] or len(bins.counts) == 2:
                seen = np.bincount(bins.of_row, is_among[bins.rows]) > 0
                varies[own] = seen.all() if len(seen) <= 2 else seen
        return varies


class Chain:
    """One draw in the making. Each gap holds a donor: a place among its column's observed rows."""

    def __init__(self, sampler: Sampler, random: np.random.Generator) -> None:
        self.sampler, self.random, self.groups = sampler, random, sampler.structure.groups
        self.z = np.zeros((len(sampler.owners), len(sampler.structure.values)))
        self.z[0] = 1
        self.donors: dict[int, Ints] = {}
        for column, bins in enumerate(sampler.bins):
            self.z[sampler.starts[column] : sampler.starts[column + 1], bins.rows] = bins.row_scores
            gaps = sampler.gaps.get(column, bins.rows[:0])
            self.donors[column] = np.empty(len(gaps), np.int64)
            self._put(column, gaps, random.integers(max(len(bins.rows), 1), size=len(gaps)))

    def rough_fit(self, visit: Visit) -> Terms:
        terms = visit.menu.start()
        precision = visit.menu.scales(terms.parts) ** -2.0
        return self.model(visit, True).fit(terms, 0 * precision, precision)[0]

    def visit(self, visit: Visit, terms: Terms, is_last: bool) -> Terms:
        model, bins = self.model(visit, not is_last), visit.menu.bins
        terms, unexplained = visit.menu.redraw(model, terms, self.random)
        weights = self.groups.bootstrap(self.random)
        counts = np.bincount(bins.of_row, weights[bins.rows]).astype(float)
        model = Conditional(bins, counts, self.z, model.rows, model.observed, weights[model.rows])
        # Where the rows say nothing, as under separation, the prior's own spread must show.
        scales = visit.menu.scales(terms.parts)
        center = self.random.normal(0, scales / 2)
        # Student's prior, as a normal one that widens for a large θ (Gelman et al. 2008).
        variances = (TAILS * (scales / unexplained) ** 2 + terms.theta**2) / (TAILS + 1)
        drawn, _ = model.fit(terms, center, 1 / variances)
        self.refill(visit, model, drawn, self.sampler.shifts if is_last else ())
        return drawn

    def model(self, visit: Visit, is_rough: bool) -> Conditional:
        bins, known = visit.menu.bins, visit.known
        if is_rough and len(known) > SAMPLED_ROWS:
            known = np.sort(self.random.choice(known, SAMPLED_ROWS, replace=False))
        rows, observed = bins.rows[known], bins.of_row[known]
        return Conditional(
            bins, bins.counts.astype(float), self.z, rows, observed, np.ones(len(rows))
        )

    def refill(
        self, visit: Visit, model: Conditional, terms: Terms, shifts: Sequence[Shift]
    ) -> None:
        bins, column, tilt = model.bins, visit.column, np.ones(len(model.counts))
        for shift in shifts:
            if shift.column == column and shift.level is not None:
                cells = self.sampler.structure.values[bins.rows, column]
                tilt[bins.of_row[cells == shift.level]] *= shift.amount
        for rows in visit.turns:
            for_bin, for_donor = self.random.random((2, len(rows)))
            self._put(column, rows, bins.donors(model.draw(terms, rows, tilt, for_bin), for_donor))

    def _put(self, column: int, rows: Ints, donors: Ints) -> None:
        sampler, own = self.sampler, self.donors[column]
        if len(rows):
            gaps, (start, stop) = sampler.gaps[column], sampler.starts[column : column + 2]
            own[np.searchsorted(gaps, rows)] = donors
            if sampler.structure.is_constant[column]:
                own[:] = self.groups.as_first(own, gaps)
            self.z[start:stop, gaps] = sampler.bins[column].row_scores[:, own]
        for place in np.flatnonzero(sampler.owners[sampler.averaged] == column):
            mean = self.groups.mean_of_others(self.z[sampler.averaged[place]])
            self.z[sampler.starts[-1] + place] = mean

    def cells(self, column: int) -> Floats:
        rows = self.sampler.bins[column].rows[self.donors[column]]
        return self.sampler.structure.values[:, column].take(rows)

    def means(self) -> Floats:
        means = np.full(len(self.donors), np.nan)
        for column in self.sampler.gaps:
            bins, is_category = self.sampler.bins[column], self.sampler.structure.levels[column]
            is_commonest = bins.of_row[self.donors[column]] == bins.counts.argmax()
            means[column] = np.mean(is_commonest if is_category else self.cells(column))
        return means

    def drawn_scores(self) -> dict[int, Floats]:
        """For each incomplete column: its straight scores in the gaps, about their means."""
        scores = {}
        for column in self.sampler.gaps:
            bins = self.sampler.bins[column]
            drawn = bins.row_scores[bins.degrees == 1][:, self.donors[column]]
            scores[column] = drawn - drawn.mean(axis=1, keepdims=True)
        return scores

    def remembers(self, start: dict[int, Floats]) -> Mask:
        """By column: whether its draws correlate with the start, clearly and beyond chance."""
        remembers = np.zeros(len(self.donors), bool)
        chance = np.sqrt(2 * np.log(100 * max(len(start), 1)))  # in standard errors, for any column
        for column, now in self.drawn_scores().items():
            agreement = (now * start[column]).sum(axis=0)
            if self.sampler.structure.is_constant[column]:
                agreement = np.bincount(self.groups.of_row[self.sampler.gaps[column]], agreement)
            clear = MEMORY * np.linalg.norm(now) * np.linalg.norm(start[column])
            remembers[column] = (
                agreement.sum() > max(clear, chance * np.linalg.norm(agreement)) + 1e-9
            )
        return remembers

    def shifted(self) -> Floats:
        """The table. Shifts are rounded at random to their column's steps, to keep their mean."""
        table = self.sampler.structure.values.copy()
        for column, gaps in self.sampler.gaps.items():
            table[gaps, column] = self.cells(column)
        for column, amount, level in self.sampler.shifts:
            if level is None and column in self.sampler.gaps:
                gaps, domain = self.sampler.gaps[column], Domain.of(table[:, column])
                steps = np.floor(
                    amount / domain.step + self.random.uniform(1e-9, 1 - 1e-9, len(gaps))
                )
                table[gaps, column] = (table[gaps, column] + steps * domain.step).round(
                    domain.decimals
                )
        return table


def _sources(structure: Structure, bins: list[Bins]) -> list[Ints]:
    """For each column, those that its model may read: all, or in a wide table the related ones."""
    if len(bins) <= RELATED:
        return [np.arange(len(bins))] * len(bins)
    values, levels = structure.values.copy(), structure.levels.copy()
    for column in np.flatnonzero(levels):
        own = bins[column]
        values[own.rows, column], levels[column] = own.of_row, len(own.counts)
    expansion = Expansion.of(values, levels)
    return [expansion.owners[own[own > 0]] for own in related(expansion, expansion.expand(values))]
