"""The scores of each site, period or band, and which of them differ beyond chance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gapfit.study.ranking.evidence import LEVEL, holm
from gapfit.study.scoring.alarms import percent
from gapfit.study.scoring.calibration import corrected, correction, excess
from gapfit.study.scoring.performance import DECIMALS, Performance, estimates
from gapfit.study.scoring.uncertainty import Estimate, Sample
from gapfit.support.arrays import Floats, Ints
from gapfit.support.words import called, counted, listed
from gapfit.tables.table import Finding, Table
from gapfit.validation.bands import FEWEST_ROWS, Bands

RATE = "observed_rate"  # compared once the predictions are corrected on the whole table
# The scores that are compared, as a finding names them.
OF_TWO_CLASSES = {
    "sensitivity": "the share of {name} that is found",
    "specificity": "the share of other rows not mistaken for {name}",
    "auc": "how well rows are ranked (AUC)",
    "calibration_slope": "how bold the risks are (calibration slope)",
}
OF_MANY_CLASSES = {"error_rate": "the share of wrong answers", "log_loss": "the log loss"}
SHARES = (RATE, "sensitivity", "specificity", "error_rate")


@dataclass(frozen=True)
class Subgroup:
    name: str
    rows: int
    cases: int  # of the class that the rates are of
    estimates: dict[str, Estimate]  # none if it is too small
    differs: list[str]  # the scores in which it does


def subgroups(bands: Bands, table: Table, log_p: Floats, whole: Performance) -> list[Subgroup]:
    sample, k, found = Sample.of(table), whole.focus, []
    tests: dict[tuple[int, str], float] = {}
    # Where all risks are off alike, no subgroup differs.
    levelled = log_p
    if whole.rates["observed"].all():
        levelled = corrected(log_p, *correction(log_p, table.labels, sample.weights))
    for place, name in enumerate(bands.names):
        rows = np.flatnonzero(bands.of_row == place)
        labels: Ints = table.labels[rows]
        scores = {}
        if len(rows) >= FEWEST_ROWS:
            own = Sample(sample.groups[rows], sample.weights[rows])
            scores = estimates(log_p[None, rows], labels, own, k, whole.threshold)
            tests |= {
                (place, score): _distance(scores[score], whole[score]) for score in _compared(whole)
            }
            tests[place, RATE] = excess(np.exp(levelled[rows, k]), labels == k, own)
        found.append(Subgroup(name, len(rows), int((labels == k).sum()), scores, []))
    tests = {key: z for key, z in tests.items() if not math.isnan(z)}
    p_values = holm([2 * ndtr(-abs(z)) for z in tests.values()])
    for (place, score), p_value in zip(tests, p_values, strict=True):
        if p_value < LEVEL:
            found[place].differs.append(score)
    return found


def flat(scores: dict[str, Estimate]) -> dict[str, float]:
    """As in auc, auc_low, auc_high."""
    ends = "", "_low", "_high"
    return {name + end: own[n] for name, own in scores.items() for n, end in enumerate(ends)}


def as_table(groups: Sequence[Subgroup], whole: Performance) -> pd.DataFrame:
    rows = [
        {"subgroup": group.name, "rows": group.rows, "cases": group.cases}
        | {"differs": bool(group.differs), "differs_in": " ".join(group.differs)}
        | flat(group.estimates)
        for group in groups
    ]
    return pd.DataFrame(rows, columns=list(rows[0] | flat(whole.estimates))).round(DECIMALS)


def findings(column: str, groups: Sequence[Subgroup], whole: Performance) -> Iterator[Finding]:
    """One for each score in which some subgroups differ."""
    name = called(whole.schema.classes[whole.focus], "class")

    def figure(score: str, scores: dict[str, Estimate]) -> str:
        value = scores[score].value
        text = percent(value) if score in SHARES else f"{value:z.2f}"
        return text + f" ({percent(scores['expected_rate'].value)} expected)" * (score == RATE)

    subjects = {RATE: "the share that is {name}"} | _compared(whole)
    # Rows that are missed matter most, and the verdict quotes the first finding.
    for score, subject in sorted(subjects.items(), key=lambda item: item[0] != "sensitivity"):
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


def _compared(whole: Performance) -> dict[str, str]:
    return OF_TWO_CLASSES if len(whole.schema.classes) == 2 else OF_MANY_CLASSES


def _distance(part: Estimate, whole: Estimate) -> float:
    """In standard errors, between a score and that of all rows, which include its own."""
    if not FEWEST_ROWS <= part.rows < whole.rows:
        return math.nan
    share = part.rows / whole.rows
    # A few rows that all agree show no error of their own, so scale the whole's to their number.
    error = max(part.error, whole.error / math.sqrt(share)) * math.sqrt(1 - share)
    return (part.value - whole.value) / error if error else math.nan
