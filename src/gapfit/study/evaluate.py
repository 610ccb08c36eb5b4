"""From scored candidates, of one study or of a whole sweep, to a ranking and a verdict."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gapfit.impute.settings import METHODS
from gapfit.inference.odds import odds_ratios
from gapfit.logistic.settings import SOLVERS
from gapfit.logistic.solve import STATUSES
from gapfit.model.model import Model
from gapfit.study.evidence import contrast_strategies, contrast_yardstick, expected_scores
from gapfit.study.findings import findings
from gapfit.study.fitting.fill import final_filler
from gapfit.study.records import Choice, CrossValidation, Fit, Losses, Study, Trial
from gapfit.study.scoring import diagnostics
from gapfit.study.scoring.score import DECIMALS
from gapfit.study.settings import CANDIDATE_KEYS, AmputeSettings, Settings
from gapfit.study.stress import stress_test
from gapfit.study.verdict import no_verdict, verdict
from gapfit.study.yardsticks import yardsticks
from gapfit.support.threads import one_blas_thread
from gapfit.support.words import listed
from gapfit.tables.table import Finding

# These keys change how the optimum is approached, not where it is.
SOLVER_KEYS = {
    f"train.{key}" for key in ("solver", "learning_rate", "max_epochs", "tol", "shuffle")
}


@one_blas_thread()
def evaluate(
    trials: Iterable[Trial],
    cv_of: Callable[[Settings], CrossValidation],
    swept: tuple[str, ...] = (),
    in_full: Callable[[Trial], Trial] = lambda trial: trial,
) -> Study:
    """A long sweep passes its trials through `lightened`, and `in_full` fetches one back."""
    trials = list(trials)
    footings = {footing: n for n, footing in enumerate(dict.fromkeys(map(_footing, trials)))}
    ranked = sorted(trials, key=lambda trial: _rank(trial, footings[_footing(trial)]))
    first = ranked[0]
    settings, cv = first.settings, cv_of(first.settings)
    peers = [trial for trial in ranked if _footing(trial) == _footing(first)]
    choice = _choose(peers, cv, in_full) if first.losses else None
    has_gaps = bool(np.isnan(cv.data.train.values).any())
    tuned = tuple(key for key in swept if key not in CANDIDATE_KEYS)
    study = Study(
        settings,
        cv,
        _leaderboard(ranked, swept),
        tuned,
        verdict(choice, has_gaps, _deciding(peers, tuned)) if choice else no_verdict(first),
        [*_ranked_apart(settings, swept), *findings(cv, settings, peers)],
        choice,
        odds_ratios(cv.data, settings) if settings.inference.imputations else None,
    )
    if "ampute.share" in swept and choice:
        stress, summary = stress_test([t for t in ranked if _footing(t)[0] == _footing(first)[0]])
        study = replace(study, stress=stress, stress_summary=summary)
    return study


def lightened(trial: Trial) -> Trial:
    """The trial without its predictions and history."""
    fit = trial.fit
    return replace(trial, fit=Fit(fit.impute, fit.indicator, fit.solver, fit.status, fit.reason))


def _rank(trial: Trial, footing: int) -> tuple[Any, ...]:
    fit, tolerance = trial.fit, trial.settings.train.tol
    return (
        trial.losses is None,
        trial.settings.ampute.share,  # the model comes from the least damaged table
        footing,  # in the order given, so that no lucky seed or leaky split wins
        round(trial.losses.log_loss, DECIMALS) if trial.losses else 0,
        STATUSES.index(fit.status),
        fit.indicator,
        METHODS.index(fit.impute),
        SOLVERS.index(fit.solver),
        abs(trial.settings.evaluate.threshold - 0.5),  # log loss is blind to it
        0 if tolerance == "auto" else tolerance,
        trial.figure("work"),
    )


def _footing(trial: Trial) -> tuple[str, AmputeSettings]:
    """The folds, and the cells hidden. Only candidates that share both can be compared."""
    settings = trial.settings
    return repr((settings.seed, settings.data, settings.split)), settings.ampute


def _ranked_apart(first: Settings, swept: tuple[str, ...]) -> Iterator[Finding]:
    values = first.as_cells()
    if keys := [key for key in swept if key.partition(".")[0] in ("seed", "data", "split")]:
        yield Finding(
            "ranked_apart",
            f"Each value of {listed(keys)} is ranked apart. The verdict and the model are for "
            f"{listed([f'{key}={values[key]}' for key in keys])}.",
            "Other rows, columns or folds could win by luck or by a leak.",
            "For another value's model, list that value first.",
        )


def _deciding(peers: list[Trial], swept: tuple[str, ...]) -> tuple[str, ...]:
    """The swept keys that made a difference to the winner."""
    winner, deciding = peers[0].settings.flat(), set()
    for peer in peers if swept else []:
        changed = [key for key, value in peer.settings.flat().items() if value != winner[key]]
        if len(changed) == 1 and peer.row["cv_log_loss"] != peers[0].row["cv_log_loss"]:
            deciding.add(changed[0])
    return tuple(key for key in swept if key in deciding)


def _leaderboard(ranked: list[Trial], swept: tuple[str, ...]) -> pd.DataFrame:
    table = pd.DataFrame([trial.row for trial in ranked])
    table["reason"] = table.pop("reason")
    for column in table.columns[4:-1]:
        table[column] = table[column].astype("Int64" if column in _COUNTS else float)
    values = [trial.settings.as_cells() for trial in ranked] if swept else []
    for place, key in enumerate(swept):
        table.insert(3 + place, key, pd.Series([cells[key] for cells in values]))
    return table


_COUNTS = ("epochs", "rows_used", "terms")


def _choose(peers: list[Trial], cv: CrossValidation, in_full: Callable[[Trial], Trial]) -> Choice:
    def setup(trial: Trial) -> dict[str, Any]:
        return {
            key: value for key, value in trial.settings.flat().items() if key not in SOLVER_KEYS
        }

    strategies: dict[str, Losses] = {}
    solvers: dict[str, Trial] = {}
    chosen_setup = setup(peers[0])
    for peer in peers:
        if peer.losses:
            strategies.setdefault(peer.strategy, peer.losses)
        if peer.fit.solver not in solvers and setup(peer) == chosen_setup:
            solvers[peer.fit.solver] = in_full(peer)
    trial = solvers[peers[0].fit.solver]
    fit, settings, data, folds = trial.fit, trial.settings, cv.data, cv.n_folds
    assert fit.encoding and fit.theta is not None and fit.out_of_fold is not None
    filler = final_filler(cv, settings, fit.impute)
    own = np.array([trial.figure("cv_log_loss"), trial.figure("cv_error_rate")])
    tested = (
        (data.schema, data.test, fit.on_test, trial)
        if data.test and fit.on_test is not None
        else None
    )
    roc, calibration = diagnostics.curves(cv, trial)
    return Choice(
        trial=trial,
        model=Model(
            data.schema, fit.impute, filler, fit.encoding, fit.theta, settings.evaluate.threshold
        ),
        solvers=list(solvers.values()),
        strategies=contrast_strategies(strategies, folds),
        yardsticks=[
            contrast_yardstick(name, losses, strategies, folds)
            for name, losses in yardsticks(cv, settings).items()
        ],
        expected=expected_scores(
            [peer.losses for peer in peers if peer.losses], own, settings.seed
        ),
        test_scores=diagnostics.scores_with_intervals(*tested) if tested else None,
        coefficients=diagnostics.coefficients(data.schema, fit),
        out_of_fold=diagnostics.out_of_fold(cv, trial),
        test_predictions=diagnostics.predictions(*tested) if tested else None,
        confusion=diagnostics.confusion(
            *(tested or (data.schema, data.train, fit.out_of_fold[0], trial))
        ),
        roc=roc,
        calibration=calibration,
    )
