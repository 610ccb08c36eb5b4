"""Odds ratios with intervals that own up to the gaps: multiple imputation and Rubin's rules.

The imputations here see the label. So they stay inside this module, away from the model.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from gapfit.impute.multiple import draw_table
from gapfit.inference.unpenalised import Estimate, estimate
from gapfit.support.arrays import Floats, Ints
from gapfit.support.progress import progress_bar
from gapfit.support.threads import one_blas_thread, parallel_map
from gapfit.tables.table import Dataset
from gapfit.terms.contract import Rows, Term
from gapfit.terms.design import unscaled_matrix
from gapfit.terms.levels import Levels
from gapfit.terms.number import Number

FIRTH_BELOW = 5  # rows of the rarest class for each term
FEWEST_OBSERVED = 5  # rows, or groups of rows, behind a term
MOST_COEFFICIENTS = 1000
NOT_ESTIMABLE = "cannot be estimated"


@one_blas_thread()
def odds_ratios(data: Dataset, imputations: int, rounds: int, seed: int) -> pd.DataFrame:
    """A row for each term and class: per unit of a number, or against the commonest level."""
    schema, values = data.schema, data.train.values
    classes, labels, groups = list(schema.classes), data.train.labels, data.train.groups
    if len(classes) == 2 and schema.positive == 1:  # the reference class goes last
        classes, labels = classes[::-1], 1 - labels
    terms, about = _terms(data)

    def design(table: Floats) -> Floats:
        return unscaled_matrix(terms, Rows(table, table))

    is_complete = ~np.isnan(values).any(axis=1)
    shape = len(classes) - 1, len(about)
    on_complete, method = _pool(
        lambda _: design(values[is_complete]), 1, labels[is_complete], groups[is_complete], shape
    )
    table = on_complete.copy()
    if not is_complete.all():
        table, method = _pool(
            lambda number: design(_draw(data, rounds, seed, number)),
            imputations,
            labels,
            groups,
            shape,
        )
    table.insert(0, "term", np.tile(about["term"], shape[0]))
    is_thin = np.tile(about["observed"] < FEWEST_OBSERVED, shape[0])
    table.iloc[is_thin, 1:] = np.nan
    table["class"], table["against_class"] = np.repeat(classes[:-1], shape[1]), classes[-1]
    table["against_level"] = np.tile(about["reference"], shape[0])
    table["method"] = np.where(table["odds_ratio"].isna(), NOT_ESTIMABLE, method)
    on_complete = on_complete[["odds_ratio", "ci_low", "ci_high"]]
    return table.join(on_complete.mask(pd.Series(is_thin), axis=0).add_prefix("complete_case_"))


def rubin(estimates: list[Estimate], freedom: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Pooled coefficient, its error, its degrees of freedom, and the share of information missing.

    `freedom` is what one complete table would have (Barnard and Rubin 1999).
    """
    m, coefficients = len(estimates), np.array([each.coefficients for each in estimates])
    within = np.mean([each.variances for each in estimates], axis=0)
    if m == 1:  # nothing was missing
        return coefficients[0], np.sqrt(within), np.full(within.shape, freedom), 0 * within
    between = (1 + 1 / m) * coefficients.var(axis=0, ddof=1)
    share = between / (within + between)
    observed = (freedom + 1) / (freedom + 3) * freedom * (1 - share)
    pooled_freedom = 1 / (share**2 / (m - 1) + 1 / observed)
    missing = share + (1 - share) * 2 / (pooled_freedom + 3)
    return coefficients.mean(axis=0), np.sqrt(within + between), pooled_freedom, missing


def _terms(data: Dataset) -> tuple[list[Term], pd.DataFrame]:
    """The terms, and a row for each of their columns. The commonest level is the reference."""
    terms: list[Term] = []
    about = []
    for index, column in enumerate(data.schema.columns):
        cells = data.train.values[:, index]
        cells, groups = cells[cells == cells], data.train.groups[cells == cells]
        if not column.levels:
            terms.append(Number(index))
            about.append((column.name, "", _count(groups)))
            continue
        commonest = int(np.bincount(cells.astype(int), minlength=1).argmax())
        others = tuple(level for level in range(len(column.levels)) if level != commonest)
        terms.append(Levels(index, others))
        about += [
            (name, column.levels[commonest], _count(groups[cells == level]))
            for name, level in zip(terms[-1].names(data.schema), others, strict=True)
        ]
    return terms, pd.DataFrame(about, columns=["term", "reference", "observed"])


def _count(groups: Ints) -> int:
    return len(np.unique(groups))


def _draw(data: Dataset, rounds: int, seed: int, number: int) -> Floats:
    values = np.column_stack([data.train.values, data.train.labels])
    values[:, np.isnan(values).all(axis=0)] = 0
    levels = np.append(data.schema.levels, len(data.schema.classes))
    random = np.random.default_rng([seed, 3, number])
    return draw_table(values, levels, data.train.groups, rounds, random)


def _pool(
    design: Callable[[int], Floats], count: int, labels: Ints, groups: Ints, shape: tuple[int, int]
) -> tuple[pd.DataFrame, str]:
    """The figures from `count` tables, and the one method that fitted them all."""
    n_classes, terms, units = shape[0] + 1, shape[1], _count(groups)
    is_grouped, unknowns = units < len(labels), shape[0] * (terms + 1)
    freedom: float = len(labels) - unknowns
    if is_grouped:
        freedom = min(freedom, units - 1)
    elif count == 1:  # the usual normal theory
        freedom = np.inf
    nothing = _summary([Estimate(*np.full((2, *shape), np.nan))], freedom), NOT_ESTIMABLE
    events = np.bincount(labels, minlength=n_classes).min()
    if not events or unknowns > min(len(labels) / 2, MOST_COEFFICIENTS):
        return nothing
    if is_grouped and units < FEWEST_OBSERVED:
        return nothing

    def fit(firth: bool, number: int) -> Estimate | None:
        return estimate(design(number), labels, n_classes, firth, groups if is_grouped else None)

    for firth in [True] if events < FIRTH_BELOW * terms else [False, True]:
        estimates = []
        with progress_bar("Odds ratios", count) as bar:
            for result in parallel_map(partial(fit, firth), range(count), len(labels) * terms):
                if result is None:
                    break
                estimates.append(result)
                bar.update()
            else:
                return _summary(estimates, freedom), "Firth" if firth else "maximum likelihood"
    return nothing


def _summary(estimates: list[Estimate], complete_freedom: float) -> pd.DataFrame:
    coefficient, error, freedom, missing = rubin(estimates, complete_freedom)
    reach = stdtrit(freedom, 0.975) * error
    with np.errstate(over="ignore"):
        figures = {
            "odds_ratio": np.exp(coefficient),
            "ci_low": np.exp(coefficient - reach),
            "ci_high": np.exp(coefficient + reach),
            "p_value": 2 * stdtr(freedom, -abs(coefficient) / error),
            "missing_information": missing,
        }
    table = pd.DataFrame({name: figure.ravel() for name, figure in figures.items()})
    return table.where(np.isfinite(table["ci_high"]) & (table["ci_low"] > 0), axis=0)
