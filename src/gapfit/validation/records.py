"""The result of a validation."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gapfit.metrics.alarms import Alarm
from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup, as_table, with_ends
from gapfit.metrics.uncertainty import rounded
from gapfit.model.model import Model
from gapfit.tables.columns.bands import FEWEST_ROWS
from gapfit.tables.new_rows.shift import ColumnShift
from gapfit.tables.table import Finding
from gapfit.validation.recalibration import Recalibration


@dataclass(frozen=True, repr=False)
class Validation:
    name: str  # of the table
    model: Model
    performance: Performance
    alarms: list[Alarm]
    notes: list[Finding]  # on how the table was read
    shifts: list[ColumnShift]  # one for each predictor
    by: str | None
    groups: list[Subgroup]
    recalibration: Recalibration | None

    @property
    def holds(self) -> bool | None:
        """None if these rows cannot tell: too few lie outside the commonest class."""
        if self.alarms:
            return False
        found = self.performance
        return True if found.rows - found.counts.max() >= FEWEST_ROWS else None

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
    return {name: rounded(value) for name, value in with_ends(found.estimates).items()}
