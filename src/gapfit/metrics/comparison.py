"""Our predictions against those of an older model or an existing score, on the same rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit

from gapfit.logistic.newton import find_optimum
from gapfit.logistic.objective import Problem, log_probabilities
from gapfit.metrics.performance import Performance, performance
from gapfit.metrics.scores import main_scores
from gapfit.metrics.uncertainty import Estimate, Sampling, Score, average, relative
from gapfit.support.arrays import Floats, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import quoted
from gapfit.tables.columns.bands import FEWEST_ROWS, numbers_of
from gapfit.tables.table import Schema, Table

MARGIN = 0.01  # of the log loss: a smaller difference is none to act on
SUREST = 1e-4  # a written risk of 0 or 1 has been rounded from about this
Answer = Literal["better", "worse", "mixed", "as good", "cannot tell"]


@dataclass(frozen=True)
class Comparison:
    name: str  # of the rival
    ours: Performance
    theirs: Performance
    log_loss: Estimate  # ours minus theirs
    auc: Estimate
    left_out: int  # the rows without a score of theirs
    is_converted: bool  # whether their score had to be turned into risks

    @property
    def answer(self) -> Answer:
        """The log loss decides, unless the AUC clearly says the opposite."""
        loss, margin = self.log_loss, MARGIN * self.theirs["log_loss"].value
        if loss.high < 0 and loss.value < -margin:
            return "mixed" if self.auc.high < 0 else "better"
        if loss.low > 0 and loss.value > margin:
            return "mixed" if self.auc.low > 0 else "worse"
        return "as good" if max(-loss.low, loss.high) <= margin else "cannot tell"

    @property
    def differences(self) -> dict[str, Estimate]:
        return {"log_loss_difference": self.log_loss, "auc_difference": self.auc}


def compared(
    schema: Schema,
    table: Table,
    ours: Floats,
    theirs: Floats,
    threshold: float,
    name: str,
    is_converted: bool = False,
) -> Comparison:
    """Of stacks of log probabilities, one for each repeat. Theirs are NaN where they have none."""
    has_score = np.asarray(~np.isnan(theirs).any(axis=(0, 2)))
    table, stacks = table.take(has_score), (ours[:, has_score], theirs[:, has_score])
    sampling = Sampling.of(table)
    our_scores, their_scores = (
        [main_scores(own, table.labels, sampling.weights, schema.positive, threshold) for own in s]
        for s in stacks
    )

    def difference(score: str) -> Estimate:
        a, b = (average([own[score] for own in each]) for each in (our_scores, their_scores))
        return sampling.estimate(Score(a.value - b.value, lambda: a.influence() - b.influence()))

    found = [performance(schema, table, stack, threshold) for stack in stacks]
    differences, left_out = (difference("log_loss"), difference("auc")), int((~has_score).sum())
    return Comparison(name, found[0], found[1], *differences, left_out, is_converted)


class ExistingScore:
    """A column of risks, or of points on any scale and in either direction."""

    def __init__(self, schema: Schema, table: Table, name: str) -> None:
        if len(schema.classes) > 2:
            raise InputError(
                f"One score, {quoted(name)}, cannot tell {len(schema.classes)} classes apart. "
                "Compare with a model, or name one class in a study with data.positive."
            )
        self._scores, self._table, self._positive = numbers_of(name, table), table, schema.positive
        known = ~np.isnan(self._scores)
        scores, is_case = self._scores[known], table.labels[known] == schema.positive
        if min(is_case.sum(), (~is_case).sum()) < FEWEST_ROWS / 2 or not np.ptp(scores):
            raise InputError(
                f"{quoted(name)} has too few scores to compare with: it needs two values, and "
                f"{FEWEST_ROWS // 2} rows of each class. Fill it in, or choose another column."
            )
        is_share = scores.min() >= 0 and scores.max() <= 1 and len(np.unique(scores)) > 2
        self.are_risks = bool(is_share and scores[is_case].mean() >= scores[~is_case].mean())

    def log_proba(self, training: Mask, rows: Mask) -> Floats:
        """Risks are taken at their word. Other scores get a logistic curve from `training`."""
        scores, table = self._scores, self._table
        if self.are_risks:
            log_odds = logit(scores[rows].clip(SUREST, 1 - SUREST))
        else:
            training = training & ~np.isnan(scores)
            x = (scores[:, None] - np.nanmean(scores)) / np.nanstd(scores)
            is_case = (table.labels == self._positive).astype(np.int64)
            weights = relative(table.weights, len(x))[training]
            theta = find_optimum(Problem(x[training], is_case[training], 2, 0.01, weights)).theta
            log_odds = theta[0, 0] + theta[0, 1] * x[rows, 0]
        return log_probabilities((log_odds if self._positive else -log_odds)[:, None])
