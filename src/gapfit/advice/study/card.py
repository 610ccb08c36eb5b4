"""What a study adds to its model's card, after TRIPOD+AI (Collins et al. 2024).

It shows no row: figures of fewer than a handful of rows are withheld.
"""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.advice.study.methods import methods, sample_size
from gapfit.advice.study.verdict import AdvisedStudy
from gapfit.model.card import number, score_table, section, table
from gapfit.study.records import Choice
from gapfit.support.arrays import Floats, Mask
from gapfit.support.words import counted, markdown_safe
from gapfit.tables.table import Column

FEWEST_ROWS = 5
MOST_CELLS = 5000  # of the table by class, which people read


def study_sections(study: AdvisedStudy, choice: Choice) -> list[str]:
    verdict = (f"**{heading}.** {markdown_safe(text)}" for heading, text in study.verdict_parts)
    # The two scores that the model promises stand above, corrected for its having been chosen.
    others = choice.held_out.scores.query("score not in ['log_loss', 'error_rate']")
    return [
        section("Verdict", *verdict),
        _scores("Other scores on held-out rows", others),
        *([_scores("On the test table", choice.tested.scores)] if choice.tested else []),
        section("Methods", markdown_safe(methods(study, choice))),
        _training(study, choice),
        _settings(choice),
    ]


def _scores(title: str, scores: pd.DataFrame) -> str:
    return section(title, score_table(scores.dropna().to_numpy().tolist()))


def _settings(choice: Choice) -> str:
    # Paths and the names of other columns say nothing about the model, and may say who made it.
    keys = choice.trial.settings.as_cells().items()
    lines = [
        f"| `{key}` | {markdown_safe(value if isinstance(value, str) else json.dumps(value))} |"
        for key, value in keys
        if not key.startswith("data.")
    ]
    return section("Settings", "\n".join([table(["Key", "Value"], []), *lines]))


def _training(study: AdvisedStudy, choice: Choice) -> str:
    data, trial, model = study.cv.data, choice.trial, choice.model
    classes, counts = data.schema.classes, np.bincount(data.train.labels)
    about = (
        f"Fitted on {trial.row['rows_used']:,} rows of {markdown_safe(data.name)} with "
        f"l2 = {trial.figure('l2'):g} (status: {trial.fit.status}). "
        + markdown_safe(sample_size(study, choice))
    )
    shown = model.schema.columns[: MOST_CELLS // (3 * len(classes))]
    values = model.narrow(data.train.values, data.schema)[:, : len(shown)]
    by_class = [values[data.train.labels == label] for label in range(len(classes))]
    rows = [["Rows", *map("{:,}".format, counts)]]
    for place, column in enumerate(shown):
        rows += _describe(column, [column.untamed(own[:, place]) for own in by_class])
    left_out = len(model.columns) - len(shown)
    return section(
        "Training rows",
        about,
        f"The file's checksum (sha256) is `{data.file_digest}`." if data.file_digest else "",
        markdown_safe(data.credit),
        "A number has its median and quartiles, and a level its count and share"
        f"{', without the weights' if data.train.weights is not None else ''}.",
        table([data.schema.target, *classes], rows),
        f"The table leaves out the last {counted(left_out, 'predictor')}." if left_out else "",
    )


def _describe(column: Column, by_class: list[Floats]) -> Iterator[list[str]]:
    if not column.levels:
        yield [column.name, *map(_quartiles, by_class)]
    for level, name in enumerate(column.levels):
        yield [f"{column.name}: {name}", *(_count(cells == level) for cells in by_class)]
    if any(np.isnan(cells).any() for cells in by_class):
        yield [f"{column.name}: missing", *(_count(np.isnan(cells)) for cells in by_class)]


def _quartiles(cells: Floats) -> str:
    known = cells[~np.isnan(cells)]
    if len(known) < FEWEST_ROWS:
        return "too few"
    return "{} ({} to {})".format(*map(number, np.quantile(known, [0.5, 0.25, 0.75])))


def _count(has_it: Mask) -> str:
    count = has_it.sum()
    return f"under {FEWEST_ROWS}" if count < FEWEST_ROWS else f"{count:,} ({has_it.mean():.0%})"
