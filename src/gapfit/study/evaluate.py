"""From scored candidates, of one study or of a whole sweep, to a ranking and a verdict."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import pandas as pd

from gapfit.inference.odds import odds_ratios
from gapfit.inference.settings import InferenceSettings
from gapfit.inference.support import odds_findings
from gapfit.inference.tipping import shifted_ratios, tipping_points
from gapfit.study.advice.findings import findings
from gapfit.study.advice.stress import stress_test
from gapfit.study.advice.verdict import no_verdict, verdict
from gapfit.study.candidates import CANDIDATE_KEYS
from gapfit.study.ranking.choice import choose
from gapfit.study.ranking.rank import conditions, folds_of, leaderboard, ranked
from gapfit.study.ranking.yardsticks import YardsticksOf, yardsticks
from gapfit.study.records import Study
from gapfit.study.scoring.score import Trial
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation
from gapfit.study.sweeps import deciding_keys, ranked_apart
from gapfit.support.threads import one_blas_thread


@one_blas_thread()
def evaluate(
    trials: Iterable[Trial],
    cv_of: Callable[[Settings], CrossValidation],
    swept: tuple[str, ...] = (),
    in_full: Callable[[Trial], Trial] = lambda trial: trial,
    yardsticks_of: YardsticksOf = yardsticks,
) -> Study:
    """A long sweep passes its trials through `lightened`, and `in_full` fetches one back."""
    trials = ranked(list(trials))
    first = trials[0]
    settings, cv = first.settings, cv_of(first.settings)
    peers = [trial for trial in trials if conditions(trial) == conditions(first)]
    choice = choose(peers, cv, in_full, yardsticks_of)
    tuned = tuple(key for key in swept if key not in CANDIDATE_KEYS)
    found = [*ranked_apart(settings, swept), *findings(cv, settings, peers, choice)]
    study = Study(
        settings,
        cv,
        leaderboard(trials, swept),
        tuned,
        verdict(choice, cv, deciding_keys(peers, tuned)) if choice else no_verdict(first),
        found,
        choice,
    )
    study = _with_odds(study, [peer.settings.inference for peer in peers])
    if "ampute.share" in swept and choice:
        same_folds = [trial for trial in trials if folds_of(trial) == folds_of(first)]
        stress, summary = stress_test(same_folds, cv.test_ratio)
        study = replace(study, stress=stress, stress_summary=summary)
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
        own, bent = (
            replace(leading, imputations=count, shift=shift),
            choice.shapes.bent if choice else (),
        )
        return odds_ratios(data, own, settings.impute.rounds, settings.seed, bent)

    odds = under(shifts[0] if len(shifts) == 1 else ())
    importance = zip(data.schema.columns, choice.importance, strict=True) if choice else ()
    unused = [column.name for column, size in importance if not size]
    study = replace(
        study, odds_ratios=odds, findings=[*study.findings, *odds_findings(odds, data, unused)]
    )
    if len(shifts) == 1:
        return study
    shifted = shifted_ratios(shifts, under)
    return replace(study, shifted=shifted, tipping=tipping_points(shifted))
