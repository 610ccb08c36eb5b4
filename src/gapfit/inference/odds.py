"""Odds ratios with intervals that allow for the gaps, by multiple imputation.

The imputations here see the label. So they stay inside this module, away from the model.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gapfit.impute.multiple import draw_table
from gapfit.inference.pooling import FIGURES, pool
from gapfit.inference.unpenalised import Estimate, estimate
from gapfit.logistic.objective import Problem
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.progress import progress_bar
from gapfit.support.threads import one_blas_thread, parallel_map
from gapfit.support.words import counted, listed
from gapfit.tables.table import Dataset, Finding, Schema, Table
from gapfit.terms.contract import Rows, Term
from gapfit.terms.design import unscaled_matrix
from gapfit.terms.levels import Levels
from gapfit.terms.number import Number

FIRTH_BELOW = 5  # rows of the rarest class for each term
FEWEST_ROWS = 5  # or groups of rows, behind a term
MOST_COEFFICIENTS = 1000

NOT_ESTIMABLE = "cannot be estimated"
TOO_FEW_ROWS = f"fewer than {FEWEST_ROWS} rows, or groups of rows, have it"
TOO_MANY_TERMS = "too many terms for the rows of the rarest class"
TOO_LARGE = f"more than {MOST_COEFFICIENTS:,} coefficients"
UNDETERMINED = "the table cannot tell it from other terms"
BENT = "its shape is bent, so this is only an average per unit"


@one_blas_thread()
def odds_ratios(
    data: Dataset, imputations: int, rounds: int, seed: int, bent: Collection[str] = ()
) -> pd.DataFrame:
    """A row for each term and class: per unit of a number, or against the commonest level.

    `bent` names the numeric columns whose effect is known not to be a straight line.
    """
    schema, train = data.schema, data.train
    terms, about = _terms(schema, train)
    classes = list(schema.classes)
    if len(classes) == 2 and schema.positive == 1:  # the reference class goes last
        classes, train = classes[::-1], replace(train, labels=1 - train.labels)
    figures = partial(_figures, terms, len(classes))

    complete = train.take(np.flatnonzero(~np.isnan(train.values).any(axis=1)))
    table = on_complete = figures(complete, lambda _: complete.values, 1)
    if len(complete.labels) < len(train.labels):
        table = figures(train, _imputer(schema, train, rounds, seed), imputations)

    about = pd.concat([about.assign(**{"class": name}) for name in classes[:-1]], ignore_index=True)
    table = table.join(on_complete[FIGURES[:3]].add_prefix("complete_case_")).join(about)
    table["against_class"] = classes[-1]
    table.loc[
        table["column"].isin(bent) & (table["level"] == "") & (table["note"] == ""), "note"
    ] = BENT
    first = ["term", *FIGURES, "class", "against_class", "against_level", "method"]
    return table[[*first, *table.filter(like="complete_case_"), "column", "level", "note"]]


def odds_findings(table: pd.DataFrame) -> Iterator[Finding]:
    """Why the table of `odds_ratios` lacks some or all of its figures."""
    terms = counted(table["term"].nunique(), "term")
    if table["note"].isin([TOO_MANY_TERMS, TOO_LARGE]).any():
        is_large = (table["note"] == TOO_LARGE).any()
        yield Finding(
            "odds_unreadable",
            f"The odds ratios cannot be read: {terms} "
            + (f"give {TOO_LARGE}." if is_large else "are too many for the rarest class."),
            "Each term needs several rows of every class, or its ratio is mostly chance. The "
            "model's predictions and scores are not affected.",
            "Name the few columns that you want ratios for, with data.use.",
        )
    elif len(rare := table.loc[table["note"] == TOO_FEW_ROWS, "term"].unique()):
        names = listed([f'"{term}"' for term in rare])
        yield Finding(
            "odds_of_few_rows",
            f"Too few rows have {names} to give an odds ratio.",
            f"A ratio from fewer than {FEWEST_ROWS} rows would describe those rows alone.",
            "If you need one, merge the rare values with related ones.",
        )


def _terms(schema: Schema, train: Table) -> tuple[list[Term], pd.DataFrame]:
    """The terms, and a row about each of their columns. The commonest level is the reference."""
    terms: list[Term] = []
    about = []
    for index, column in enumerate(schema.columns):
        if not column.levels:
            terms.append(Number(index))
            about.append((column.name, column.name, "", ""))
            continue
        cells = train.values[:, index]
        seen = cells == cells
        weights = None if train.weights is None else train.weights[seen]
        commonest = int(np.bincount(cells[seen].astype(int), weights, minlength=1).argmax())
        others = tuple(level for level in range(len(column.levels)) if level != commonest)
        terms.append(Levels(index, others))
        about += [
            (name, column.name, column.levels[level], column.levels[commonest])
            for name, level in zip(terms[-1].names(schema), others, strict=True)
        ]
    return terms, pd.DataFrame(about, columns=["term", "column", "level", "against_level"])


def _figures(
    terms: list[Term], n_classes: int, train: Table, filled: Callable[[int], Floats], count: int
) -> pd.DataFrame:
    """The figures from `count` filled tables, all fitted by one method, and a note on each."""
    is_rare = _is_rare(terms, train)
    rows, units, width = len(train.labels), len(np.unique(train.groups)), len(is_rare)
    rarest, unknowns = (
        np.bincount(train.labels, minlength=n_classes).min(),
        (n_classes - 1) * (width + 1),
    )
    # Weights say how much a row counts, not how many were observed, so their unit cannot matter.
    weights = None if train.weights is None else train.weights * rows / train.weights.sum()
    is_robust = units < rows or weights is not None
    freedom: float = rows - unknowns
    if is_robust:
        freedom = min(freedom, units - 1)
    elif count == 1:  # the usual normal theory
        freedom = np.inf

    def fit(firth: bool, number: int) -> Estimate | None:
        values = filled(number)
        x = unscaled_matrix(terms, Rows(values, values))
        problem = Problem(x, train.labels, n_classes, 0.0, weights)
        return estimate(problem, firth, train.groups if is_robust else None, count)

    table, method = pd.DataFrame(np.nan, range(unknowns - n_classes + 1), FIGURES), ""
    if rarest <= width or unknowns > rows / 2:
        return table.assign(method=NOT_ESTIMABLE, note=TOO_MANY_TERMS)
    if unknowns > MOST_COEFFICIENTS:
        return table.assign(method=NOT_ESTIMABLE, note=TOO_LARGE)
    for firth in [] if is_rare.all() else [True] if rarest < FIRTH_BELOW * width else [False, True]:
        if estimates := _fit_all(partial(fit, firth), count, rows * width):
            table, method = pool(estimates, freedom), "Firth" if firth else "maximum likelihood"
            break
    is_rare = np.tile(is_rare, n_classes - 1)
    table.loc[is_rare] = np.nan
    is_absent = table["odds_ratio"].isna()
    note = np.select([is_rare, is_absent], [TOO_FEW_ROWS, UNDETERMINED], "")
    return table.assign(method=np.where(is_absent, NOT_ESTIMABLE, method), note=note)


def _fit_all(fit: Callable[[int], Estimate | None], count: int, cells: int) -> list[Estimate]:
    """An estimate from each table, or none at all."""
    estimates = []
    with progress_bar("Odds ratios", count) as bar:
        for result in parallel_map(fit, range(count), cells):
            if result is None:
                return []
            estimates.append(result)
            bar.update()
    return estimates


def _is_rare(terms: list[Term], train: Table) -> Mask:
    """For each column of the terms: do too few groups have any but its commonest value?"""
    x = unscaled_matrix(terms, Rows(train.values, train.values))
    sources = np.repeat([term.column for term in terms], [term.width for term in terms])
    counts = []
    for cells, source in zip(x.T, sources, strict=True):
        seen = ~np.isnan(train.values[:, source])
        # A value that nearly all rows share is also the median.
        differs = seen & (cells != np.median(cells[seen])) if seen.any() else seen
        counts.append(len(np.unique(train.groups[differs])))
    return np.array(counts) < FEWEST_ROWS


def _imputer(schema: Schema, train: Table, rounds: int, seed: int) -> Callable[[int], Floats]:
    """Gives the filled table of each number. Whatever the analysis uses must inform the fills."""
    values = np.column_stack([train.values, train.labels])
    values[:, np.isnan(values).all(axis=0)] = 0
    levels = np.append(schema.levels, len(schema.classes))
    extra = [] if train.weights is None else [np.log(train.weights)]
    if len(np.unique(train.groups)) < 0.9 * len(values):
        extra += _group_means(values, levels, train.groups)
    values, levels = np.column_stack([values, *extra]), np.pad(levels, (0, len(extra)))

    def draw(number: int) -> Floats:
        random = np.random.default_rng([seed, 3, number])
        return draw_table(values, levels, train.groups, rounds, random)

    return draw


def _group_means(values: Floats, levels: Ints, groups: Ints) -> Iterator[Floats]:
    """Of each number and each level, what the other rows of a row's group show on average.

    Fills that ignore the group make its rows look independent, and the intervals too narrow.
    """
    for cells, count in zip(values.T, levels, strict=True):
        seen = cells == cells
        others = np.bincount(groups, seen)[groups] - seen
        for term in [cells == level for level in range(1, count)] if count else [cells]:
            deviation = np.where(seen, term - term[seen].mean(), 0)
            yield (np.bincount(groups, deviation)[groups] - deviation) / np.maximum(others, 1)
