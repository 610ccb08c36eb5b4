"""Whether predictions hold on some rows: as a whole, and for each subgroup."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gapfit.metrics.alarms import Alarm, alarms, widening_for
from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup, subgroups, worst_predictor
from gapfit.model.promise import Promise
from gapfit.support.arrays import Floats
from gapfit.tables.columns.bands import FEWEST_ROWS, Bands
from gapfit.tables.table import Table


@dataclass(frozen=True)
class Judgement:
    performance: Performance
    alarms: list[Alarm]
    groups: list[Subgroup]

    @property
    def holds(self) -> bool | None:
        """None if these rows cannot tell: too few lie outside the commonest class."""
        found = self.performance
        if self.alarms or any(group.is_off for group in self.groups):
            return False
        return True if found.rows - found.counts.max() >= FEWEST_ROWS else None

    @property
    def is_sound(self) -> bool:
        """Whether it holds, and tells the classes apart."""
        return bool(self.holds) and self.performance["auc"].low > 0.5


def judge(
    found: Performance,
    table: Table,
    log_p: Floats,
    promise: Promise | None,
    columns: Mapping[str, Bands],
    predictors: Mapping[str, Bands] | None = None,
) -> Judgement:
    """One of the `predictors` joins the `columns` if only it shows that the risks are far off."""
    widening, is_mixed = widening_for(found.rows, promise), found.counts.max() < found.rows
    # Rows of one class were picked by their outcome, so their rate says nothing about the model.
    faults = list(alarms(found, promise)) if is_mixed else []
    judged = Judgement(found, faults, subgroups(columns, table, log_p, found, widening))
    if judged.holds and predictors:
        p, is_case = np.exp(log_p[:, found.focus]), table.labels == found.focus
        if name := worst_predictor(predictors, table, p, is_case, widening):
            return judge(found, table, log_p, promise, {**columns, name: predictors[name]})
    return judged
