"""From scored candidates, of one study or of a whole sweep, to a ranking and a verdict."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from gapfit.inference.odds import odds_findings, odds_ratios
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
    count, rounds = settings.inference.imputations, settings.impute.rounds
    bent = choice.shapes.bent if choice else ()
    odds = odds_ratios(cv.data, count, rounds, settings.seed, bent=bent) if count else None
    found = [*ranked_apart(settings, swept), *findings(cv, settings, peers, choice)]
    study = Study(
        settings,
        cv,
        leaderboard(trials, swept),
        tuned,
        verdict(choice, cv, deciding_keys(peers, tuned)) if choice else no_verdict(first),
        found if odds is None else [*found, *odds_findings(odds)],
        choice,
        odds,
    )
    if "ampute.share" in swept and choice:
        same_folds = [trial for trial in trials if folds_of(trial) == folds_of(first)]
        stress, summary = stress_test(same_folds, cv.test_ratio)
        study = replace(study, stress=stress, stress_summary=summary)
    return study
