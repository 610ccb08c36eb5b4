"""The model as one SELECT that runs unchanged in SQLite, DuckDB and PostgreSQL.

Every cell is read from its text, so a column may have any type. Each step is a subquery without a
table, whose LIMIT and OFFSET keep the database from copying its expressions into the next.
"""

from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np

from gapfit.export.formula import Formula, Lookup, Summand, number_codes
from gapfit.tables.cells.spelling import GAPS, NUMERIC_GAPS, level_key
from gapfit.tables.columns.checkbox import spellings
from gapfit.tables.new_rows.align import level_of_key, whole_names
from gapfit.tables.read.raw import half_names
from gapfit.tables.table import Column, Schema

DIGITS, NUMBER_SIGNS = "0123456789.", "+-e"
HEAD = """\
-- Made by gapfit. Gives each row of the table with the probability of each class.
-- A gap is NULL, empty or a word such as NA. A share is 0.12 or '12%', as in the training table.
-- A row with a word in place of a number gets NULL. SQLite needs version 3.35 or later.
"""


def statement(formula: Formula, table: str) -> str:
    schema, source = formula.schema, ".".join(map(_name, table.split(".")))
    columns, pairs = list(enumerate(schema.columns)), whole_names(schema)
    steps = [
        {f"t{j}": _cell(own, pairs) for j, own in columns},
        {f"t{j}": _word(own, f"t{j}", pairs) for j, own in columns},
        {
            f"t{j}": _level(own, f"t{j}") if own.levels else _bare(own, f"t{j}", schema)
            for j, own in columns
        },
        {f"v{j}": f"t{j}" if own.levels else _parsed(f"t{j}") for j, own in columns}
        | {"unread": _unread([f"t{j}" for j, own in columns if not own.levels])},
        {f"v{j}": f"v{j}" for j, _ in columns}
        | {f"x{j}": _filled(own, f"v{j}", formula.fills[j]) for j, own in columns}
        | {f"g{j}": _is_gap(own, f"v{j}") for j, own in columns}
        | {"unread": "unread"},
        {
            f"s{k}": _score(*pair)
            for k, pair in enumerate(zip(formula.baselines, formula.summands, strict=True))
        },
    ]
    query = ""
    for number, step in enumerate(steps):
        listing = ",\n".join(f"    {expression} AS {name}" for name, expression in step.items())
        below = f"\n  FROM (\n{query}\n  ) AS step_{number}" if query else ""
        query = f"  SELECT\n{listing}{below} LIMIT 1 OFFSET 0"
    results = [
        f"(SELECT {_probability(schema, k)} FROM (\n{query}\n) AS scores) AS {_name(f'p_{name}')}"
        for k, name in enumerate(schema.classes)
    ]
    return HEAD + "SELECT r.*,\n" + ",\n".join(results) + f"\nFROM {source} AS r;\n"


def _name(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


def _text(word: str) -> str:
    return "'{}'".format(word.replace("'", "''"))


def _number(value: float) -> str:
    """With an exponent, or DuckDB would take it for a decimal of limited range."""
    return f"({value!r})" if "e" in repr(value) else f"({float(value)!r}e0)"


def _among(expression: str, items: Iterable[str]) -> str:
    listing = ", ".join(sorted(set(items)))
    return f"{expression} IN ({listing})" if listing else "1 = 0"


def _cell(column: Column, pairs: Mapping[str, str]) -> str:
    return f"TRIM(CAST(r.{_name(pairs.get(column.name, column.name))} AS TEXT))"


def _word(column: Column, cell: str, pairs: Mapping[str, str]) -> str:
    """NULL for a word that means a gap. Of a pair such as 120/80, this column's half."""
    codes = _among(f"LOWER({cell})", (_lower(w) for own in column.missing for w in _forms(own)))
    is_gap = _among(f"LOWER({cell})", map(_text, NUMERIC_GAPS))
    if column.levels:
        is_gap = _among(cell, map(_text, GAPS - {*column.levels}))
    word = cell
    if column.name in pairs:
        rest = f"LTRIM({cell}, '{DIGITS},?- ')"
        first = f"SUBSTR({cell}, 1, LENGTH({cell}) - LENGTH({rest}))"
        half = first if column.name == half_names(pairs[column.name])[0] else f"SUBSTR({rest}, 2)"
        word = f"NULLIF(NULLIF(TRIM({half}), '?'), '-')"
    return f"CASE WHEN {is_gap} OR {codes} THEN NULL ELSE {word} END"


def _forms(word: str) -> set[str]:
    """The ways in which a database may hold a level. SQLite lowers only ASCII letters."""
    key = level_key(word)
    forms = {word, key, f"{key}.0" if key.lstrip("-").isdigit() else f"{key}."}
    return forms if word.isascii() else forms | {word.upper(), word.capitalize()}


def _lower(word: str) -> str:
    return _text(word.lower()) if word.isascii() else f"LOWER({_text(word)})"


def _level(column: Column, word: str) -> str:
    """Its index. One that the model does not know counts as pooled, or else as a gap."""
    if column.is_checkbox:
        marks = spellings(column.name, level_key(column.levels[0]))[0]
        is_marked = _among(f"LOWER({word})", (_lower(f) for own in marks for f in _forms(own)))
        return f"CASE WHEN {is_marked} THEN 0 ELSE 1 END"
    keys = level_of_key(column) | {own: n for n, own in enumerate(column.codes)}
    exact = {own: n for n, own in enumerate(column.levels)}
    index = {_lower(form): n for key, n in (keys | exact).items() for form in sorted(_forms(key))}
    index |= {_lower(own): n for own, n in exact.items()}
    cases = " ".join(f"WHEN {form} THEN {int(n)}" for form, n in index.items())
    otherwise = f"CASE WHEN {word} IS NOT NULL THEN {len(column.levels) - 1} END"
    return f"CASE LOWER({word}) {cases} ELSE {otherwise if column.pooled else 'NULL'} END"


def _bare(column: Column, word: str, schema: Schema) -> str:
    """A number's text without its unit, currency, limit sign and thousands, and with a point."""
    bare = f"REPLACE({word}, {_text(column.unit)}, '')" if column.unit else word
    bare = f"LOWER(RTRIM(LTRIM({bare}, '<>=≤≥$€£¥ '), '$€£¥ '))"
    for old, new in ("%", "e-2"), (" ", ""), ("−", "-"), ("true", "1"), ("false", "0"):
        bare = f"REPLACE({bare}, '{old}', '{new}')"
    if not schema.decimal_comma:
        return f"REPLACE({bare}, ',', '')"
    pointed = f"REPLACE(REPLACE({bare}, '.', ''), ',', '.')"
    return f"CASE WHEN {word} LIKE '%,%' THEN {pointed} ELSE {bare} END"


def _is_number(bare: str) -> str:
    """SQLite would take any other text for 0."""
    has_digit = f"LTRIM({bare}, '.{NUMBER_SIGNS}') <> ''"
    return f"(LTRIM({bare}, '{DIGITS}{NUMBER_SIGNS}') = '' AND {has_digit})"


def _parsed(bare: str) -> str:
    return f"CASE WHEN {_is_number(bare)} THEN CAST({bare} AS DOUBLE PRECISION) END"


def _unread(words: list[str]) -> str:
    cases = "".join(f" WHEN NOT {_is_number(word)} THEN NULL" for word in words)
    return f"CASE{cases} ELSE 0 END" if words else "0"


def _is_gap(column: Column, value: str) -> str:
    codes = () if column.levels else map(_number, chain(*number_codes(column)))
    return f"CASE WHEN {value} IS NULL OR {_among(value, codes)} THEN 1 ELSE 0 END"


def _filled(column: Column, value: str, fill: float) -> str:
    """A far number is drawn in, as by `Column.tamed`."""
    if column.levels:
        return f"COALESCE({value}, {int(fill)})"
    cases, softness = (
        f"WHEN {_is_gap(column, value)} = 1 THEN {_number(fill)}",
        _number(column.softness),
    )
    for bound, beyond, sign in zip(map(_number, column.clip or ()), "<>", "-+", strict=False):
        bend = f" {sign} {softness} * LN(1 + ABS({value} - {bound}) / {softness})"
        cases += f" WHEN {value} {beyond} {bound} THEN {bound}{bend if column.softness else ''}"
    return f"CASE {cases} ELSE {value} END"


def _score(baseline: float, summands: list[Summand]) -> str:
    parts = [
        " + ".join(" * ".join(map(_lookup, p)) for p in own.products) or "0" for own in summands
    ]
    constant = _number(baseline + sum(own.constant for own in summands))
    return "\n      + ".join([f"unread + {constant}", *(f"({part})" for part in parts)])


def _lookup(lookup: Lookup) -> str:
    j, points, heights = lookup.column, lookup.points, list(map(_number, lookup.heights))
    if lookup.kind in ("line", "gap"):
        return f"{heights[0]} * {'x' if lookup.kind == 'line' else 'g'}{j}"
    if lookup.kind == "equals":
        return f"CASE WHEN v{j} = {_number(points[0])} THEN {heights[0]} ELSE 0 END"
    if lookup.kind == "levels":
        return f"CASE x{j} {' '.join(f'WHEN {n} THEN {h}' for n, h in enumerate(heights))} END"
    knots, slopes = list(map(_number, points)), np.diff(lookup.heights) / np.diff(points)
    pieces = "".join(
        f" WHEN x{j} < {knots[n + 1]} THEN {heights[n]} + {_number(slope)} * (x{j} - {knots[n]})"
        for n, slope in enumerate(slopes.tolist())
    )
    return f"CASE WHEN x{j} < {knots[0]} THEN {heights[0]}{pieces} ELSE {heights[-1]} END"


def _probability(schema: Schema, k: int) -> str:
    """One over the sum of each class's odds against this one. PostgreSQL refuses an overflow."""
    log_odds = [f"s{other} - s{k}" for other in range(len(schema.classes)) if other != k]
    if len(schema.classes) == 2:
        log_odds = ["-s0" if k == schema.positive else "s0"]
    bounded = (
        f"CASE WHEN {own} > 700 THEN 700 WHEN {own} < -700 THEN -700 ELSE {own} END"
        for own in log_odds
    )
    return f"1 / (1 + {' + '.join(f'EXP(CAST({own} AS DOUBLE PRECISION))' for own in bounded)})"
