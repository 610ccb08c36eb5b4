"""Rules of two columns: what one value implies, what comes first, and what does not apply.

Candidates come from a sample of the rows. Their evidence is the chance that no row would break them
if the two columns had nothing to do with each other.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from gapfit.impute.learners.forest import Singles
from gapfit.impute.rules.rule import SURE, Part, Rule, is_sure
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import kernel

FEW_VALUES = 20  # a number with more is a measurement, of which only a spike is a kind of row
SPIKE = 0.1  # of the rows
ONE_WAY_ROWS = 100  # without an exception, which shows that under 3% of such rows are any
SHORT_SCALE = 5  # values; such scores fall into an order by mere association
CLOSE = 0.5  # standard deviations: how near a real bound some rows come, among the high ones too


def equivalences(values: Floats, levels: Ints) -> Iterator[Rule]:
    """One column has a value exactly where another has one of some values of its own."""
    columns, cells, holds, is_known = _kinds(values, levels)
    both, known = holds.T @ holds, holds.T @ is_known  # [a, b]: rows of a where b is, or is known
    is_of = (columns == np.unique(columns)[:, None]).astype(np.float32)  # [column, its kinds]
    is_mixed = (both > 0) & (both < known)
    is_exact = is_of @ is_mixed == 0  # [column, b]
    # Among many small levels, one may be exact by luck. So they count only if they all are.
    are_all_exact = ~is_exact @ is_of.T @ is_of == 0
    is_exact &= are_all_exact | (holds.sum(axis=0) >= SPIKE * is_known.sum(axis=0))
    seen = set()
    for place, b in np.argwhere(is_exact & (is_of @ both > 0)):
        kinds, column = np.flatnonzero(is_of[place]), int(columns[b])
        source = int(columns[kinds[0]])
        is_judged = ~np.isnan(values[:, source]) & (is_known[:, b] > 0)
        has_it = holds[is_judged, b] > 0
        # A rare level is all of one kind by chance, so it is no evidence.
        rows = known[kinds, b].sum() if levels[source] else len(has_it)
        inside = both[kinds, b].sum()
        outside = rows - (inside if levels[source] else has_it.sum())
        evidence = _apart(inside + outside, inside, outside) - len(kinds) * np.log(2)
        split = frozenset((source, column)), (has_it ^ has_it[0]).tobytes()
        if source != column and is_sure(evidence, is_of.size) and split not in seen:
            among = np.unique(values[is_judged, source][has_it])
            if levels[source] or len(among) <= FEW_VALUES:
                seen.add(split)
                parts = (
                    Part(source, 1, among=(*among.tolist(),)),
                    Part(column, -1, among=(cells[b],)),
                )
                yield Rule("equivalence", parts, low=0)


def implications(values: Floats, levels: Ints) -> Iterator[Rule]:
    """Where a yes/no column has one answer, another column always has the same value.

    Other one-way patterns are too often just a strong association, such as between two symptoms.
    """
    columns, cells, holds, is_known = _kinds(values, levels)
    both, known = holds.T @ holds, holds.T @ is_known
    is_flag = np.array([len(np.unique(own[own == own])) == 2 for own in values.T])[columns]
    is_implied = (both == known) & (both >= ONE_WAY_ROWS) & (columns[:, None] != columns)
    a, b = np.nonzero(is_implied & is_flag[:, None])
    rows = np.einsum("ij,ij->j", is_known[:, a], is_known[:, b])
    is_clear = is_sure(_apart(rows, both[a, b], rows - known[b, a]), len(columns) ** 2)
    for i, j in zip(a[is_clear], b[is_clear], strict=True):
        yield Rule(
            "implication",
            (
                Part(int(columns[i]), 1, among=(cells[i],)),
                Part(int(columns[j]), -1, among=(cells[j],)),
            ),
        )


def not_applicable(values: Floats, levels: Ints, is_gap: Mask) -> Iterator[tuple[Part, int]]:
    """A kind of row, and a column that it never has: a value, or a number's low or high end."""
    columns, cells, holds, is_known = _kinds(values, levels, fewest=3)
    has_cell, candidates = ~is_gap, (len(columns) + 2 * len(levels)) * int(is_gap.any(axis=0).sum())
    is_never = holds.T @ has_cell.astype(np.float32) == 0
    for kind, column in zip(*np.nonzero(is_never & has_cell.any(axis=0)), strict=True):
        known = is_known[:, kind] > 0
        evidence = _apart(known.sum(), holds[:, kind].sum(), has_cell[known, column].sum())
        if is_sure(evidence, candidates):
            yield Part(int(columns[kind]), 1, among=(cells[kind],)), int(column)
    for source in np.flatnonzero(levels == 0):
        if len(np.unique(values[:, source])) <= FEW_VALUES:
            continue
        ascending = np.argsort(values[:, source])[: np.count_nonzero(~np.isnan(values[:, source]))]
        for order in ascending, ascending[::-1]:
            ordered = values[order, source]
            for column in np.flatnonzero(~has_cell[order[: int(SURE / 2)]].any(axis=0)):
                if (edge := _empty_end(ordered, has_cell[order, column], candidates)) is not None:
                    within = (-np.inf, edge) if order is ascending else (edge, np.inf)
                    yield Part(int(source), 1, within=within), int(column)


def _empty_end(ordered: Floats, has_cell: Mask, candidates: int) -> float | None:
    """The last value of the run of gaps at the start, if that run ends abruptly.

    Gaps that merely grow likelier make runs too. So it is compared with the rows next to it alone.
    """
    run = int(np.argmax(ordered == ordered[has_cell.argmax()]))
    near = has_cell[: 4 * run]
    beside = min(near[run:].mean(), near[run : 2 * run].mean()) if run else 0
    return (
        ordered[run - 1]
        if is_sure(_apart(len(near), run, beside * (len(near) - run)), candidates)
        else None
    )


def orders(values: Floats, levels: Ints) -> Iterator[Rule]:
    """One number never exceeds another, though it comes close. Else each just keeps its range."""
    numeric = np.array(
        [j for j in np.flatnonzero(levels == 0) if len(np.unique(values[:, j])) > SHORT_SCALE], int
    )
    for a, b in numeric[np.argwhere(_never_above(np.ascontiguousarray(values[:, numeric].T)))]:
        first, second = values[~np.isnan(values[:, [a, b]]).any(axis=1)][:, [a, b]].T
        above = np.searchsorted(np.sort(second), first).mean() / len(first)
        near = np.quantile((second - first)[first >= np.quantile(first, 0.75)], 0.02)
        evidence = -len(first) * np.log1p(-above)
        if near <= CLOSE * first.std() and is_sure(evidence, len(numeric) ** 2):
            yield Rule("order", (Part(int(a), 1), Part(int(b), -1)))


@kernel
def _never_above(columns: Floats) -> Mask:
    """[a, b]: whether a is below b in some row, and above it in none."""
    never = np.zeros((len(columns), len(columns)), np.bool_)
    for a in range(len(columns)):
        for b in range(len(columns)):
            for row in range(columns.shape[1]):
                if columns[a, row] > columns[b, row]:
                    never[a, b] = False
                    break
                never[a, b] |= columns[a, row] < columns[b, row]
    return never


def _kinds(values: Floats, levels: Ints, fewest: int = 10) -> tuple[Ints, Floats, Singles, Singles]:
    """Each common value's column and cell, then by row whether it holds, and is known."""
    columns, cells = [], []
    for column, own in enumerate(values.T):
        distinct, counts = np.unique(own[~np.isnan(own)], return_counts=True)
        is_measured = not levels[column] and len(distinct) > FEW_VALUES
        common = distinct[counts >= max(fewest, SPIKE * counts.sum() * is_measured)]
        columns += [column] * len(common)
        cells += common.tolist()
    chosen = values[:, columns]
    holds, is_known = (own.astype(np.float32) for own in (chosen == cells, ~np.isnan(chosen)))
    return np.array(columns, np.int64), np.array(cells), holds, is_known


def _apart(rows: ArrayLike, some: ArrayLike, others: ArrayLike) -> Floats:
    """−log of the chance that two sets of these sizes, among `rows`, do not meet (Fisher)."""
    n, a, b = (np.asarray(own, np.float64) for own in (rows, some, others))
    ways = gammaln(n + 1) + gammaln(n - a - b + 1)
    return np.asarray(ways - gammaln(n - a + 1) - gammaln(n - b + 1))
