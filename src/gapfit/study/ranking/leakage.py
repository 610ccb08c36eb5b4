"""Whether a very good score rests on very few columns, as it does when they leak the outcome."""

from dataclasses import replace

import numpy as np

from gapfit.metrics.uncertainty import relative
from gapfit.model.predictions import decide
from gapfit.study.fitting.plan import narrowed
from gapfit.study.fitting.train import train
from gapfit.study.records import Leakage
from gapfit.study.splits import CrossValidation
from gapfit.study.trial import Losses, Trial, held_out_losses
from gapfit.support.arrays import Floats
from gapfit.tables.table import Table

SAMPLE = 5000  # rows
VERY_GOOD = 0.55  # of the prior's loss
# Without leakage, the loss is this many times larger, and larger by this share of the prior's.
TIMES, SHARE = 1.5, 0.15


def find_leakage(
    cv: CrossValidation, trial: Trial, importance: Floats, prior: Losses
) -> Leakage | None:
    """Refit without each of the two leading columns, and without both, which may be copies."""
    assert trial.losses
    own = trial.losses.log_loss
    if own > VERY_GOOD * prior.log_loss:
        return None
    leading = np.argsort(-importance, kind="stable")[:2].tolist()
    if len(telltales := _telltales(cv.data.train)) > 2:  # any two would leave a third
        leading = telltales
    nothing = np.zeros((len(cv.data.schema.classes),) * 2)
    counts = np.bincount(
        cv.scored.labels, relative(cv.scored.weights, len(cv.scored.labels)), len(nothing)
    )
    nothing[:, counts.argmax()] = counts

    def without(columns: list[int]) -> Leakage:
        errors = 1 - counts.max() / counts.sum()
        return _without(cv, trial, columns) or Leakage((*columns,), prior.log_loss, errors, nothing)

    def is_far_worse(worse: Leakage, loss: float) -> bool:
        return worse.log_loss > max(TIMES * loss, loss + SHARE * prior.log_loss)

    if not is_far_worse(both := without(leading), own):
        return None
    needed = [alone for column in leading[:2] if is_far_worse(alone := without([column]), own)]
    return needed[0] if len(needed) == 1 and not is_far_worse(both, needed[0].log_loss) else both


def _telltales(table: Table) -> list[int]:
    """The columns in whose order the class hardly ever changes."""
    # Shuffled, so that ties in a column say nothing about a file that is sorted by its class.
    rows = np.random.default_rng(0).permutation(len(table.labels))[:SAMPLE]
    labels = table.labels[rows]
    by_chance = 1 - ((np.bincount(labels) / len(rows)) ** 2).sum()
    in_order = labels[np.argsort(table.values[rows], axis=0, kind="stable")]
    return np.flatnonzero((np.diff(in_order, axis=0) != 0).mean(axis=0) < by_chance / 10).tolist()


def _without(cv: CrossValidation, trial: Trial, columns: list[int]) -> Leakage | None:
    """The candidate's scores over the first repeat; None if nothing is left to fit."""
    kept = np.setdiff1d(np.arange(len(cv.data.schema.columns)), columns)
    if not len(kept):
        return None
    splits = tuple(split for split in cv.splits if split.repeat == 0)
    cv = narrowed(replace(cv, data=replace(cv.data, test=None), splits=splits), kept)
    settings = replace(trial.candidate, solver="newton").alone_in(trial.settings)
    [fit] = train(cv, settings, progress=False)
    if fit.out_of_fold is None:
        return None
    table, schema, cutoff = cv.scored, cv.data.schema, settings.evaluate.cutoff
    confusion = np.zeros((len(schema.classes),) * 2)
    predicted = decide(fit.out_of_fold[0], schema.positive, cutoff)
    np.add.at(confusion, (table.labels, predicted), relative(table.weights, len(table.labels)))
    errors = float(1 - confusion.trace() / confusion.sum())
    return Leakage(
        (*columns,), held_out_losses(cv, fit.out_of_fold, cutoff).log_loss, errors, confusion
    )
