"""The candidate to hand over: its model, and the evidence about it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gapfit.datasets.builtin import BUILTIN
from gapfit.impute.contract import filler_class
from gapfit.metrics.alarms import alarms
from gapfit.metrics.comparison import Comparison, ExistingScore, compared
from gapfit.metrics.performance import performance
from gapfit.metrics.subgroups import subgroups
from gapfit.model.promise import Interval, Promise
from gapfit.study import diagnostics
from gapfit.study.fitting.effects import Effects
from gapfit.study.fitting.train import final_model, train
from gapfit.study.ranking.baselines import PRIOR, baselines
from gapfit.study.ranking.evidence import (
    contrast_baseline,
    contrast_strategies,
    expected_scores,
    for_next_period,
    is_equivalent,
    paired,
)
from gapfit.study.ranking.leakage import find_leakage
from gapfit.study.records import Choice
from gapfit.study.settings import EvaluateSettings
from gapfit.study.shapes import shapes
from gapfit.study.splits import CrossValidation
from gapfit.study.trial import Trial, score
from gapfit.support.arrays import Floats
from gapfit.tables.columns.bands import of_columns

# These keys change how the optimum is approached, not where it is.
SOLVER_KEYS = {
    f"train.{key}" for key in ("solver", "learning_rate", "max_epochs", "tol", "shuffle")
}


def choose(
    peers: list[Trial],
    cv: CrossValidation,
    in_full: Callable[[Trial], Trial],
) -> Choice | None:
    """`peers` are ranked. None if no usable one may be saved."""
    methods = {peer.candidate.method for peer in peers}
    usable = [peer for peer in peers if peer.losses]
    contenders = [peer for peer in usable if _may_be_saved(peer, is_alone=len(methods) == 1)]
    if not contenders:
        return None
    chosen = _simplest_equivalent(_best_by_strategy(contenders), cv.test_ratio)
    solvers: dict[str, Trial] = {}
    for peer in (chosen, *peers):
        if peer.candidate.solver not in solvers and _setup(peer) == _setup(chosen):
            solvers[peer.candidate.solver] = in_full(peer)
    trial = compared_as = solvers[chosen.candidate.solver]
    rivals = [peer.losses for peer in contenders if peer is not chosen and peer.losses]
    if cv.sample is not None:
        # Most of these rows had no say in the choice, so their scores need no correction for it.
        trial, rivals = score(cv, trial.settings, *train(cv, trial.settings)), []
    if not trial.losses:
        return choose([peer for peer in peers if peer is not chosen], cv, in_full)
    fit, settings, data = trial.fit, trial.settings, cv.data
    assert fit.out_of_fold is not None

    strategies, references = _best_by_strategy([chosen, *usable]), baselines(cv, settings)
    own = np.array([trial.figure("cv_log_loss"), trial.figure("cv_error_rate")])
    expected = expected_scores([trial.losses, *rivals], own, settings.seed)
    if cv.is_forward:
        expected = for_next_period(expected, cv, trial)
    held_out = performance(data.schema, cv.scored, fit.out_of_fold, settings.evaluate.cutoff)
    tested = None
    if data.test and fit.on_test is not None:
        tested = performance(data.schema, data.test, fit.on_test, settings.evaluate.cutoff)
    log_loss, errors = expected[["value", "low", "high"]].to_numpy().tolist()
    rates = tuple(held_out.rates["observed"].tolist())
    columns = of_columns(settings.evaluate.by, data.schema, cv.scored, settings.data)
    promise = Promise(Interval(*log_loss), Interval(*errors), held_out.rows, rates)
    model = replace(final_model(cv, settings, fit), promise=promise)
    effects = Effects(cv, fit, model)
    importances = np.zeros(len(data.schema.columns))
    importances[slice(None) if fit.columns is None else fit.columns] = effects.importance
    return Choice(
        trial=trial,
        best=usable[0],
        model=model,
        solvers=list(solvers.values()),
        strategies=contrast_strategies(strategies, cv.test_ratio),
        baselines=[
            contrast_baseline(name, losses, strategies if cv.sample is None else [trial], cv)
            for name, losses in references.items()
        ],
        expected=expected,
        held_out=held_out,
        tested=tested,
        alarms=list(alarms(tested, model.promise)) if tested else [],
        groups=subgroups(columns, cv.scored, fit.out_of_fold, held_out, widening=1),
        comparison=_against_score(cv, fit.out_of_fold, settings.evaluate),
        shapes=shapes(effects, fit.candidate.form),
        importance=importances,
        leakage=find_leakage(cv.compared, compared_as, importances, references[PRIOR]),
        out_of_fold=diagnostics.out_of_fold(cv, trial),
        test_predictions=(
            diagnostics.predictions(data.schema, data.test, fit.on_test, trial)
            if data.test and fit.on_test is not None
            else None
        ),
    )


def _may_be_saved(trial: Trial, is_alone: bool) -> bool:
    """One that stores training rows is saved only if asked for, or for a built-in set."""
    filler, settings = filler_class(trial.candidate.method), trial.settings
    has_leave = is_alone or settings.impute.save_rows or settings.data.source in BUILTIN
    return filler.can_be_saved and (has_leave or not filler.holds_rows)


def _best_by_strategy(ranked: list[Trial]) -> list[Trial]:
    best: dict[str, Trial] = {}
    for trial in ranked:
        best.setdefault(trial.candidate.strategy, trial)
    return list(best.values())


def _simplest_equivalent(ranked: list[Trial], test_ratio: float) -> Trial:
    best = ranked[0]
    equivalents = [
        trial
        for trial in ranked
        if trial.fit.status in ("converged", best.fit.status)
        and trial.losses
        and best.losses
        and is_equivalent(paired(trial.losses, best.losses, test_ratio), best.losses.log_loss)
    ]
    return min(equivalents, key=lambda trial: trial.candidate.complexity)


def _setup(trial: Trial) -> dict[str, Any]:
    return {key: value for key, value in trial.settings.flat().items() if key not in SOLVER_KEYS}


def _against_score(
    cv: CrossValidation, out_of_fold: Floats, settings: EvaluateSettings
) -> Comparison | None:
    if not (name := settings.against):
        return None
    schema, score = cv.data.schema, ExistingScore(cv.data.schema, cv.data.train, name)
    theirs = cv.out_of_fold(score.log_proba(own.training, own.held_out) for own in cv.splits)
    return compared(
        schema, cv.scored, out_of_fold, theirs, settings.cutoff, name, not score.are_risks
    )
