"""The sections of card.md that the model can write by itself. Its study adds others."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any

from gapfit.impute import mean
from gapfit.impute.contract import BaseFiller
from gapfit.model.promise import Promise
from gapfit.model.tables import RULES, has_regressions
from gapfit.support.words import counted, markdown_safe
from gapfit.tables.table import Column, Schema
from gapfit.terms.design import Design

# What a line of shapes.csv adds to the score.
RULE_WORDS = {
    "per_unit": "times the number",
    "point": "interpolated between the two `value`s around the number, and flat beyond the ends",
    "level": "if the column has the level `value`",
    "missing": "if the cell was a gap",
    "equals": "if the cell, as it was written, equals `value`",
}


def section(title: str, *paragraphs: str) -> str:
    return "\n\n".join(filter(None, [f"## {title}", *paragraphs])) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell stays plain text."""
    lines = [[markdown_safe(str(cell)) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def score_table(scores: Iterable[Sequence[Any]]) -> str:
    """Of each score's name, value and interval."""
    rows = [
        (name.replace("_", " "), f"{value:.3f}", f"{low:.3f} to {high:.3f}")
        for name, value, low, high in scores
    ]
    return table(["Score", "Value", "95% interval"], rows)


def number(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def opening(schema: Schema, threshold: float, digest: str, recalibrated_from: str) -> str:
    positive = markdown_safe(schema.classes[schema.positive])
    rule = f'"{positive}" from a probability of {threshold:.3g}'
    parent = f" It is a recalibrated copy of `{recalibrated_from}`." if recalibrated_from else ""
    return (
        f"# Model of {markdown_safe(schema.target)}\n\n"
        f"Logistic regression for the classes {markdown_safe(', '.join(schema.classes))}. It "
        f"predicts {rule if len(schema.classes) == 2 else 'the likeliest'}. "
        "Use it with `gapfit predict FOLDER TABLE`.\n\n"
        f"Its digest is `{digest}`.{parent}\n"
    )


def expected(promise: Promise) -> str:
    scores = [
        ("log loss", *astuple(promise.log_loss)),
        ("error rate", *astuple(promise.error_rate)),
    ]
    about = f"Cross-validated on {counted(promise.rows, 'row')}. It holds for rows like those."
    return section("What to expect", about, score_table(scores))


def predictors(schema: Schema, filler: BaseFiller, design: Design) -> str:
    flagged = {term.column for term in design.terms if term.KIND == "indicator"}
    rows = [
        (column.name, _holds(column), _gap_becomes(column, place, filler, place in flagged))
        for place, column in enumerate(schema.columns)
    ]
    header = ["Column", "Holds", "A gap becomes"]
    return section("Predictors, and how gaps are filled", filler.describe(), table(header, rows))


def elsewhere(schema: Schema, filler: BaseFiller, design: Design, monotone: Sequence[int]) -> str:
    """How to predict without gapfit."""
    if isinstance(filler, mean.Filler):
        return section(
            "Without Python",
            "`gapfit export FOLDER --to sql`, `calculator` or `points` writes this model as one "
            "SQL statement, as a web page, or as a score of whole points.",
        )
    kinds = {term.KIND for term in design.terms}
    rules = [f"   - `{rule}`: {RULE_WORDS[rule]}" for kind, rule in RULES.items() if kind in kinds]
    steps = [
        "Read each cell, 12% as 0.12, and note the gaps. One that `codes.csv` lists counts as what "
        "stands beside it. In `columns.csv`, a number, without its `unit`, that lies d beyond "
        "`clip_low` or `clip_high` is moved to `softness` × ln(1 + d / `softness`) beyond it, or "
        "onto it if there is no `softness`. Any other level counts as `other_levels`, as does "
        "an empty checkbox.",
        _filling_by_hand(has_regressions(filler) and not monotone),
        "A class's score is its intercept in `shapes.csv`, plus the `log_odds` of each other line "
        "by its `rule`:\n" + "\n".join(rules),
    ]
    if "pair" in kinds:
        steps.append(
            "Add each pair of `pairs.csv`. Interpolate along a number, as for `point`, and along "
            "both if there are two."
        )
    steps.append(
        "The probability of that class is 1 / (1 + exp(−score))."
        if len(schema.classes) == 2
        else "A class's probability is exp(score), divided by the sum of that over the classes."
    )
    return section(
        "A prediction by hand",
        "\n".join(f"{place}. {step}" for place, step in enumerate(steps, 1)),
        "In these files, a name that a spreadsheet would run has an apostrophe in front.",
    )


def _filling_by_hand(has_table: bool) -> str:
    if has_table:
        return (
            "Put the column's `fill` into each gap, as a start. Then, round by round and in the "
            "order of `fills.csv`, compute each gap anew: the sum of `weight` times the `input`'s "
            "present number, or times 1 for the intercept and if the input has `input_level`. Hold "
            "a number between `fill_low` and `fill_high`. A category takes the `level` with the "
            "largest sum."
        )
    return (
        "The tables suffice for a complete row only. This model's fills are in `arrays.npz`, and "
        "need gapfit: `gapfit fill TABLE --model FOLDER` writes them out."
    )


def _holds(column: Column) -> str:
    if column.levels:
        return ", ".join(column.levels)
    words = [f"numbers in {column.unit}" if column.unit else "numbers"]
    words[0] += " from {} to {}".format(*map(number, column.span)) if column.span else ""
    if column.missing:
        words.append(f"{' or '.join(column.missing)} is a gap")
    if codes := [f"{code:.15g}" for code in column.gap_codes]:
        words.append(f"{' or '.join(codes)} is filled as a gap, and may have a weight of its own")
    return "; ".join(words)


def _gap_becomes(column: Column, place: int, filler: BaseFiller, is_flagged: bool) -> str:
    if column.is_checkbox:
        return column.levels[-1]
    fill = "a value that depends on the row's other cells"
    if isinstance(filler, mean.Filler):
        value = filler.constants[place]
        levels = *column.levels, "a level of its own"
        fill = levels[int(value)] if column.levels else f"{number(value)} {column.unit}".rstrip()
    return f"{fill}, with a was-missing flag" if is_flagged else fill
