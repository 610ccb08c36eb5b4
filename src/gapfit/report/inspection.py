"""The text of `gapfit inspect`: how a table is read, and the key that changes each decision."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from gapfit.datasets.builtin import BUILTIN
from gapfit.datasets.load import survey_source
from gapfit.support.words import counted, listed
from gapfit.tables.columns.survey import Survey
from gapfit.tables.read.gap_codes import entries
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import override, tidy

_READER_KEYS = {
    "encoding": "Encoding",
    "sheet": "Sheet",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "skip_rows": "Lines above the table",
    "header": "Header",
    "header_rows": "Header rows",
}


def describe(settings: DataSettings) -> str:
    """A column that a study would refuse is shown with its error, so that all can be seen."""
    survey, _ = survey_source(settings)
    raw = survey.raw
    survey.examine()
    columns = [("Column", "Kind", "Gaps", "Values")]
    columns += [(name, *_column(survey, place)) for place, name in enumerate(raw.names)]
    title = f"{raw.source}: {counted(len(raw.rows), 'row')}, {counted(len(raw.names), 'column')}"
    if builtin := BUILTIN.get(settings.source):
        title += f"\n{builtin.about}. {builtin.credit}."
    notes = [f"- {finding.in_terminal}" for finding in survey.findings()]
    parts = [
        title,
        aligned(_reading(survey, settings)),
        aligned(columns),
        "Change a column's kind with data.numeric, data.categorical or data.ignore.",
        "\n".join(notes),
        "\n".join(f"problem: {problem}" for problem in survey.problems.values()),
    ]
    return "\n\n".join(filter(None, parts))


def _reading(survey: Survey, settings: DataSettings) -> list[tuple[str, str, str]]:
    guesses = survey.raw.guesses
    rows = [
        (title, guesses[key], override(key, guesses[key]))
        for key, title in _READER_KEYS.items()
        if key in guesses
    ]
    gaps = ", ".join(["empty, ?, NA, NaN, null and the like", *entries(settings)])
    return [("Reading", "As", "Key"), *rows, ("Gaps", gaps, override("missing", entries(settings)))]


def _column(survey: Survey, place: int) -> tuple[str, str, str]:
    """Its kind, its gaps and its values."""
    name, types, target = survey.raw.names[place], survey.types, survey.target
    if target and place == survey.target_place:
        counts = np.bincount(survey.labels)
        classes = [f"{own} ({count:,})" for own, count in zip(target.classes, counts, strict=True)]
        positive = f"; positive: {target.classes[target.positive]} (data.positive)"
        return "target", "", listed(classes, 10) + positive * (len(classes) == 2)
    if place == survey.weight_place:
        return "weight", "", "by data.weight"
    if place == survey.count_place:
        return "count", "", "by data.count"
    if place in types.ignored:
        return "ignored", "", "by data.ignore"
    if place in survey.problems:
        return "unreadable", "", "see the problem below"
    if not (typed := survey.typed.get(place)):
        if place in survey.grouped_by:
            return "group", "", "rows that share a value stay in one fold"
        if place == survey.time_place:
            return "time", "", "orders the rows (data.time)"
        if name in survey.hindsight:
            return "set aside", "", "known only afterwards"
        return "set aside", "", types.decisions.set_aside.get(name, "not in data.use")
    count = int(np.isnan(typed.values).sum())
    gaps = f"{count:,} ({count / len(typed.values):.0%})" if count else "0"
    if levels := typed.column.levels:
        shown = listed([_shortened(level, 24) for level in levels])
        return "categorical", gaps, f"{counted(len(levels), 'level')}: {shown}"
    values = "{:g} to {:g}".format(*typed.column.span or (np.nan, np.nan))
    for title, codes in (("gaps", typed.column.gap_codes), ("doubtful", typed.column.doubtful)):
        values += f"; {title}: {', '.join(f'{code:g}' for code in codes)}" if codes else ""
    return "numeric", gaps, values


def aligned(rows: Sequence[Sequence[str]]) -> str:
    cells = [[*(_shortened(tidy(cell), 50) for cell in row[:-1]), tidy(row[-1])] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
