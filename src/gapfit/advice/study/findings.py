"""What a careful colleague would point out: about the table, and about the fits."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from gapfit.advice.alarms import alarm_findings
from gapfit.advice.study.odds import odds_findings
from gapfit.advice.subgroups import difference_findings, risk_findings
from gapfit.study.checks import shared_with_test, telling_gaps
from gapfit.study.records import Choice, Study
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation
from gapfit.study.trial import Trial
from gapfit.support.words import called, counted, listed
from gapfit.tables.table import Dataset, Finding, Schema

MOSTLY_EMPTY = 0.5
RARE_SHARE = 0.2  # of an even share


def findings(study: Study) -> list[Finding]:
    """They speak of the chosen strategy or, without one, of all the trials."""
    cv, settings, trials, choice = study.cv, study.settings, study.peers, study.choice
    # The chosen trial leads, as it alone has seen all rows of a table that was sampled.
    data, fitted = cv.data, [choice.trial, *choice.solvers[1:]] if choice else trials
    seen = data if choice else cv.compared.data
    importance = zip(data.schema.columns, choice.importance, strict=True) if choice else ()
    unused = [column.name for column, size in importance if not size]
    return [
        *(broken_promises(choice) if choice else ()),
        *(chain(*subgroup_findings(choice)) if choice else ()),
        *_ranked_apart(settings, study.apart),
        *_drift(cv, settings),
        *_shared_with_test(data),
        *_separation(fitted),
        *_unfinished(fitted),
        *_rare_classes(data, settings),
        *_telling_gaps(data, trials),
        *_empty_columns(data),
        *_rows_dropped(seen, fitted),
        *_sampled_donors(seen, fitted),
        *_hidden_cells(cv),
        *data.findings,
        *(() if study.odds_ratios is None else odds_findings(study.odds_ratios, data, unused)),
    ]


def broken_promises(choice: Choice) -> Iterator[Finding]:
    if choice.tested:
        yield from alarm_findings(
            choice.alarms, choice.tested, choice.model.promise, "the test table"
        )


def subgroup_findings(choice: Choice) -> tuple[list[Finding], list[Finding]]:
    """Those on risks that are off, and those on scores that differ."""
    remedy = "Add a predictor that tells those subgroups apart, or recalibrate for each."
    groups, found = choice.groups, choice.held_out
    return list(risk_findings(groups, found, remedy)), list(difference_findings(groups, found))


def _drift(cv: CrossValidation, settings: Settings) -> Iterator[Finding]:
    if cv.is_forward and settings.data.time == "auto":
        yield Finding(
            "drift",
            f'The table drifts with "{cv.data.timed_by}", so each fold holds out later rows.',
            "Shuffled folds would let the model see the future, and promise too much.",
            "If new rows will come from the same period as these, set data.time=null.",
        )


def _shared_with_test(data: Dataset) -> Iterator[Finding]:
    repeats, kin = shared_with_test(data)
    seen = [f"{counted(repeats, 'duplicate')} of a training row"] * bool(repeats)
    seen += [f"{counted(kin, 'row')} of a group that is in training too"] * bool(kin)
    if seen:
        yield Finding(
            "overlap",
            f"The test table holds {listed(seen)}.",
            "The model has as good as seen these rows, so the test scores lean optimistic.",
            "Take them out of the test table, or go by the cross-validated scores.",
        )


def _separation(trials: list[Trial]) -> Iterator[Finding]:
    if any(trial.fit.is_separable for trial in trials):
        yield Finding(
            "separation",
            "Some or all rows can be classified without error, and there is no penalty.",
            "Then there is no optimum: the longer a solver runs, the larger θ grows.",
            "Set train.l2 to auto, or to a number above 0.",
        )
    elif trials[0].row["train_error_rate"] == 0:
        yield Finding(
            "separation",
            "The chosen model separates the training rows without one error.",
            "The data then shows which way each column points, but not how strongly.",
            "Trust the predicted classes more than the size of each effect.",
        )


def _unfinished(trials: list[Trial]) -> Iterator[Finding]:
    advice = {
        "not_fitted": ("could not be fitted", "They have no scores.", "Follow the reason given."),
        "diverged": ("diverged", "They cannot be chosen.", "Set train.learning_rate=auto."),
        "max_epochs": (
            "stopped short of the optimum",
            "Their scores describe the solver's progress as much as the strategy.",
            "Raise train.max_epochs"
            + ("." if trials[0].settings.train.standardize else ", or set train.standardize=true."),
        ),
    }
    for status, (what, why, remedy) in advice.items():
        fits = [t.fit for t in trials if t.fit.status == status and not t.fit.is_separable]
        if fits:
            names = list(dict.fromkeys(f"{f.candidate.method}/{f.candidate.solver}" for f in fits))
            seen = f"{counted(len(fits), 'candidate')} {what}: {listed(names)}."
            yield Finding(status, f"{seen} For {names[0]}, {fits[0].reason}.", why, remedy)


def _rare_classes(data: Dataset, settings: Settings) -> Iterator[Finding]:
    counts = np.bincount(data.train.labels)
    floor = max(2 * settings.split.folds, RARE_SHARE * counts.mean())
    rare = [
        f"{count:,} are of {called(name, 'class')}"
        for name, count in zip(data.schema.classes, counts.tolist(), strict=True)
        if count < floor
    ]
    if rare:
        yield Finding(
            "rare_class",
            f"Of {counts.sum():,} rows, only {listed(rare)}.",
            "A rare class is hard to learn and to score, and the error rate hides its misses.",
            "Merge it with a similar class, or collect more rows of it."
            if len(counts) > 2
            else "Go by how many of its rows are found, not by the error rate.",
        )


def _telling_gaps(data: Dataset, trials: list[Trial]) -> Iterator[Finding]:
    if columns := telling_gaps(data.train):
        is_tried = any(trial.candidate.indicator for trial in trials)
        yield Finding(
            "telling_gaps",
            f"Whether a cell is missing predicts the class, in {named(columns, data.schema)}.",
            "That clue holds only while data is recorded in the same way.",
            "Ask why these cells are missing."
            + ("" if is_tried else " To let the model use it, try impute.indicator=[false,true]."),
        )


def _empty_columns(data: Dataset) -> Iterator[Finding]:
    shares = np.isnan(data.train.values).mean(axis=0)
    empty = [
        f"{called(column.name, 'column')} ({share:.0%})"
        for column, share in zip(data.schema.columns, shares, strict=True)
        if share > MOSTLY_EMPTY
    ]
    if empty:
        yield Finding(
            "mostly_empty",
            f"More than half the cells are missing in {listed(empty)}.",
            "Most of what the model sees there is filled in, not measured.",
            "Try the study without them, through data.ignore.",
        )


def _rows_dropped(data: Dataset, trials: list[Trial]) -> Iterator[Finding]:
    rows = len(data.train.labels)
    kept = next((t.figure("rows_used") for t in trials if t.candidate.method == "drop"), rows)
    if kept < rows:
        yield Finding(
            "rows_dropped",
            f"drop lost {rows - kept:,.0f} of {rows:,} training rows.",
            "Fewer rows give a noisier model, and complete rows may be unlike the rest.",
            "Lower impute.max_column_missing to give up columns instead, or fill the gaps.",
        )


def _sampled_donors(data: Dataset, trials: list[Trial]) -> Iterator[Finding]:
    rows = len(data.train.labels)
    donors = next(
        (t.settings.impute.max_donors for t in trials if t.candidate.method == "knn"), rows
    )
    if donors < rows and np.isnan(data.train.values).any():
        yield Finding(
            "sampled_donors",
            f"knn searched a seeded sample of {donors:,} of the {rows:,} training rows.",
            "Searching all takes quadratic time; a sample's neighbours are a little farther.",
            "Raise impute.max_donors for a closer search.",
        )


def _hidden_cells(cv: CrossValidation) -> Iterator[Finding]:
    if len(cv.hidden_cells):
        yield Finding(
            "stress_test",
            f"{len(cv.hidden_cells):,} observed cells were hidden on purpose.",
            "The scores and the model describe a table with more gaps than yours.",
            "Set ampute.share=0 for a model to use.",
        )


def _ranked_apart(first: Settings, keys: tuple[str, ...]) -> Iterator[Finding]:
    values = first.as_cells()
    if keys:
        yield Finding(
            "ranked_apart",
            f"Each value of {listed(keys)} is ranked apart. The verdict and the model are for "
            f"{listed([f'{key}={values[key]}' for key in keys])}.",
            "Their scores cannot be compared: one could win by luck, by a leak or by a lower cost.",
            "For another value's model, list that value first.",
        )


def named(columns: Sequence[int], schema: Schema) -> str:
    return listed([called(schema.columns[place].name, "column") for place in columns])
