"""A copy of a model whose probabilities are corrected on new rows (Steyerberg et al. 2004)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gapfit.metrics.calibration import corrected, correction
from gapfit.metrics.comparison import Comparison, compared
from gapfit.metrics.folds import stratified_folds
from gapfit.metrics.judgement import Judgement, judge
from gapfit.metrics.performance import Performance
from gapfit.metrics.uncertainty import Sampling
from gapfit.model.model import Model
from gapfit.model.promise import Interval, Promise
from gapfit.support.arrays import Floats, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import quoted
from gapfit.tables.columns.bands import Bands
from gapfit.tables.table import Table

FOLDS = 5
ENOUGH_CASES = 100  # of each class, to judge a slope (Collins et al. 2016)


@dataclass(frozen=True)
class Recalibration:
    model: Model
    intercepts: list[float]  # the positive class's, or one for each of many classes
    slope: float  # 1 where it was left alone
    judged: Judgement  # each row under a correction that was learned without it
    comparison: Comparison  # of that with the old model


def recalibrate(
    model: Model,
    table: Table,
    log_p: Floats,
    before: Performance,
    columns: Mapping[str, Bands],
    predictors: Mapping[str, Bands],
) -> Recalibration:
    schema, sampling, labels = model.schema, Sampling.of(table), table.labels
    cases = [len(np.unique(sampling.groups[labels == k])) for k in range(len(schema.classes))]
    if min(cases) < FOLDS:
        raise InputError(
            f"To recalibrate, each class needs at least {FOLDS} unrelated rows, but "
            f"{quoted(schema.classes[np.argmin(cases)])} has {min(cases)}. Add rows, or validate "
            "without recalibrating."
        )
    # A slope that may be 0 or less would turn the model's ranking round.
    with_slope = min(cases) >= ENOUGH_CASES and before["calibration_slope"].low > 0

    def learn(rows: Mask | slice) -> tuple[Floats, float]:
        return correction(log_p[rows], labels[rows], sampling.weights[rows], with_slope)

    folds = stratified_folds(labels, sampling.groups, FOLDS, np.random.default_rng(0))
    out_of_fold = np.empty_like(log_p)
    for fold in range(FOLDS):
        out_of_fold[folds == fold] = corrected(log_p[folds == fold], *learn(folds != fold))
    comparison = compared(schema, table, out_of_fold[None], log_p[None], before.threshold, "")
    held_out = comparison.ours

    intercepts, slope = learn(slice(None))
    if len(intercepts) == 2:
        intercepts = intercepts[[schema.positive]] - intercepts[1 - schema.positive]
    promise = Promise(
        log_loss=Interval(*held_out["log_loss"][:3]),
        error_rate=Interval(*held_out["error_rate"][:3]),
        rows=held_out.rows,
        class_rates=tuple(held_out.rates["observed"]),
    )
    copy = replace(model.recalibrated(intercepts, slope, promise), threshold=before.threshold)
    # The correction adds no chance to speak of, so the old model's training rows still count.
    rested = replace(promise, rows=model.promise.rows) if model.promise else promise
    judged = judge(held_out, table, out_of_fold, rested, columns, predictors)
    return Recalibration(copy, intercepts.tolist(), slope, judged, comparison)
