"""From scored candidates, of one study or of a whole sweep, to a ranking and a choice."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import pandas as pd

from gapfit.inference.odds import odds_ratios
from gapfit.inference.settings import InferenceSettings
from gapfit.inference.tipping import shared_subject, shifted_ratios
from gapfit.study.candidates import CANDIDATE_KEYS
from gapfit.study.ranking.choice import choose
from gapfit.study.ranking.rank import RANKED_APART, conditions, folds_of, leaderboard, ranked
from gapfit.study.records import Study
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation
from gapfit.study.sweeps import stress_test
from gapfit.study.trial import Trial
from gapfit.support.threads import one_blas_thread


@one_blas_thread()
def evaluate(
    trials: Iterable[Trial],
    cv_of: Callable[[Settings], CrossValidation],
    swept: tuple[str, ...] = (),
    in_full: Callable[[Trial], Trial] = lambda trial: trial,
) -> Study:
    """A long sweep passes its trials through `lightened`, and `in_full` fetches one back."""
    trials = ranked(list(trials))
    first = trials[0]
    settings, cv = first.settings, cv_of(first.settings)
    peers = [trial for trial in trials if conditions(trial) == conditions(first)]
    choice = choose(peers, cv, in_full)
    tuned = tuple(key for key in swept if key not in CANDIDATE_KEYS)
    apart = tuple(key for key in swept if key.startswith(RANKED_APART))
    study = Study(settings, cv, leaderboard(trials, swept), tuned, peers, apart, choice)
    study = _with_odds(study, [peer.settings.inference for peer in peers])
    if "ampute.share" in swept and choice:
        same_folds = [trial for trial in trials if folds_of(trial) == folds_of(first)]
        stress, leads = stress_test(same_folds, cv.test_ratio)
        study = replace(study, stress=stress, leads=leads)
    return study


def _with_odds(study: Study, asked: list[InferenceSettings]) -> Study:
    """The odds ratios. If the jobs differ in their shift, without one and with each."""
    settings, data, choice = study.settings, study.cv.data, study.choice
    shifts = list(dict.fromkeys(tuple(own.shift) for own in asked))
    leading = settings.inference
    count = leading.count or (max(own.count for own in asked) if len(shifts) > 1 else 0)
    if not count:
        return study

    @cache
    def under(shift: tuple[str, ...]) -> pd.DataFrame:
        own = replace(leading, imputations=count, shift=shift)
        bent = choice.shapes.bent if choice else ()
        return odds_ratios(data, own, settings.impute.rounds, settings.seed, bent)

    if len(shifts) == 1:
        return replace(study, odds_ratios=under(shifts[0]))
    shifted, subject = shifted_ratios(shifts, under), shared_subject(shifts)
    return replace(study, odds_ratios=under(()), shifted=shifted, shift_subject=subject)
