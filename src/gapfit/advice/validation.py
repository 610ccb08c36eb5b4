"""Whether the model still holds, in plain sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gapfit.advice.alarms import RECALIBRATE, alarm_findings
from gapfit.advice.subgroups import subgroup_findings
from gapfit.advice.verdict import Advice
from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup
from gapfit.model.model import Model
from gapfit.support.words import called, counted, listed, percent
from gapfit.tables.new_rows.shift import ColumnShift
from gapfit.tables.table import Finding
from gapfit.validation.recalibration import ENOUGH_CASES
from gapfit.validation.records import Validation

RECALIBRATED = "Use the recalibrated model, and check that its threshold still suits you."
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


def advised_validation(facts: Validation) -> AdvisedValidation:
    found, promise, by = facts.performance, facts.model.promise, facts.by
    remedy = RECALIBRATED if facts.recalibration else RECALIBRATE
    alarms = list(alarm_findings(facts.alarms, found, promise, facts.name, remedy))
    differences = list(subgroup_findings(by, facts.groups, found)) if by else []
    parts: dict[str, Sequence[str | Finding]] = {
        "Does the model still hold?": standing(facts, alarms),
        "How well it predicts": quality(found, facts.model),
        "Subgroups": by_subgroup(by, facts.groups, differences) if by else [],
        "What has changed": changes(facts.shifts),
        "What to do": [next_step(facts, alarms)],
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


def by_subgroup(
    column: str, groups: list[Subgroup], findings: list[Finding]
) -> Sequence[str | Finding]:
    """`findings` are those about the subgroups."""
    column, compared = called(column, "column"), sum(bool(group.estimates) for group in groups)
    if scores := {score for group in groups for score in group.differs}:
        return [findings[0], *["The findings name more differences."] * (len(scores) > 1)]
    if compared < 2:
        return [f"No two subgroups by {column} are large enough to compare."]
    return [f"None of the {compared} subgroups by {column} differs beyond chance."]


def changes(shifts: list[ColumnShift]) -> list[str]:
    told = [f"{called(s.column, 'column')} {CHANGES[s.problem]}" for s in shifts if s.problem]
    return [f"Compared with the training table, {listed(told, 4)}."] if told else []


def next_step(facts: Validation, alarms: list[Finding]) -> str:
    found, shifts, new = facts.performance, facts.shifts, facts.recalibration
    broken = [called(s.column, "column") for s in shifts if s.problem in ("unit", "absent")]
    if broken:
        return f"Put {listed(broken, 3)} right first, and validate again."
    if new is None:
        if alarms:
            return alarms[0].remedy
        is_proven = facts.holds and found["auc"].low > 0.5
        return "Keep using it." if is_proven else "Do not rely on it before more rows bear it out."
    before, after = found["log_loss"].value, new.held_out["log_loss"].value
    what = "the level of its risks" + (" and their spread" if new.slope != 1 else "")
    advice = "Use it for rows like these."
    if after >= before:
        advice = "That is no gain: keep the old one."
    elif found.thresholds is not None:  # other risks raise other alarms
        advice += f" At the same threshold it finds {_finds(new.held_out)}."
    expected = percent(new.held_out.rates["expected"][found.focus])
    return (
        f"The recalibrated model corrects {what}. On rows held out from the correction it expects "
        f"{expected} to be {_name(found, found.focus)}, "
        f"and its log loss is {after:.3f}, against {before:.3f} before (lower is better). {advice}"
    )


def _finds(found: Performance) -> str:
    hits, missed, false = map(int, found.at_threshold[["found", "missed", "false_alarms"]])
    cases = f"{hits + missed:,} rows of {_name(found, found.focus)}"
    return f"{hits:,} of the {cases}, with {counted(false, 'false alarm')}"


def _name(found: Performance, k: int) -> str:
    return called(found.schema.classes[k], "class")
