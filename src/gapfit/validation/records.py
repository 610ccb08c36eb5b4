"""The result of a validation."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gapfit.model.model import Model
from gapfit.study.scoring.performance import Performance
from gapfit.study.scoring.score import rounded
from gapfit.tables.columns.shift import Shift
from gapfit.tables.table import Finding
from gapfit.validation.recalibration import Recalibration
from gapfit.validation.subgroups import Subgroup, as_table, flat


@dataclass(frozen=True, repr=False)
class Validation:
    name: str  # of the table
    model: Model
    performance: Performance
    holds: bool | None  # None if these rows cannot tell
    verdict_parts: list[tuple[str, str]]  # headings and their texts
    findings: list[Finding]
    shifts: list[Shift]  # one for each predictor
    by: str | None
    groups: list[Subgroup]
    recalibration: Recalibration | None

    def __repr__(self) -> str:
        return self.verdict

    @property
    def verdict(self) -> str:
        return " ".join(text for _, text in self.verdict_parts)

    @property
    def recalibrated(self) -> Model | None:
        """The corrected copy of the model, if one was asked for."""
        return self.recalibration.model if self.recalibration else None

    @property
    def subgroups(self) -> pd.DataFrame:
        """What subgroups.csv holds. Without `by`, the whole table is its one row."""
        found = self.performance
        whole = Subgroup("(all)", found.rows, int(found.counts[found.focus]), found.estimates, [])
        return as_table(self.groups or [whole], found)

    @property
    def scores(self) -> dict[str, Any]:
        """What metrics.json holds. A score that these rows cannot give is None."""
        found, promise = self.performance, self.model.promise
        scores: dict[str, Any] = {
            "holds": self.holds,
            "rows": found.rows,
            "class": found.schema.classes[found.focus],
            **_with_intervals(found),
            "promised_log_loss": promise and promise.log_loss.value,
            "promised_error_rate": promise and promise.error_rate.value,
        }
        if new := self.recalibration:
            correction = {
                "intercepts": list(map(rounded, new.intercepts)),
                "slope": rounded(new.slope),
            }
            scores["recalibrated"] = correction | _with_intervals(new.held_out)
        return scores


def _with_intervals(found: Performance) -> dict[str, float | None]:
    return {name: rounded(value) for name, value in flat(found.estimates).items()}
