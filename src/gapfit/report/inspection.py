"""The text of `gapfit inspect`: how a table is read, and the key that changes each decision."""

import numpy as np

from gapfit.datasets.builtin import BUILTIN
from gapfit.datasets.load import survey_source
from gapfit.report.columns import in_columns
from gapfit.support.keys import override
from gapfit.support.words import counted, listed, shortened
from gapfit.tables.columns.survey import Survey
from gapfit.tables.read.gap_codes import entries
from gapfit.tables.settings import DataSettings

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
    survey = survey_source(settings)
    raw = survey.raw
    columns = [("Column", "Kind", "Gaps", "Values")]
    columns += [(name, *_column(survey, place)) for place, name in enumerate(raw.names)]
    title = f"{raw.source}: {counted(len(raw.rows), 'row')}, {counted(len(raw.names), 'column')}"
    if builtin := BUILTIN.get(settings.source):
        title += f"\n{builtin.about}. {builtin.credit}."
    notes = [f"- {finding.in_terminal}" for finding in survey.findings]
    parts = [
        title,
        in_columns(_reading(survey, settings)),
        in_columns(columns),
        "Change a column's kind with data.numeric, data.categorical or data.ignore.",
        "\n".join(notes),
        "\n".join(f"problem: {problem}" for problem in survey.problems.values()),
    ]
    return "\n\n".join(filter(None, parts))


def _reading(survey: Survey, settings: DataSettings) -> list[tuple[str, str, str]]:
    guesses = survey.raw.origin.guesses
    rows = [
        (title, guesses[key], override(f"data.{key}", guesses[key]))
        for key, title in _READER_KEYS.items()
        if key in guesses
    ]
    gaps = ", ".join(["empty, ?, NA, NaN, null and the like", *entries(settings.missing)])
    return [
        ("Reading", "As", "Key"),
        *rows,
        ("Gaps", gaps, override("data.missing", entries(settings.missing))),
    ]


def _column(survey: Survey, place: int) -> tuple[str, str, str]:
    """Its kind, its gaps and its values."""
    raw, target, roles = survey.raw, survey.target, survey.roles
    if target and raw.labels is not None and place == roles["target"]:
        counts = np.bincount(raw.labels)
        classes = [f"{own} ({count:,})" for own, count in zip(target.classes, counts, strict=True)]
        positive = f"; positive: {target.classes[target.positive]} (data.positive)"
        return "target", "", listed(classes, 10) + positive * (len(classes) == 2)
    for role in "weight", "count":
        if place == roles.get(role):
            return role, "", f"by data.{role}"
    if place in survey.types.ignored:
        return "ignored", "", "by data.ignore"
    if place in survey.problems:
        return "unreadable", "", "see the problem below"
    if not (typed := survey.typed.get(place)):
        if place in survey.grouped_by:
            return "group", "", "rows that share a value stay in one fold"
        if place == roles.get("time"):
            return "time", "", "orders the rows (data.time)"
        builtin = BUILTIN.get(survey.settings.source)
        if builtin and raw.names[place] in builtin.hindsight:
            return "set aside", "", "known only afterwards"
        return "set aside", "", survey.set_aside.get(place, "not in data.use")
    count = int(np.isnan(typed.values).sum())
    gaps = f"{count:,} ({count / len(typed.values):.0%})" if count else "0"
    if levels := typed.column.levels:
        shown = listed([shortened(level, 24) for level in levels])
        return "categorical", gaps, f"{counted(len(levels), 'level')}: {shown}"
    values = "{:g} to {:g}".format(*typed.column.span or (np.nan, np.nan))
    for title, codes in (("gaps", typed.column.gap_codes), ("doubtful", typed.column.doubtful)):
        values += f"; {title}: {', '.join(f'{code:g}' for code in codes)}" if codes else ""
    return "numeric", gaps, values
