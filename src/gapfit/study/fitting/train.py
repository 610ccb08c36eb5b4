"""Fit every candidate on every split, sharing all the work that candidates have in common."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from gapfit.curves.directions import directions
from gapfit.logistic.fit import unscaled
from gapfit.logistic.solve import STATUSES
from gapfit.model.model import Model
from gapfit.model.predictions import toward_positive
from gapfit.study.candidates import Candidate, candidates
from gapfit.study.fitting.fill import Filled, fill_split, learned_filler, map_splits
from gapfit.study.fitting.plan import Plan, narrowed, plan_forms
from gapfit.study.fitting.records import Cell, Fit, History
from gapfit.study.fitting.split_fit import SplitFit, fit_split, settled, with_gaps_filled
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split
from gapfit.support.arrays import Floats
from gapfit.support.kernels import column_moments
from gapfit.support.progress import progress_bar
from gapfit.support.threads import one_blas_thread, parallel_map

T = TypeVar("T")

COST_DECIMALS = 10

Fills = Callable[[str, Split], Filled]  # by method and split


@one_blas_thread()
def train(
    cv: CrossValidation, settings: Settings, fills: Fills | None = None, progress: bool = True
) -> list[Fit]:
    """A fit for each candidate. Gaps are filled on the way unless `fills` has them already."""
    fills = fills or partial(fill_split, cv, settings)
    data, methods = cv.data, settings.impute.method
    has_gaps = any(table and np.isnan(table.values).any() for table in (data.train, data.test))
    # Without gaps, every strategy leaves the same table.
    distinct = methods if has_gaps else methods[:1]
    fits = []
    with progress_bar("Fitting", (1 + len(distinct)) * (len(cv.splits) + 1), progress) as bar:

        def gathered(arriving: Iterable[T]) -> list[T]:
            results = []
            for result in arriving:
                results.append(result)
                bar.update()
            return results

        # Forms learn from a sample, so even a large table's splits fit in memory side by side.
        splits = *cv.splits, cv.final
        planned = parallel_map(partial(plan_forms, cv, settings), splits, data.train.values.size)
        plans = dict(zip((split.name for split in splits), gathered(planned), strict=True))
        for method in methods:
            if method in distinct:
                work = partial(_fit_method, cv, settings, fills, plans, method)
                by_split = gathered(map_splits(work, cv))
            for candidate in (each for each in candidates(settings) if each.method == method):
                results = [by_form[candidate.form] for by_form in by_split]
                parts = [result[candidate.indicator][candidate.solver] for result, _ in results]
                recovery = _recovery_figures(sum(errors for _, errors in results))
                plan = plans[cv.final.name][candidate.form]
                fit = _assemble(cv, candidate, parts, recovery)
                seconds = sum(each[candidate.form].seconds for each in plans.values())
                fits.append(replace(fit, columns=plan.columns, seconds=fit.seconds + seconds))
    return fits


def _fit_method(
    cv: CrossValidation,
    settings: Settings,
    fills: Fills,
    plans: dict[str, dict[str, Plan]],
    method: str,
    split: Split,
) -> dict[str, tuple[dict[bool, dict[str, SplitFit]], Floats]]:
    """For each form: the results by indicator and solver, and the errors of recovery."""
    results, filled = {}, None
    for form, plan in plans[split.name].items():
        own = narrowed(cv, plan.columns)
        if filled is None or own is not cv:
            # The whole table's fills serve neither a model of few columns, nor a constrained one.
            held = list(directions(own.data.schema, settings.train))
            is_whole = own is cv and not held
            filled = (
                fills(method, split) if is_whole else fill_split(own, settings, method, split, held)
            )
            table = with_gaps_filled(own.data.train, filled.fills)
            has_flags = (np.isnan(table.values)[filled.rows].any(axis=0) & filled.columns).any()
            errors = _recovery_errors(own, split, table.filled)
        flags_matter = bool(has_flags) and plan.recipe.uses_flags
        flagged = {wanted: wanted and flags_matter for wanted in settings.impute.indicator}
        fitted = {
            flags: fit_split(own, settings, split, filled, table, plan.recipe, flags)
            for flags in set(flagged.values())
        }
        results[form] = {wanted: fitted[flags] for wanted, flags in flagged.items()}, errors
    return results


def _assemble(
    cv: CrossValidation, candidate: Candidate, parts: list[SplitFit], recovery: dict[str, Cell]
) -> Fit:
    *folds, final = parts
    # A candidate is as good as its worst split. Of equally bad ones, the latest gives the reason.
    worst = max(reversed(parts), key=lambda part: STATUSES.index(part.status))
    reason = worst.reason if worst.status == final.status else f"in some folds, {worst.reason}"
    seconds = sum(part.seconds for part in parts)
    if worst.status == "not_fitted":
        return Fit(candidate, worst.status, reason, seconds=seconds)
    assert final.solution and final.design
    steps, design, schema = final.solution.steps, final.design, cv.data.schema
    thetas = settled(np.array([step.theta for step in steps]), design)
    costs = np.array([step.cost for step in steps])
    history = History(
        np.array([step.epoch for step in steps]),
        _rounded(costs),
        _rounded(np.maximum(costs - final.figures["optimum"], 0)),
        toward_positive(schema) * unscaled(thetas, design.center, design.scale) + 0.0,
    )
    is_optimum = all(part.at_optimum is part.predicted for part in parts)
    return Fit(
        candidate,
        worst.status,
        reason,
        worst.is_separable,
        figures={
            "l2": final.figures["l2"],
            "cost": float(history.costs[-1]),
            "optimality_gap": float(history.gaps[-1]),
            "epochs": steps[-1].epoch,
            "work": round(float(steps[-1].work), 1),
            "rows_used": final.figures["rows_used"],
            "terms": len(design.center),
            **recovery,
        },
        design=design,
        history=history,
        theta=thetas[-1].copy(),
        out_of_fold=cv.out_of_fold(part.predicted for part in folds),
        at_optimum=None if is_optimum else cv.out_of_fold(part.at_optimum for part in folds),
        on_train=final.predicted,
        on_test=final.on_test,
        seconds=seconds,
    )


def _rounded(costs: Floats) -> Floats:
    # A cost that has blown up has fewer digits to spare.
    return (
        np.where(costs < 10, costs.round(COST_DECIMALS), [float(f"{c:.4g}") for c in costs]) + 0.0
    )


def _recovery_errors(cv: CrossValidation, split: Split, table: Floats) -> Floats:
    """Over the hidden cells of held-out rows: [[squared error, numbers], [misses, categories]]."""
    if not len(cv.hidden_cells):
        return np.zeros((2, 2))
    rows, columns = np.divmod(cv.hidden_cells, table.shape[1])
    whole = cv.data.train.values.copy()
    whole[rows, columns] = cv.hidden_values
    errors = (table[rows, columns] - cv.hidden_values) / column_moments(whole)[2][columns]
    is_scored, is_number = split.held_out[rows], cv.data.schema.levels[columns] == 0
    numbers, categories = errors[is_scored & is_number], errors[is_scored & ~is_number]
    return np.array(
        [[(numbers**2).sum(), len(numbers)], [(categories != 0).sum(), len(categories)]]
    )


def _recovery_figures(errors: Floats | int) -> dict[str, Cell]:
    (squared, numbers), (misses, categories) = np.asarray(errors).tolist()
    if not numbers + categories:
        return {}
    return {
        "recovery_error": round((squared / numbers) ** 0.5, 6) if numbers else None,
        "recovery_wrong": round(misses / categories, 6) if categories else None,
    }


def final_model(cv: CrossValidation, settings: Settings, fit: Fit) -> Model:
    """A candidate's fit on all training rows, as a model of raw rows."""
    assert fit.design and fit.theta is not None
    own, method = narrowed(cv, fit.columns), fit.candidate.method
    filler = learned_filler(own, settings, method, cv.final)
    fitted = own.data.schema, method, filler, fit.design, fit.theta, settings.evaluate.cutoff
    held = tuple(directions(own.data.schema, settings.train))
    return replace(Model.build(*fitted, own.data.train.values), monotone=held)
