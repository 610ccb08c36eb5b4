"""The scores of each site, period or band, and which of them differ beyond chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gapfit.metrics.calibration import corrected, correction, excess
from gapfit.metrics.performance import Performance, estimates
from gapfit.metrics.uncertainty import DECIMALS, LEVEL, Estimate, Sampling, holm
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.columns.bands import FEWEST_ROWS, Bands
from gapfit.tables.table import Table

RATE = "observed_rate"  # compared once the predictions are corrected on the whole table


@dataclass(frozen=True)
class Subgroup:
    name: str
    rows: int
    cases: int  # of the class that the rates are of
    estimates: dict[str, Estimate]  # none if it is too small
    differs: list[str]  # the scores in which it does


def subgroups(bands: Bands, table: Table, log_p: Floats, whole: Performance) -> list[Subgroup]:
    sampling, k, found = Sampling.of(table), whole.focus, []
    tests: dict[tuple[int, str], float] = {}
    # Where all risks are off alike, no subgroup differs.
    levelled = log_p
    if whole.rates["observed"].all():
        levelled = corrected(log_p, *correction(log_p, table.labels, sampling.weights))
    for place, name in enumerate(bands.names):
        rows = np.flatnonzero(bands.of_row == place)
        labels: Ints = table.labels[rows]
        scores = {}
        if len(rows) >= FEWEST_ROWS:
            own = Sampling(sampling.groups[rows], sampling.weights[rows])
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


def with_ends(scores: dict[str, Estimate]) -> dict[str, float]:
    """As in auc, auc_low, auc_high."""
    ends = "", "_low", "_high"
    return {name + end: own[n] for name, own in scores.items() for n, end in enumerate(ends)}


def as_table(groups: Sequence[Subgroup], whole: Performance) -> pd.DataFrame:
    rows = [
        {"subgroup": group.name, "rows": group.rows, "cases": group.cases}
        | {"differs": bool(group.differs), "differs_in": " ".join(group.differs)}
        | with_ends(group.estimates)
        for group in groups
    ]
    return pd.DataFrame(rows, columns=list(rows[0] | with_ends(whole.estimates))).round(DECIMALS)


def _compared(whole: Performance) -> tuple[str, ...]:
    if len(whole.schema.classes) > 2:
        return "error_rate", "log_loss"
    return "sensitivity", "specificity", "auc", "calibration_slope"


def _distance(part: Estimate, whole: Estimate) -> float:
    """In standard errors, between a score and that of all rows, which include its own."""
    if not FEWEST_ROWS <= part.rows < whole.rows:
        return math.nan
    share = part.rows / whole.rows
    # A few rows that all agree show no error of their own, so scale the whole's to their number.
    error = max(part.error, whole.error / math.sqrt(share)) * math.sqrt(1 - share)
    return (part.value - whole.value) / error if error else math.nan
