"""Which subgroups differ, in words."""

from collections.abc import Iterator, Sequence

from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import RATE, Subgroup
from gapfit.metrics.uncertainty import Estimate
from gapfit.support.words import called, counted, listed, percent
from gapfit.tables.columns.bands import FEWEST_ROWS
from gapfit.tables.table import Finding

SUBJECTS = {  # rows that are missed matter most, and the verdict quotes the first finding
    "sensitivity": "the share of {name} that is found",
    RATE: "the share that is {name}",
    "specificity": "the share of other rows not mistaken for {name}",
    "auc": "how well rows are ranked (AUC)",
    "calibration_slope": "how bold the risks are (calibration slope)",
    "error_rate": "the share of wrong answers",
    "log_loss": "the log loss",
}
SHARES = (RATE, "sensitivity", "specificity", "error_rate")


def subgroup_findings(
    column: str, groups: Sequence[Subgroup], whole: Performance
) -> Iterator[Finding]:
    """One for each score in which some subgroups differ."""
    name = called(whole.schema.classes[whole.focus], "class")

    def figure(score: str, scores: dict[str, Estimate]) -> str:
        value = scores[score].value
        text = percent(value) if score in SHARES else f"{value:z.2f}"
        return text + f" ({percent(scores['expected_rate'].value)} expected)" * (score == RATE)

    for score, subject in SUBJECTS.items():
        own = [f"{figure(score, g.estimates)} for {g.name}" for g in groups if score in g.differs]
        if own:
            yield Finding(
                "subgroup_differs",
                f"By {called(column, 'column')}, {subject.format(name=name)} differs: "
                f"{listed(own, 5)}, against {figure(score, whole.estimates)} overall.",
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
