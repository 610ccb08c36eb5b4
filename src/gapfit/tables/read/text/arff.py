"""Weka's ARFF: declared columns above the rows (waikato.github.io/weka-wiki, "ARFF format").

SciPy's reader refuses text columns and stray spaces, and names no line. So the rows are rewritten
as plain comma-separated ones, where they are not that already, and read as any delimited text.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from gapfit.support.errors import InputError
from gapfit.support.words import quoted
from gapfit.tables.cells.spelling import is_plain_number
from gapfit.tables.cells.text import Text
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw
from gapfit.tables.read.text.delimited import read_below
from gapfit.tables.read.text.dialect import Dialect, TextFile
from gapfit.tables.settings import DataSettings

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*["]"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
_TOKEN_WITH_SPACES = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+(?: +[^\s{{}},%'\"]+)*")
_SPARSE_ENTRY = re.compile(rf"[{{,]\s*(\d{{1,9}})\s+({_QUOTED}|[^\s,}}]+)")
_QUESTION_MARK = "\x01?"  # stands for a quoted one, which is a level and no gap
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H"}
_DATE_FIELDS |= {"mm": "%M", "ss": "%S", "'": ""}


@dataclass(frozen=True)
class _Attribute:
    name: str
    levels: list[str]  # of a nominal one
    date_format: str  # for strptime


def read_arff(file: TextFile, settings: DataSettings, expected: Expected) -> Raw:
    attributes, start = _declarations(file)
    names, has_weights = [attribute.name for attribute in attributes], False
    if not all(map(_is_plain, file.lines(start, at_least=2**16))):
        lines = [line.rstrip("\r\n") for line in file.lines(start)]
        rows = [(line, "") if _is_plain(line) else _row(line, attributes) for line in lines]
        has_weights = any(weight for _, weight in rows)
        lines = [f"{row},{weight or 1}" if row and has_weights else row for row, weight in rows]
        content = "\n".join([""] * (start - 1) + lines).encode()
        file = TextFile(file.source.holding(content), "utf-8")
    dialect = Dialect(",", "'", is_arff=True)
    sample = dialect.sample(file.head(start), start)
    names += ["{weight}"] * has_weights
    raw = read_below(file, dialect, start, names, sample, replace(settings, decimal="."), expected)
    if has_weights:
        text = raw.text(len(attributes))
        weights = np.array(text.words, float)[text.codes]
        raw = replace(raw, fields=raw.fields[: len(attributes)], weights=weights)
        raw = raw.take(weights > 0)  # a row that weighs nothing is no case
    return raw.with_fields(
        is_categorical={place: bool(own.levels) for place, own in enumerate(attributes)},
        cells={
            place: _as_declared(raw.text(place), own)
            for place, own in enumerate(attributes)
            if own.date_format or isinstance(raw.columns[place], Text)
        },
    )


def _declarations(file: TextFile) -> tuple[list[_Attribute], int]:
    """The columns, and the line after @data."""
    attributes: list[_Attribute] = []
    for number, line in enumerate(map(str.strip, file.lines()), 1):
        if attributes and line.lower().startswith("@data"):
            return attributes, number + 1
        if match := _ATTRIBUTE.match(line):
            name, (kind, *rest) = _unquoted(match[1]), _tokens(match[2]) or [""]
            if kind.lower() == "relational":
                raise InputError(
                    f"{file.source.name} line {number}: {quoted(name)} holds a table in each cell. "
                    "Flatten it to one row for each case."
                )
            words = [_unquoted(word) for word in rest if word not in ",}"]
            pattern = words[0] if words and kind.lower() == "date" else ""
            pattern = re.sub("|".join(_DATE_FIELDS), lambda field: _DATE_FIELDS[field[0]], pattern)
            attributes.append(_Attribute(name, words if kind == "{" else [], pattern))
    raise InputError(
        f"{file.source.name} is not ARFF: it lacks @attribute lines followed by @data. If it is a "
        "plain table, give its name another ending, such as .csv."
    )


def _is_plain(rows: str) -> bool:
    """Whether they have commas, single quotes at most, and no comments or braces."""
    has_signs = '"' in rows or "%" in rows or "{" in rows or "\t" in rows
    return "," in rows and not has_signs and not ("?" in rows and "'?'" in rows)


def _tokens(line: str) -> list[str]:
    """Without any comment. Between commas, many files leave a value with spaces unquoted."""
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    is_list = "," in tokens[: tokens.index("{") - 1] if "{" in tokens[1:] else "," in tokens
    return [t for t in _TOKEN_WITH_SPACES.findall(line) if t[0] != "%"] if is_list else tokens


def _row(line: str, attributes: list[_Attribute]) -> tuple[str, str]:
    """The line's cells as plain comma-separated ones, and its weight if it has one."""
    tokens, weight = _tokens(line), ""
    if tokens[-3::2] == ["{", "}"] and is_plain_number(tokens[-2]) and float(tokens[-2]) >= 0:
        tokens, weight = tokens[: -4 if tokens[-4:-3] == [","] else -3], tokens[-2]
    cells = []
    if tokens[:1] == ["{"]:  # a sparse row lists places and values, and the rest are 0
        cells = [repr(own.levels[0]) if own.levels else "0" for own in attributes]
        for place, token in _SPARSE_ENTRY.findall(line):
            cells[int(place) : int(place) + 1] = [token]  # one beyond the last makes it too long
    else:
        for before, token in zip([",", *tokens], tokens, strict=False):
            cells += [token] if token != "," else [""] * (before == ",")
        cells += [""] * (tokens[-1:] == [","])
    return ",".join(map(_requoted, cells)), weight


def _requoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    word = _unquoted(token)
    escaped = _QUESTION_MARK if word == "?" else re.sub(r"(['\\])", r"\\\1", word)
    return f"'{escaped}'"


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _as_declared(text: Text, attribute: _Attribute) -> Text:
    words = ["" if word.strip() == "?" else word for word in text.words]
    words = [word.replace(_QUESTION_MARK, "?") for word in words]
    for index, word in enumerate(words if attribute.date_format else []):
        with suppress(ValueError, re.error):
            words[index] = str(datetime.strptime(word.strip(), attribute.date_format))
    declared = frozenset(level for level in attribute.levels if not is_plain_number(level))
    return Text(text.codes, words, declared - {""})
