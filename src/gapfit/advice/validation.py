"""Whether the model still holds, in plain sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gapfit.advice import comparison
from gapfit.advice.alarms import RECALIBRATE, alarm_findings
from gapfit.advice.subgroups import RETRAIN, difference_findings, on_subgroups, risk_findings
from gapfit.advice.verdict import Advice
from gapfit.metrics.judgement import Judgement
from gapfit.metrics.performance import Performance
from gapfit.model.model import Model
from gapfit.support.words import called, counted, listed, percent
from gapfit.tables.columns.bands import FEWEST_ROWS
from gapfit.tables.new_rows.shift import ColumnShift
from gapfit.tables.table import Finding
from gapfit.validation.recalibration import ENOUGH_CASES
from gapfit.validation.records import Screening, Validation

UNPROVEN = "Do not rely on it before more rows bear it out."
CHANGES = {
    "unit": "seems to be in another unit",
    "absent": "is wholly missing",
    "gaps": "has far more gaps",
    "shifted": "has shifted",
}


@dataclass(frozen=True, repr=False)
class AdvisedValidation(Advice, Validation):
    """A validation, with its verdict and its findings."""

    def __repr__(self) -> str:
        return self.verdict


@dataclass(frozen=True, repr=False)
class AdvisedScreening(Advice, Screening):
    """Rows without a target, with the verdict and the findings that they allow."""

    def __repr__(self) -> str:
        return self.verdict


def advised_check(facts: Validation | Screening) -> AdvisedValidation | AdvisedScreening:
    if isinstance(facts, Screening):
        return AdvisedScreening(**vars(facts), **vars(Advice.of(_unlabelled(facts), facts.notes)))
    found, groups = facts.performance, facts.judged.groups
    remedy = RECALIBRATE if _may_be_mended(facts.judged) else RETRAIN
    remedy = next_step(facts, [])[-1] if facts.recalibration else remedy
    alarms = [
        *alarm_findings(facts.judged.alarms, found, facts.model.promise, facts.name, remedy),
        *risk_findings(groups, found, remedy),
    ]
    differences = list(difference_findings(groups, found))
    parts: dict[str, Sequence[str | Finding]] = {
        "Does the model still hold?": standing(facts, alarms),
        "How well it predicts": quality(found, facts.model),
        comparison.HEADING: comparison.on_comparison(facts.comparison),
        "Subgroups": on_subgroups(groups, differences),
        "What has changed": changes(facts.shifts),
        "What to do": next_step(facts, alarms),
    }
    advice = Advice.of(parts, [*alarms, *differences, *facts.notes])
    return AdvisedValidation(**vars(facts), **vars(advice))


def standing(facts: Validation, alarms: list[Finding]) -> Sequence[str | Finding]:
    found, promise = facts.performance, facts.model.promise
    rows, commonest = counted(found.rows, "row"), _name(found, int(found.counts.argmax()))
    others = found.rows - int(found.counts.max())
    if alarms:
        return [*alarms, "So it does not hold as it stands."]
    if not others:
        return [
            f"These rows cannot show whether the model holds: every one of them is {commonest}.",
            "Scores that need another class are blank.",
        ]
    few = f"{counted(others, 'row')} outside {commonest}"
    if len(found.counts) == 2:
        few = f"{counted(others, 'row')} of {_name(found, int(found.counts.argmin()))}"
    if not facts.holds:
        return [f"These {rows} are too few to show whether the model holds: they have only {few}."]
    expected, observed = (percent(found[f"{rate}_rate"].value) for rate in ("expected", "observed"))
    sentences = [
        f"The model still holds on these {rows}: they give no clear sign against it.",
        f"It expects {expected} of them to be {_name(found, found.focus)}, and {observed} are"
        + ("." if found.thresholds is not None else "; that class fits worst."),
    ]
    if promise and found["log_loss"].value > promise.log_loss.high:
        sentences += ["It scores worse than was promised, but not clearly so."]
    if others < ENOUGH_CASES:
        sentences += [f"With only {few}, a modest fault would not show."]
    if promise is None:
        sentences += ["It was saved without a promise, so only its probabilities were checked."]
    return sentences


def quality(found: Performance, model: Model) -> list[str]:
    promised = ""
    if found.threshold != model.threshold:
        promised = f" at a threshold of {found.threshold:.3g}"
    elif model.promise and found.counts.max() < found.rows:
        promised = f", where {percent(model.promise.error_rate.value)} were promised"
    commonest = int(found.rates["observed"].argmax())
    sentences = [f"{percent(found['error_rate'].value)} of its answers are wrong{promised}."]
    if not math.isnan(found["auc"].value):
        sentences += [
            f"Always answering {_name(found, commonest)} would get "
            f"{percent(1 - found.rates['observed'][commonest])} wrong."
        ]
        if found.thresholds is not None:
            sentences += [f"It finds {_finds(found)}."]
    if found["auc"].low <= 0.5:
        sentences += ["These rows do not show that it tells the classes apart better than chance."]
    return sentences


def changes(shifts: list[ColumnShift]) -> list[str]:
    told = [f"{called(s.column, 'column')} {CHANGES[s.problem]}" for s in shifts if s.problem]
    return [f"Compared with the training table, {listed(told, 4)}."] if told else []


def next_step(facts: Validation, alarms: list[Finding]) -> list[str]:
    """The last sentence is the advice itself."""
    found, new = facts.performance, facts.recalibration
    if mend := _mend_first(facts.shifts):
        return mend
    if "reversed" in facts.judged.alarms:
        return ["Do not use it, recalibrated or not, before you have checked the labels."]
    if new is None:
        if alarms:
            return [alarms[0].remedy]
        is_beaten = facts.comparison and facts.comparison.answer == "worse"
        keep = "It holds, but what you have predicts better." if is_beaten else "Keep using it."
        return [keep if facts.usable else UNPROVEN]

    after = new.judged.performance
    what = "the level of its risks" + (" and their spread" if new.slope != 1 else "")
    sentences = [
        f"The recalibrated model corrects {what}.",
        f"On rows held out from the correction it expects "
        f"{percent(after.rates['expected'][found.focus])} to be {_name(found, found.focus)}, and "
        f"its log loss is {after['log_loss'].value:.3f}, against {found['log_loss'].value:.3f} "
        "before (lower is better).",
    ]
    if facts.usable == "copy":
        if after.thresholds is not None:  # other risks raise other alarms
            sentences.append(f"At the same threshold it finds {_finds(after)}.")
        return [*sentences, "Use the recalibrated model for rows like these."]
    if facts.usable == "model":
        return [*sentences, "That is no clear gain: keep the old one."]
    if new.judged.holds is not False:
        return [*sentences, UNPROVEN]
    faults = [
        *alarm_findings(new.judged.alarms, after, None, "these rows"),
        *risk_findings(new.judged.groups, after, ""),
    ]
    sentences += ["It still does not hold.", *(fault.seen for fault in faults)]
    return [*sentences, "Use neither model, and train a new one on rows like these."]


def _may_be_mended(judged: Judgement) -> bool:
    """One correction moves all risks the same way, so those of all subgroups must be off alike."""
    return len({group.risks for group in judged.groups if group.cases >= FEWEST_ROWS}) < 2 or (
        not any(group.is_off for group in judged.groups)
    )


def _mend_first(shifts: list[ColumnShift]) -> list[str]:
    broken = [called(shift.column, "column") for shift in shifts if shift.is_broken]
    return [f"Put {listed(broken, 3)} right first, and validate again."] if broken else []


def _unlabelled(facts: Screening) -> dict[str, Sequence[str | Finding]]:
    schema, scores, promise = facts.model.schema, facts.scores, facts.model.promise
    name, target = called(scores["class"], "class"), called(schema.target, "column")
    low, high = percent(scores["risk_low"]), percent(scores["risk_high"])
    before = promise and promise.class_rates[facts.focus : facts.focus + 1]
    return {
        "Does the model still hold?": [
            f"These {counted(facts.rows, 'row')} cannot show that: they lack {target}.",
            "Only their columns and the predictions were checked.",
        ],
        "What it predicts": [
            f"It expects {percent(scores['expected_rate'])} of them to be {name}"
            + (f", against {percent(before[0])} in training." if before else "."),
            f"Nine in ten risks lie between {low} and {high}, and it answers {name} for "
            f"{percent(scores['positive_rate'])} of the rows.",
        ],
        "What has changed": changes(facts.shifts) or ["No predictor has plainly changed."],
        "What to do": _mend_first(facts.shifts) or [f"Validate again once {target} is known."],
    }


def _finds(found: Performance) -> str:
    hits, missed, false = map(int, found.at_threshold[["found", "missed", "false_alarms"]])
    cases = f"{hits + missed:,} rows of {_name(found, found.focus)}"
    return f"{hits:,} of the {cases}, with {counted(false, 'false alarm')}"


def _name(found: Performance, k: int) -> str:
    return called(found.schema.classes[k], "class")
