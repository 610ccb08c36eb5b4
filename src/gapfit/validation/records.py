"""What a validation found."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from gapfit.metrics.comparison import Comparison
from gapfit.metrics.judgement import Judgement
from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup, as_table, with_ends
from gapfit.metrics.uncertainty import rounded
from gapfit.model.model import Model
from gapfit.support.arrays import Floats
from gapfit.tables.new_rows.shift import ColumnShift
from gapfit.tables.table import Finding
from gapfit.validation.recalibration import Recalibration


@dataclass(frozen=True, repr=False)
class Check:
    """What any rows show, with a target or without."""

    name: str  # of the table
    model: Model
    rows: int
    shifts: list[ColumnShift]  # one for each predictor
    notes: list[Finding]  # on how the table was read


@dataclass(frozen=True, repr=False)
class Screening(Check):
    """Of rows without a target."""

    threshold: float
    probabilities: Floats  # (rows, classes)
    subgroups: pd.DataFrame  # subgroup, by, rows, expected_rate, positive_rate; first of all rows
    focus: int  # the class of those rates

    holds = recalibrated = usable = None

    @property
    def scores(self) -> dict[str, Any]:
        """What metrics.json holds."""
        low, median, high = np.quantile(self.probabilities[:, self.focus], [0.05, 0.5, 0.95])
        figures = {
            **{name: self.subgroups[name][0] for name in ("expected_rate", "positive_rate")},
            **{"risk_median": median, "risk_low": low, "risk_high": high},
        }
        about = {"holds": None, "rows": self.rows, "class": self.model.schema.classes[self.focus]}
        return about | {name: rounded(float(value)) for name, value in figures.items()}


@dataclass(frozen=True, repr=False)
class Validation(Check):
    judged: Judgement
    recalibration: Recalibration | None
    comparison: Comparison | None

    @property
    def performance(self) -> Performance:
        return self.judged.performance

    @property
    def holds(self) -> bool | None:
        return self.judged.holds

    @property
    def recalibrated(self) -> Model | None:
        """The corrected copy of the model, if one was asked for."""
        return self.recalibration.model if self.recalibration else None

    @property
    def usable(self) -> Literal["model", "copy"] | None:
        """Which model these rows bear out. The copy must gain clearly, or mend a fault."""
        new, is_sound = self.recalibration, self.judged.is_sound
        if any(shift.is_broken for shift in self.shifts):
            return None
        if new and new.judged.is_sound and (new.comparison.answer == "better" or not is_sound):
            return "copy"
        return "model" if is_sound else None

    @property
    def subgroups(self) -> pd.DataFrame:
        """What subgroups.csv holds. Without subgroups, the whole table is its one row."""
        found = self.performance
        whole = Subgroup("", "(all)", found.rows, int(found.counts[found.focus]), found.estimates)
        return as_table(self.judged.groups or [whole], found)

    @property
    def scores(self) -> dict[str, Any]:
        """What metrics.json holds. A score that these rows cannot give is None."""
        found, promise = self.performance, self.model.promise
        scores: dict[str, Any] = {
            "holds": self.holds,
            "rows": found.rows,
            "class": found.schema.classes[found.focus],
            **with_ends(found.estimates),
            **with_ends(self.comparison.differences if self.comparison else {}),
            "promised_log_loss": promise and promise.log_loss.value,
            "promised_error_rate": promise and promise.error_rate.value,
        }
        if new := self.recalibration:
            scores["recalibrated"] = {
                "holds": new.judged.holds,
                "intercepts": list(map(rounded, new.intercepts)),
                "slope": rounded(new.slope),
                **with_ends(new.judged.performance.estimates),
            }
        return scores
