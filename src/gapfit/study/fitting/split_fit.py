"""Fit one strategy's candidates on one split, and predict the rows that they must be scored on."""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from gapfit.curves.directions import directions
from gapfit.curves.monotone import Steps, constrained
from gapfit.curves.recipe import Recipe
from gapfit.logistic.fit import fit_optimum
from gapfit.logistic.newton import Start
from gapfit.logistic.objective import log_probabilities, scores
from gapfit.logistic.solve import Solution, solve
from gapfit.logistic.steps import Options
from gapfit.study.fitting.fill import Filled
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split
from gapfit.support.arrays import Floats
from gapfit.support.words import counted, listed
from gapfit.tables.table import Table
from gapfit.terms.contract import Rows
from gapfit.terms.design import Design

# Results are rounded well above the last bits, in which processors differ, so that the files that
# DVC hashes are the same on every machine.
THETA_DECIMALS, LOG_PROBABILITY_DECIMALS = 8, 7


@dataclass(frozen=True)
class SplitFit:
    """One candidate on one split."""

    status: str
    reason: str
    seconds: float = 0.0
    # Log probabilities: of the held-out rows or, in the final split, of all training rows.
    predicted: Floats | None = None
    at_optimum: Floats | None = None
    # The final split alone has these.
    on_test: Floats | None = None
    solution: Solution | None = None
    design: Design | None = None
    figures: dict[str, float] = field(default_factory=dict)
    is_separable: bool = False


def with_gaps_filled(table: Table, fills: Floats) -> Rows:
    filled = table.values.copy()
    filled.reshape(-1)[np.flatnonzero(np.isnan(table.values))] = fills
    return Rows(table.values, filled, table.weights)


def settled(theta: Floats, design: Design) -> Floats:
    """θ, rounded relative to the size of each term."""
    sizes = np.concatenate([[1.0], design.size])
    result: Floats = (theta * sizes).round(THETA_DECIMALS) / sizes + 0.0
    return result


def fit_split(
    cv: CrossValidation,
    settings: Settings,
    split: Split,
    filled: Filled,
    table: Rows,
    recipe: Recipe,
    flags: bool,
) -> dict[str, SplitFit]:
    """A result for each solver. `table` is the training table, as `filled` fills it."""
    data, solvers, is_final = cv.data, settings.train.solver, split.is_final
    rows, n_classes = np.flatnonzero(filled.rows), len(data.schema.classes)
    if obstacle := _obstacle(cv, filled):
        return dict.fromkeys(solvers, SplitFit("not_fitted", obstacle))
    began = time.perf_counter()
    columns = np.flatnonzero(filled.columns).tolist()
    design, x, l2, start = recipe.lay_out(table.take(rows), columns, flags)
    train = replace(settings.train, l2=l2) if l2 and settings.train.l2 == "auto" else settings.train
    options = Options(train, settings.seed, wants_curve=is_final)
    labels, groups = data.train.labels[rows], data.train.groups[rows]
    weights = None if table.weights is None else table.weights[rows]
    try:
        problem, optimum = fit_optimum(
            x, labels, n_classes, options, groups, weights, None if start is None else Start(start)
        )
        held = None
        if signs := directions(data.schema, train):
            held = constrained(problem, optimum, Steps(data.schema, design, signs))
            problem, optimum = held.problem, held.optimum
    except FloatingPointError as error:
        return dict.fromkeys(solvers, SplitFit("not_fitted", str(error)))
    shared_seconds = time.perf_counter() - began

    def predict(x: Floats, theta: Floats) -> Floats:
        predicted = log_probabilities(scores(x, settled(theta, design)))
        return predicted.round(LOG_PROBABILITY_DECIMALS) + 0.0

    x_test = None
    if not is_final:
        x = design.matrix(table.take(np.flatnonzero(split.held_out)))
    elif len(rows) < len(table.values):
        x = design.matrix(table)
    if is_final and data.test:
        x_test = design.matrix(with_gaps_filled(data.test, filled.test_fills))
    at_optimum = predict(x, held.allowed(optimum.theta) if held else optimum.theta)
    fits = {}
    for solver in solvers:
        began = time.perf_counter()
        solution = solve(problem, solver, options, optimum)
        is_optimum = solution.steps[-1].theta is optimum.theta
        solution = held.whole(solution) if held else solution
        theta = solution.steps[-1].theta
        predicted = at_optimum if is_optimum else predict(x, theta)
        fits[solver] = SplitFit(
            solution.status,
            solution.reason,
            shared_seconds + time.perf_counter() - began,
            predicted,
            predicted if optimum.failure else at_optimum,
            None if x_test is None else predict(x_test, theta),
            solution if is_final else None,
            design if is_final else None,
            {"l2": problem.l2, "optimum": optimum.cost, "rows_used": len(rows)},
            solution.is_separable,
        )
    return fits


def _obstacle(cv: CrossValidation, filled: Filled) -> str:
    """Why what the strategy kept cannot be fitted, if it cannot."""
    if not filled.columns.any():
        return "every column has too many gaps; raise impute.max_column_missing"
    classes = cv.data.schema.classes
    counts = np.bincount(cv.data.train.labels[filled.rows], minlength=len(classes))
    if counts.all():
        return ""
    absent = listed([f'"{classes[index]}"' for index in np.flatnonzero(counts == 0)])
    return (
        f"the strategy keeps {counted(int(counts.sum()), 'row')}, and none of class {absent}; "
        "lower impute.max_column_missing"
    )
