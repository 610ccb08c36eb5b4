"""The chosen candidate: its model, and the evidence about it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gapfit.model.model import Model
from gapfit.study.fitting.fill import final_filler
from gapfit.study.ranking.evidence import contrast_strategies, contrast_yardstick, expected_scores
from gapfit.study.ranking.yardsticks import yardsticks
from gapfit.study.records import Choice
from gapfit.study.scoring import diagnostics
from gapfit.study.scoring.score import Trial
from gapfit.study.splits import CrossValidation

# These keys change how the optimum is approached, not where it is.
SOLVER_KEYS = {
    f"train.{key}" for key in ("solver", "learning_rate", "max_epochs", "tol", "shuffle")
}


def choose(peers: list[Trial], cv: CrossValidation, in_full: Callable[[Trial], Trial]) -> Choice:
    def setup(trial: Trial) -> dict[str, Any]:
        return {
            key: value for key, value in trial.settings.flat().items() if key not in SOLVER_KEYS
        }

    strategies: dict[str, Trial] = {}
    solvers: dict[str, Trial] = {}
    chosen_setup = setup(peers[0])
    for peer in peers:
        if peer.losses:
            strategies.setdefault(peer.candidate.strategy, peer)
        if peer.candidate.solver not in solvers and setup(peer) == chosen_setup:
            solvers[peer.candidate.solver] = in_full(peer)
    trial = solvers[peers[0].candidate.solver]
    fit, settings, data, folds = trial.fit, trial.settings, cv.data, cv.n_folds
    assert fit.design and fit.theta is not None and fit.out_of_fold is not None
    filler = final_filler(cv, settings, fit.candidate.method)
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
            data.schema,
            fit.candidate.method,
            filler,
            fit.design,
            fit.theta,
            settings.evaluate.threshold,
        ),
        solvers=list(solvers.values()),
        strategies=contrast_strategies(list(strategies.values()), folds),
        yardsticks=[
            contrast_yardstick(name, losses, list(strategies.values()), folds)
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
            *(tested or (data.schema, cv.scored, fit.out_of_fold[0], trial))
        ),
        roc=roc,
        calibration=calibration,
    )
