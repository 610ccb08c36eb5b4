"""A table with what is certain about its gaps, and the way from mere proposals to possible rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gapfit.impute.domain import Domain
from gapfit.impute.rules import find
from gapfit.impute.rules.equations import equations, holds_but_for_rounding
from gapfit.impute.rules.groups import Groups
from gapfit.impute.rules.obey import obeyed
from gapfit.impute.rules.rule import Part, Rule, is_sure
from gapfit.support.arrays import Floats, Ints, Mask

SCREENED_ROWS = 3000
MOST_BLOCKS = 4  # models of one column


@dataclass(frozen=True)
class Structure:
    """`values` has the table's `width` columns, then further ones that only inform the fills."""

    values: Floats  # in which the gaps that follow from observed cells are filled
    levels: Ints
    width: int
    rules: list[Rule]
    groups: Groups
    is_constant: Mask  # by column: whether it never varies within a group
    flagged: list[int]  # the first further columns say where these have their gaps

    @classmethod
    def of(
        cls,
        values: Floats,
        levels: Ints,
        groups: Ints,
        is_gap: Mask | None = None,
    ) -> "Structure":
        """Given `is_gap`, gaps that may mean "does not apply" will stay empty."""
        width, grouped = len(levels), Groups.of(groups)
        rules, flagged = _rules(values, levels), []
        for kind, column in [] if is_gap is None else find.not_applicable(values, levels, is_gap):
            if np.isnan(values[:, kind.column]).mean() > 0.5:  # most rows' kind would be a guess
                continue
            flagged += [column] * (column not in flagged)
            flag = Part(width + flagged.index(column), -1, among=(1,))
            rules.append(Rule("not applicable", (kind, flag)))
        further = [(np.isnan(values[:, column]), 2) for column in flagged]
        if grouped.are_sites:
            further.append((grouped.of_row, len(grouped.sizes)))
        elif grouped.are_cases and np.ptp(grouped.sizes):
            further.append((1 / grouped.sizes[grouped.of_row], 0))
        values = np.column_stack([values, *(cells for cells, _ in further)])
        levels = np.array([*levels, *(count for _, count in further)], np.int64)
        is_constant = np.zeros(len(levels), bool)
        for column in range(width if len(grouped.sizes) < len(values) else 0):
            if is_sure(grouped.evidence_of_constancy(values[:, column]), 1):
                is_constant[column], values[:, column] = True, grouped.copied(values[:, column])
        values = obeyed(values, None, levels, rules, _coarsest_first(values, levels, rules))
        return cls(values, levels, width, rules, grouped, is_constant, flagged)

    @cached_property
    def order(self) -> list[int]:
        """The columns that still have gaps. Those that rules tie together come first."""
        tied, is_gap = _coarsest_first(self.values, self.levels, self.rules), np.isnan(self.values)
        is_open = np.asarray(is_gap.any(axis=0) & ~is_gap.all(axis=0))
        return [j for j in dict.fromkeys([*tied, *range(len(is_open))]) if is_open[j]]

    @cached_property
    def varying(self) -> list[int]:
        """The columns of which the other rows of a small group have something to tell."""
        return np.flatnonzero(~self.is_constant[: self.width] & self.groups.are_cases).tolist()

    def blocks(self, column: int, rows: Ints) -> Iterator[tuple[Ints, list[int]]]:
        """These gaps, split by the other gaps in their row that a rule will settle after them.

        A chain must not learn from those. Each would pin the other down, and neither would move.
        """
        later = self.order[self.order.index(column) + 1 :]
        ignored: dict[int, Mask] = {}
        for rule in self.rules:
            is_taken = np.zeros(len(rows), bool)
            for other in later[::-1] if column in rule.columns and rule.kind != "order" else []:
                if other in rule.columns:
                    is_last = np.isnan(self.values[rows, other]) & ~is_taken
                    ignored[other], is_taken = (
                        ignored.get(other, False) | is_last,
                        is_taken | is_last,
                    )
        if not ignored:
            yield rows, []
            return
        others, patterns = np.array(list(ignored)), np.column_stack(list(ignored.values()))
        _, block, sizes = np.unique(patterns, False, True, True, axis=0)
        block = np.minimum(np.argsort(np.argsort(-sizes, kind="stable"))[block], MOST_BLOCKS - 1)
        for own in np.unique(block):
            yield rows[block == own], others[patterns[block == own].any(axis=0)].tolist()

    def completed(self, proposals: Floats) -> Floats:
        """The table, with each gap as near its proposal as the groups and the rules allow."""
        proposals = proposals.copy()
        for column in np.flatnonzero(self.is_constant):
            gaps = np.flatnonzero(np.isnan(self.values[:, column]))
            proposals[gaps, column] = self.groups.as_first(proposals[gaps, column], gaps)
        proposals[self.is_void(self.values)] = np.nan  # or a rule would derive cells from them
        tied = _coarsest_first(self.values, self.levels, self.rules)
        table = obeyed(self.values, proposals, self.levels, self.rules, tied)
        return np.where(self.is_void(table), np.nan, table)[:, : self.width]

    def is_void(self, table: Floats) -> Mask:
        """The gaps that do not apply, as far as the cells of `table` tell."""
        is_void = np.zeros(table.shape, bool)
        for kind, flag in (rule.parts for rule in self.rules if rule.kind == "not applicable"):
            is_kind = (kind.of(table[:, kind.column]) == 1) & (table[:, flag.column] == 1)
            is_void[:, self.flagged[flag.column - self.width]] |= is_kind
        return is_void


def _rules(values: Floats, levels: Ints) -> list[Rule]:
    """Those that bear on a gap."""
    sample = values[:: len(values) // SCREENED_ROWS + 1]
    has_cells, has_gaps = ~np.isnan(sample).all(axis=0), np.isnan(values).sum(axis=0) > 0
    domains = {int(j): Domain.of(values[:, j]) for j in np.flatnonzero((levels == 0) & has_cells)}
    exact = [
        own for own in equations(sample, domains) if holds_but_for_rounding(own, values, domains)
    ]
    rules = exact
    for finder in (find.equivalences, find.implications, find.orders):
        for rule in finder(sample, levels):
            if has_gaps[rule.columns].any() and not any(_follows(rule, own) for own in rules):
                rules += [rule] * rule.holds(values)
    return [rule for rule in rules if has_gaps[rule.columns].any()]


def _follows(rule: Rule, known: Rule) -> bool:
    """Whether it says no more than a rule that is known."""
    if not {*rule.columns} <= {*known.columns}:
        return False
    if known.kind == "equation":  # a logarithm says nothing of zeros
        return rule.kind == "order" or not known.parts[0].is_log
    return rule.kind == "implication"


def _coarsest_first(values: Floats, levels: Ints, rules: list[Rule]) -> list[int]:
    """The columns of the rules. A fine number can make up for a coarse one, so it comes last."""

    def fineness(column: int) -> float:
        cells = values[:, column]
        return 0 if levels[column] else round(np.nanstd(cells) / Domain.of(cells).step, 6)

    return sorted(sorted({column for rule in rules for column in rule.columns}), key=fineness)
