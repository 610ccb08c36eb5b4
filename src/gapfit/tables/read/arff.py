"""Weka's ARFF: declared columns above comma-separated rows.

SciPy's reader refuses text columns and stray spaces, and names no line, so the rows go through the
same reader as any delimited text.
"""

import re
from dataclasses import replace
from itertools import compress

from gapfit.support.errors import InputError
from gapfit.tables.read.delimited import read_below
from gapfit.tables.read.dialect import Dialect, TextFile
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:(['"])(?P<quoted>(?:\\.|[^\\])*?)\1|(?P<bare>[^\s{]+))\s*(?P<kind>.+)""",
    re.IGNORECASE,
)


def read_arff(file: TextFile, settings: DataSettings, expected: Expected) -> Raw:
    names, is_nominal, start = _declarations(file)
    lines = file.head(start)
    rows = [line for line in map(str.strip, lines) if not line.startswith("%")]
    if any(row.startswith("{") for row in rows):
        raise InputError(f"{file.source} is a sparse ARFF file. Save it as a dense one, or as CSV.")
    quote = '"' if any(re.search(r'(^|,)\s*"', row) for row in rows) else "'"
    dialect = Dialect(",", quote, is_arff=True)
    sample = dialect.sample(lines, start)
    settings = replace(settings, decimal=".")
    raw = read_below(file, dialect, start, names, sample, settings, expected)
    raw.categorical = set(compress(raw.names, is_nominal))
    return raw


def _declarations(file: TextFile) -> tuple[list[str], list[bool], int]:
    """The columns' names, whether each is nominal, and the line after @data."""
    names: list[str] = []
    is_nominal: list[bool] = []
    for number, line in enumerate(map(str.strip, file.lines()), 1):
        if names and line.lower().startswith("@data"):
            return names, is_nominal, number + 1
        if attribute := _ATTRIBUTE.match(line):
            names.append(re.sub(r"\\(.)", r"\1", attribute["quoted"] or attribute["bare"] or ""))
            is_nominal.append(attribute["kind"].startswith("{"))
    raise InputError(
        f"{file.source} is not ARFF: it lacks @attribute lines followed by @data. If it is a "
        "plain table, give its name another ending, such as .csv."
    )
