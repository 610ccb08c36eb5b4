"""The scores of each site, period or band: whose risks are off, and who differs from the rest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from gapfit.metrics import alarms
from gapfit.metrics.calibration import excess
from gapfit.metrics.performance import Performance, estimates
from gapfit.metrics.uncertainty import ALPHA, Estimate, Sampling, holm, relative, rounded
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.columns.bands import FEWEST_ROWS, Bands
from gapfit.tables.table import Table

RATE = "observed_rate"
GROSS = 0.3  # the misfit from which a predictor is looked at unasked
Risks = Literal["", "right", "too high", "too low"]


@dataclass(frozen=True)
class Subgroup:
    by: str  # the column
    name: str
    rows: int
    cases: int  # of the class that the rates are of
    estimates: dict[str, Estimate]  # none if it is too small
    risks: Risks = ""  # off only if beyond chance, and by enough to matter
    differs: tuple[str, ...] = ()  # the scores in which it is unlike the whole table

    @property
    def is_off(self) -> bool:
        return self.risks in ("too high", "too low")


def subgroups(
    columns: Mapping[str, Bands], table: Table, log_p: Floats, whole: Performance, widening: float
) -> list[Subgroup]:
    """Of all the columns together, which share one allowance for chance. `log_p` may be a stack."""
    stack, k = log_p.reshape(-1, *log_p.shape[-2:]), whole.focus
    p, is_case = np.exp(stack[:, :, k]).mean(axis=0), table.labels == k
    groups, excesses, distances = [], {}, dict[tuple[int, str], float]()
    for place, (by, name, rows) in enumerate(_members(columns)):
        scores = {}
        if len(rows) >= FEWEST_ROWS:
            own = _sampling(table, rows)
            scores = estimates(stack[:, rows], table.labels[rows], own, k, whole.threshold)
            excesses[place] = excess(p[rows], is_case[rows], own) / widening
            distances |= {(place, s): _distance(scores[s], whole[s]) for s in _compared(whole)}
        groups.append(Subgroup(by, name, len(rows), int(is_case[rows].sum()), scores))
    # Rows of one class were picked by their outcome, so their rates say nothing about the model.
    is_mixed = whole.counts.max() < whole.rows
    clear, differing = _beyond_chance(excesses, alarms.ALPHA), _beyond_chance(distances, ALPHA / 2)
    return [
        replace(
            group,
            risks=_risks(group.estimates, place in clear) if group.estimates and is_mixed else "",
            differs=tuple(score for score in _compared(whole) if (place, score) in differing),
        )
        for place, group in enumerate(groups)
    ]


def worst_predictor(
    columns: Mapping[str, Bands], table: Table, p: Floats, is_case: Mask, widening: float
) -> str | None:
    """The column with the band whose risks are most grossly off, if any are beyond doubt."""
    members = [own for own in _members(columns) if len(own[2]) >= FEWEST_ROWS]
    weights = relative(table.weights, len(p))
    found: dict[str | None, float] = {None: -float(ndtri(alarms.ALPHA / 4 / max(len(members), 1)))}
    for by, _, rows in members:
        rates = (float(np.average(own[rows], weights=weights[rows])) for own in (is_case, p))
        if alarms.misfit(*rates) > GROSS:
            z = abs(excess(p[rows], is_case[rows], _sampling(table, rows))) / widening
            found[by] = max(z, found.get(by, 0))
    return max(found, key=found.__getitem__)


def as_table(groups: Sequence[Subgroup], whole: Performance) -> pd.DataFrame:
    rows = []
    for group in groups:
        differs = [RATE] * group.is_off + list(group.differs)
        rows.append(
            {"subgroup": group.name, "by": group.by, "rows": group.rows, "cases": group.cases}
            | {"risks": group.risks, "differs": bool(differs), "differs_in": " ".join(differs)}
            | with_ends(group.estimates)
        )
    scores = dict.fromkeys(with_ends(whole.estimates), float)
    return pd.DataFrame(rows, columns=list(rows[0] | scores)).astype(scores)


def _members(columns: Mapping[str, Bands]) -> Iterator[tuple[str, str, Ints]]:
    for by, bands in columns.items():
        for place, name in enumerate(bands.names):
            yield by, name, np.flatnonzero(bands.of_row == place)


def _sampling(table: Table, rows: Ints) -> Sampling:
    """A subgroup that is one whole group, such as a centre, is judged by its own rows."""
    groups = table.groups[rows] if np.ptp(table.groups[rows]) else rows
    return Sampling(groups, None if table.weights is None else table.weights[rows])


def _risks(scores: dict[str, Estimate], is_clear: bool) -> Risks:
    observed, expected = scores[RATE], scores["expected_rate"].value
    is_large = alarms.misfit(observed.value, expected) > alarms.RATE_MARGIN
    if not (is_clear and is_large) or observed.low <= expected <= observed.high:
        return "right"
    return "too high" if expected > observed.value else "too low"


def _beyond_chance(zs: Mapping[Any, float], level: float) -> set[Any]:
    known = {key: z for key, z in zs.items() if not math.isnan(z)}
    return set(compress(known, holm([2 * ndtr(-abs(z)) for z in known.values()]) < level))


def with_ends(scores: dict[str, Estimate]) -> dict[str, float | None]:
    """As in auc, auc_low, auc_high."""
    ends = list(enumerate(("", "_low", "_high")))
    return {name + end: rounded(own[n]) for name, own in scores.items() for n, end in ends}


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


def per_column(groups: Sequence[Subgroup]) -> dict[str, list[Subgroup]]:
    return {by: list(own) for by, own in groupby(groups, lambda group: group.by)}
