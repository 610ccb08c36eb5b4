"""Settle a row's gaps one by one, each within what the rules and the settled cells leave open."""

import numpy as np

from gapfit.impute.domain import Domain
from gapfit.impute.rules.rule import Part, Rule
from gapfit.support.arrays import Floats, Ints, Mask


def obeyed(
    values: Floats, proposals: Floats | None, levels: Ints, rules: list[Rule], order: list[int]
) -> Floats:
    """Without `proposals`, only the gaps that have one possible value are filled."""
    table = _Table(values, levels, rules, order)
    table.deduce(set(order))
    if proposals is None:
        return table.values
    for column in order:
        rows = np.flatnonzero(np.isnan(table.values[:, column]))
        table.values[rows, column] = table.nearest_allowed(column, rows, proposals[rows, column])
        table.deduce(table.mates(column))
    return np.where(np.isnan(table.values), proposals, table.values)


class _Table:
    def __init__(self, values: Floats, levels: Ints, rules: list[Rule], columns: list[int]) -> None:
        self.values, self.levels = values.copy(), levels
        self.domains = {column: Domain.of(values[:, column]) for column in columns}
        self.rules: dict[int, list[tuple[Rule, Part]]] = {column: [] for column in columns}
        for rule in rules:
            for part in rule.parts:
                self.rules[part.column].append((rule, part))

    def mates(self, column: int) -> set[int]:
        return {other for rule, _ in self.rules[column] for other in rule.columns} - {column}

    def deduce(self, waiting: set[int]) -> None:
        while waiting:
            waiting.remove(column := min(waiting))
            domain, rows = self.domains[column], np.flatnonzero(np.isnan(self.values[:, column]))
            cells = np.full(len(rows), np.nan)
            for rule, part in self.rules[column][::-1] if len(rows) else []:
                low, high, is_alone = self._room(rule, part, rows)
                if rule.kind == "equation":
                    cells = np.where(is_alone, domain.rounded(low), cells)
                elif part.is_test:
                    is_within = part.of(domain.values) != 0
                    for is_forced, left in (low > 0.5, is_within), (high < 0.5, ~is_within):
                        if left.sum() == 1:
                            cells[is_forced] = domain.values[left][0]
            if not np.isnan(cells).all():
                self.values[rows, column] = cells
                waiting |= self.mates(column)

    def nearest_allowed(self, column: int, rows: Ints, cells: Floats) -> Floats:
        """A cell that breaks a rule gives way to the nearest number or commonest level allowed."""
        rooms = [(part, *self._room(rule, part, rows)[:2]) for rule, part in self.rules[column]]

        def broken(cells: Floats, among: Ints | slice) -> Ints:
            count = np.zeros(np.broadcast_shapes(cells.shape, rows[among].shape), np.int64)
            for part, low, high in rooms:
                own = part.of(cells) / part.weight if part.is_test else cells
                count += (own < low[among] - 1e-9) | (own > high[among] + 1e-9)
            return count

        options, cells = self.domains[column].values, cells.copy()
        counts = np.bincount(np.searchsorted(options, self.values[:, column]))[: len(options)]
        step = len(options) // 1000 + 1
        options, counts = options[::step, None], counts[::step, None]
        wrong = np.flatnonzero(broken(cells, slice(None)))
        for among in np.array_split(wrong, len(wrong) // 1000 + 1):
            distance = 1 / (1 + counts) if self.levels[column] else abs(options - cells[among])
            cost = broken(options, among) + distance / (1 + distance.max(axis=0))
            cells[among] = options[cost.argmin(axis=0), 0]
        return cells

    def _room(self, rule: Rule, part: Part, rows: Ints) -> tuple[Floats, Floats, Mask]:
        """The least and greatest cell that the rule allows, and whether it is the rule's last gap.

        Another gap may yet take any value in its column's range.
        """
        least, greatest = np.zeros((2, len(rows)))
        is_alone = np.ones(len(rows), bool)
        for other in rule.parts:
            if other is not part:
                cells, could_be = (
                    self.values[rows, other.column],
                    other.of(self.domains[other.column].values),
                )
                least += np.where(np.isnan(cells), np.nanmin(could_be), other.of(cells))
                greatest += np.where(np.isnan(cells), np.nanmax(could_be), other.of(cells))
                is_alone &= ~np.isnan(cells)
        ends = part.cell(rule.low - greatest), part.cell(rule.high - least)
        return np.minimum(*ends), np.maximum(*ends), is_alone & ~np.isnan(least)
