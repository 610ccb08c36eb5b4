"""The verdict, in short sentences that need no training in machine learning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gapfit.advice import comparison
from gapfit.advice.study.findings import broken_promises, findings, named, subgroup_findings
from gapfit.advice.study.odds import tipping_points
from gapfit.advice.study.skill import (
    cases_found,
    has_skill,
    how_good,
    is_missing_most,
    is_near_perfect,
)
from gapfit.advice.study.stress import story
from gapfit.advice.study.treatment import treatment
from gapfit.advice.subgroups import on_subgroups
from gapfit.advice.verdict import Advice
from gapfit.study.records import Choice, Study
from gapfit.study.splits import CrossValidation
from gapfit.study.sweeps import deciding_keys
from gapfit.study.trial import Trial
from gapfit.support.keys import override
from gapfit.support.words import called, counted, listed
from gapfit.tables.table import Finding, Schema

EXACT = 1e-6  # the gap within which a solver has reached the optimum itself
LEADING = 3  # columns


@dataclass(frozen=True)
class AdvisedStudy(Advice, Study):
    """A study, with its verdict and its findings."""

    @property
    def stress_stories(self) -> list[str]:
        return list(map(story, self.leads))

    @property
    def tipping(self) -> tuple[str, ...]:
        return () if self.shifted is None else tipping_points(self.shifted)


def advised(study: Study) -> AdvisedStudy:
    parts = _parts(study, study.choice) if study.choice else _no_model(study.peers[0])
    return AdvisedStudy(**vars(study), **vars(Advice.of(parts, findings(study))))


def _parts(study: Study, choice: Choice) -> dict[str, Sequence[str | Finding]]:
    cv, swept = study.cv, deciding_keys(study.peers, study.tuned)
    alarm = next(broken_promises(choice), None)
    misfits, differences = subgroup_findings(choice)
    return {
        "How good it is": [*([alarm] if alarm else []), *how_good(choice, cv)],
        comparison.HEADING: comparison.on_comparison(choice.comparison),
        "Subgroups": [*misfits, *on_subgroups(choice.groups, differences)],
        "What it rests on": [*_columns(choice, cv), *_form(choice), *_better_models(choice)],
        "The gaps": treatment(choice, cv.data),
        "The settings": [*_tuned(choice, swept), *_solver(choice)],
        "The sample": [sampling(cv)] * (cv.sample is not None),
        "What to do next": [alarm.remedy, *_question(choice, cv.data.schema)]
        if alarm
        else _next_steps(choice, cv),
    }


def sampling(cv: CrossValidation) -> str:
    return (
        f"The candidates were compared on a random {len(cv.compared.data.train.labels):,} of the "
        f"{len(cv.data.train.labels):,} rows. The chosen one was then fitted and scored on all. "
        "To compare on all, set split.sample=null."
    )


def _no_model(first: Trial) -> dict[str, Sequence[str | Finding]]:
    own = first.candidate
    sentences = [
        "No candidate gave a usable model.",
        f"With {own.strategy} and {own.solver}, {first.fit.reason}.",
    ]
    if first.losses:
        sentences = [
            f"{own.strategy} has a log loss of {first.losses.log_loss:.3f}, but no candidate that "
            "worked may be saved.",
            "For a model, add mean to impute.method.",
        ]
    return {"No model": sentences}


def _leading(choice: Choice) -> list[int]:
    importance = choice.importance
    leading = np.argsort(-importance, kind="stable")[:LEADING]
    return [int(column) for column in leading if importance[column] >= importance.max() / 4]


def _columns(choice: Choice, cv: CrossValidation) -> list[str]:
    schema, leakage = cv.data.schema, choice.leakage
    leans = [f"The model leans most on {named(_leading(choice), schema)}."] * has_skill(choice)
    if not leakage:
        return leans
    is_one = len(leakage.columns) == 1
    has_gaps = np.isnan(cv.data.train.values[:, leakage.columns]).any()
    gaps = f", or on {'its' if is_one else 'their'} gaps" if has_gaps else ""
    found = cases_found(leakage.confusion, schema)
    return [
        *(leans if {*_leading(choice)} - {*leakage.columns} else []),
        f"This score rests on {named(leakage.columns, schema)}{gaps}.",
        f"Without {'it' if is_one else 'them'}, expect {leakage.error_rate:.1%} errors "
        f"(log loss {leakage.log_loss:.3f}): {found[0].lower()}{found[1:]}",
    ]


def _form(choice: Choice) -> list[str]:
    form = choice.trial.candidate.form
    rival = next((c for c in choice.strategies if c.candidate and c.candidate.form != form), None)
    if not rival or not has_skill(choice):
        return []
    if form == "linear":
        return [
            "Straight-line effects do as well as bent ones, so curves did not earn their place."
        ]
    curves = "Curves, which let an effect bend or depend on a second column,"
    if rival.low > 0:  # one planned question, which needs no adjustment for the other rivals
        return [f"{curves} earned their place (log loss lower by {rival.difference:.3f})."]
    return [f"{curves} are used, though their lead over straight lines may be chance."]


def _better_models(choice: Choice) -> list[str]:
    better = [
        f"{contrast.name} (log loss {contrast.log_loss:.3f})"
        for contrast in choice.baselines
        if contrast.standing == "better" and contrast.log_loss < choice.prior.log_loss
    ]
    return [f"It misses a pattern that is found by {listed(better)}."] if better else []


def _tuned(choice: Choice, swept: tuple[str, ...]) -> list[str]:
    values = choice.trial.settings.as_cells()
    tuned = [f"{key}={_as_typed(values[key])}" for key in swept]
    return [f"Of the values tried, the best was {listed(tuned)}."] if tuned else []


def _solver(choice: Choice) -> list[str]:
    own, reason = choice.trial.candidate.solver, choice.trial.fit.reason
    converged = [trial for trial in choice.solvers if trial.fit.status == "converged"]
    if not converged:
        return [f"No solver reached an optimum; the model comes from {own}: {reason}."]
    if len(choice.solvers) == 1:
        return []
    exact = [trial for trial in converged if trial.figure("optimality_gap") <= EXACT]
    least = min(exact or converged, key=lambda trial: trial.figure("work"))
    sentence = (
        f"Of {counted(len(choice.solvers), 'solver')}, {least.candidate.solver} finds the best fit "
        f"with least work ({least.figure('work'):.0f} passes over the rows)."
    )
    return [sentence] + [f"The model comes from {own}, the most exact."] * (
        least.candidate != choice.trial.candidate
    )


def _question(choice: Choice, schema: Schema) -> list[str]:
    """Whether the leading columns give the class away. A score near perfect is always in doubt."""
    if not (choice.leakage or is_near_perfect(choice)):
        return []
    columns = choice.leakage.columns if choice.leakage else _leading(choice)
    names = [schema.columns[place].name for place in columns]
    ignored = override("data.ignore", [*choice.trial.settings.data.ignore, *names])
    return [
        *(["A score this good is rare."] if is_near_perfect(choice) else []),
        f"Check that {named(columns, schema)} will be known when you predict. "
        f"If not, set {ignored}.",
    ]


def _next_steps(choice: Choice, cv: CrossValidation) -> list[str]:
    question = _question(choice, cv.data.schema)
    return question if is_near_perfect(choice) else [*question, _next_step(choice, cv)]


def _next_step(choice: Choice, cv: CrossValidation) -> str:
    schema, evaluate = cv.data.schema, choice.trial.settings.evaluate
    if not has_skill(choice):
        return "Do not rely on this model. Look for more rows, or for more telling columns."
    if misfits := subgroup_findings(choice)[0]:
        return misfits[0].remedy
    if is_missing_most(choice, schema) and evaluate.miss_cost is None and evaluate.cutoff == 0.5:
        positive = called(schema.classes[schema.positive], "class")
        return (
            f"To find more of {positive}, say how many false alarms "
            "a miss is worth, as in evaluate.miss_cost=5."
        )
    if cv.is_forward:
        return "Use the model with gapfit predict, and check it each period with gapfit validate."
    return "Check the model on fresh rows with gapfit validate, then use it with gapfit predict."


def _as_typed(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)
