"""Whose risks are off, and which subgroups differ, in words."""

from collections.abc import Iterator, Sequence
from itertools import product

from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup, per_column
from gapfit.metrics.uncertainty import Estimate
from gapfit.support.words import called, counted, listed, percent
from gapfit.tables.columns.bands import FEWEST_ROWS
from gapfit.tables.table import Finding

SUBJECTS = {  # rows that are missed matter most, and the verdict quotes the first finding
    "sensitivity": "the share of {name} that is found",
    "specificity": "the share of other rows not mistaken for {name}",
    "auc": "how well rows are ranked (AUC)",
    "calibration_slope": "how bold the risks are (calibration slope)",
    "error_rate": "the share of wrong answers",
    "log_loss": "the log loss",
}
SHARES = ("sensitivity", "specificity", "error_rate")


RETRAIN = "Train a new model on rows like these: no one correction suits all subgroups."


def risk_findings(groups: Sequence[Subgroup], whole: Performance, remedy: str) -> Iterator[Finding]:
    """One for each column by which the risks are off for some."""
    name = called(whole.schema.classes[whole.focus], "class")
    for by, own in per_column(groups).items():
        if not any(group.is_off for group in own):
            continue
        clauses = [
            f"{risks} for {listed(found, 5)}"
            for risks in ("too high", "too low", "right")
            if (found := [_with_rates(group) for group in own if group.risks == risks])
        ]
        yield Finding(
            "subgroup_risks",
            f"By {called(by, 'column')}, risks of {name} are {'; '.join(clauses)}.",
            "Its probabilities mislead for those subgroups, whatever the overall rate.",
            remedy,
        )


def difference_findings(groups: Sequence[Subgroup], whole: Performance) -> Iterator[Finding]:
    """One for each column and score in which some subgroups differ."""
    name = called(whole.schema.classes[whole.focus], "class")

    def figure(score: str, scores: dict[str, Estimate]) -> str:
        return percent(scores[score].value) if score in SHARES else f"{scores[score].value:z.2f}"

    for (by, own), (score, subject) in product(per_column(groups).items(), SUBJECTS.items()):
        if found := [
            f"{figure(score, g.estimates)} for {g.name}" for g in own if score in g.differs
        ]:
            yield Finding(
                "subgroup_differs",
                f"By {called(by, 'column')}, {subject.format(name=name)} differs: "
                f"{listed(found, 5)}, against {figure(score, whole.estimates)} overall.",
                "The overall score does not describe these rows.",
                "Judge the model for each of them by its own scores, in subgroups.csv.",
            )
    if small := [group.name for group in groups if not group.estimates]:
        yield Finding(
            "small_subgroup",
            f"Left {counted(len(small), 'subgroup')} of under {FEWEST_ROWS} rows without scores: "
            f"{listed(small)}.",
            "So few rows say nothing about the model.",
            "Merge them with others, or gather more rows.",
        )


def on_subgroups(groups: Sequence[Subgroup], differences: list[Finding]) -> list[str | Finding]:
    """What is left to say once the risks that are off have been told."""
    sentences: list[str | Finding] = []
    for by, own in per_column(groups).items():
        column, count = called(by, "column"), sum(bool(group.estimates) for group in own)
        if count < 2:
            sentences.append(f"No two subgroups by {column} are large enough to compare.")
        elif all(group.risks == "right" for group in own if group.estimates):
            sentences.append(f"By {column}, the risks are right in all {count} subgroups.")
    if scores := {(group.by, score) for group in groups for score in group.differs}:
        sentences += [differences[0], *["The findings name more differences."] * (len(scores) > 1)]
    return sentences


def _with_rates(group: Subgroup) -> str:
    if not group.is_off:
        return group.name
    expected, observed = (group.estimates[f"{own}_rate"].value for own in ("expected", "observed"))
    spelled = percent if min(expected, observed) < 0.1 else "{:.0%}".format
    return f"{group.name} ({spelled(expected)} expected, {spelled(observed)} observed)"
