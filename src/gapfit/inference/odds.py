"""Odds ratios with intervals that allow for the gaps, by multiple imputation.

The imputations here see the label. So they stay inside this module, away from the model.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from gapfit.impute.draws.chain import Sampler
from gapfit.impute.rules.structure import Structure
from gapfit.impute.settings import Shift
from gapfit.inference import support
from gapfit.inference.pooling import FIGURES, pooled_ratios
from gapfit.inference.settings import Asked, InferenceSettings
from gapfit.inference.unpenalised import Coefficients, estimate
from gapfit.logistic.objective import Problem
from gapfit.support.arrays import Floats, Mask
from gapfit.support.progress import progress_bar
from gapfit.support.threads import one_blas_thread, parallel_map
from gapfit.tables.table import Dataset, Schema, Table
from gapfit.terms.contract import Rows, Term
from gapfit.terms.design import unscaled_matrix
from gapfit.terms.levels import Levels
from gapfit.terms.number import Number
from gapfit.terms.value import Value

NOT_ESTIMABLE = "cannot be estimated"
LARGE_SPREAD = 30  # a standard deviation beside which a step of 1 shows no effect


@one_blas_thread()
def odds_ratios(
    data: Dataset, settings: InferenceSettings, rounds: int, seed: int, bent: Collection[str] = ()
) -> pd.DataFrame:
    """A row for each term and class: per step of a number, or against a reference level.

    `bent` names the numeric columns whose effect is known not to be a straight line.
    """
    schema, asked = data.schema, Asked.of(settings, data.schema)
    terms, about = _terms(schema, data.train, asked)
    count = len(schema.classes)
    usual = 1 - schema.positive if count == 2 else count - 1
    reference = asked.references.get(len(schema.columns), usual)
    order = [*(own for own in range(count) if own != reference), reference]
    classes = [schema.classes[own] for own in order]
    train = replace(data.train, labels=np.argsort(order)[data.train.labels])
    figures = partial(_figures, terms, about, count)

    complete = train.take(np.flatnonzero(~np.isnan(train.values).any(axis=1)))
    table = on_complete = figures(complete, lambda _: complete.values, 1)
    if len(complete.labels) < len(train.labels):
        table = figures(train, _imputer(data, asked.shifts, rounds, seed), settings.count)

    about = pd.concat([about.assign(**{"class": name}) for name in classes[:-1]], ignore_index=True)
    table = table.join(on_complete[FIGURES[:3]].add_prefix("complete_case_")).join(about)
    table["against_class"] = classes[-1]
    is_bent = table["column"].isin(bent) & (table["level"] == "")
    table.loc[is_bent & (table["note"] == ""), "note"] = support.BENT
    first = ["term", *FIGURES, "class", "against_class", "against_level", "method"]
    return table[[*first, *table.filter(like="complete_case_"), "column", "level", "note", "per"]]


def _terms(schema: Schema, train: Table, asked: Asked) -> tuple[list[Term], pd.DataFrame]:
    """The terms, and a row about each of their columns. The usual reference is the commonest."""
    terms: list[Term] = []
    about = []
    for index, (column, cells) in enumerate(zip(schema.columns, train.values.T, strict=True)):
        seen = cells == cells
        if not column.levels:
            terms.append(Number(index))
            usual = _usual_step(cells[seen])
            about.append((column.name, column.name, "", "", asked.steps.get(index, usual), usual))
            terms += (codes := [Value(index, code) for code in column.gap_codes])
            about += [
                (
                    own.names(schema)[0],
                    column.name,
                    f"{own.value:.15g}",
                    "other values",
                    np.nan,
                    np.nan,
                )
                for own in codes
            ]
            continue
        weights = None if train.weights is None else train.weights[seen]
        commonest = int(np.bincount(cells[seen].astype(int), weights, minlength=1).argmax())
        reference = asked.references.get(index, commonest)
        others = tuple(level for level in range(len(column.levels)) if level != reference)
        terms.append(Levels(index, others))
        about += [
            (name, column.name, column.levels[level], column.levels[reference], np.nan, np.nan)
            for name, level in zip(terms[-1].names(schema), others, strict=True)
        ]
    names = ["term", "column", "level", "against_level", "per", "usual_step"]
    return terms, pd.DataFrame(about, columns=names)


def _usual_step(cells: Floats) -> float:
    """1, unless that is wider than the column's range or lost in its spread."""
    if len(cells) < 2 or not np.ptp(cells) or (np.ptp(cells) >= 1 and cells.std() < LARGE_SPREAD):
        return 1.0
    return float(f"1e{np.floor(np.log10(cells.std()) + 1e-9):.0f}")


def _figures(
    terms: list[Term],
    about: pd.DataFrame,
    n_classes: int,
    train: Table,
    filled: Callable[[int], Floats],
    count: int,
) -> pd.DataFrame:
    """The figures from `count` filled tables, all fitted by one method, and a note on each."""
    rows, units, width = len(train.labels), len(np.unique(train.groups)), len(about)
    rarest = np.bincount(train.labels, minlength=n_classes).min()
    unknowns = (n_classes - 1) * (width + 1)
    steps, usual_steps = about[["per", "usual_step"]].fillna(1).to_numpy().T
    # Weights say how much a row counts, not how many were observed, so their unit cannot matter.
    weights = None if train.weights is None else train.weights * rows / train.weights.sum()
    is_robust = units < rows or weights is not None
    freedom: float = rows - unknowns
    if is_robust:
        freedom = min(freedom, units - 1)
    elif count == 1:  # the usual normal theory
        freedom = np.inf

    def fit(firth: bool, number: int) -> Coefficients | None:
        x = unscaled_matrix(terms, Rows(train.values, filled(number))) / steps
        problem = Problem(x, train.labels, n_classes, 0.0, weights)
        return estimate(problem, firth, train.groups if is_robust else None, count)

    table, method = pd.DataFrame(np.nan, range(unknowns - n_classes + 1), FIGURES), ""
    obstacles = {
        support.TOO_MANY_TERMS: rarest <= width or unknowns > rows / 2,
        support.TOO_LARGE: unknowns > support.MOST_COEFFICIENTS,
        support.TOO_FEW_GROUPS: units < min(rows, support.FEWEST_ROWS),
    }
    for note in filter(obstacles.get, obstacles):
        return table.assign(method=NOT_ESTIMABLE, note=note)
    is_rare, has_few_cases = _is_rare(terms, train), rarest < support.CASES_PER_TERM * width
    for firth in [] if is_rare.all() else [True] if has_few_cases else [False, True]:
        if estimates := _fit_all(partial(fit, firth), count, rows * width):
            table = pooled_ratios(estimates, freedom)
            method = "Firth" if firth else "maximum likelihood"
            break
    notes = support.judged(table, np.tile(usual_steps / steps, n_classes - 1), has_few_cases)
    notes[np.tile(is_rare, n_classes - 1)] = support.TOO_FEW_ROWS
    is_given = notes.isin(["", support.FEW_CASES, support.DIRECTION_ONLY])
    table = table.where(is_given, axis=0)
    return table.assign(method=np.where(is_given, method, NOT_ESTIMABLE), note=notes)


def _fit_all(
    fit: Callable[[int], Coefficients | None], count: int, cells: int
) -> list[Coefficients]:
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
    is_code = np.repeat([isinstance(own, Value) for own in terms], [own.width for own in terms])
    for cells, source, is_any_row in zip(x.T, sources, is_code, strict=True):
        seen = ~np.isnan(train.values[:, source]) | is_any_row
        # A value that nearly all rows share is also the median.
        differs = seen & (cells != np.median(cells[seen])) if seen.any() else seen
        counts.append(len(np.unique(train.groups[differs])))
    return np.array(counts) < support.FEWEST_ROWS


def _imputer(
    data: Dataset, shifts: Sequence[Shift], rounds: int, seed: int
) -> Callable[[int], Floats]:
    """Gives the filled table of each number. Whatever the analysis uses must inform the fills."""
    schema, train = data.schema, data.train
    heeded = [train.labels, *([] if train.weights is None else [np.log(train.weights)])]
    levels = np.array([*schema.levels, len(schema.classes), 0][: len(schema.columns) + len(heeded)])
    values = np.column_stack([train.values, *heeded])
    values[:, np.isnan(values).all(axis=0)] = 0
    # Groups that come from predictors, or from duplicates, tell nothing that the columns do not.
    is_told = set(data.grouped_by) <= {column.name for column in schema.columns}
    groups = np.arange(len(values)) if is_told else train.groups

    @cache
    def sampler() -> Sampler:
        structure = Structure.of(values, levels, groups)
        return Sampler(structure, range(len(schema.columns), len(levels)), shifts, rounds, seed)

    return lambda number: sampler().draw(number).table
