"""SPSS, Stata and SAS files, with their value labels, declared gaps and formats of dates."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gapfit.support.errors import InputError
from gapfit.support.words import tidy
from gapfit.tables.cells.text import Text, spell
from gapfit.tables.limits import check_size
from gapfit.tables.read.frames import raw_of_file
from gapfit.tables.read.raw import Raw
from gapfit.tables.read.source import Source
from gapfit.tables.settings import DataSettings

DAY = 86_400
_SAS_MOMENTS = r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|(E|B|IS)8601(D[NTXZ]|LX)|EURDFDT"
_SAS_DAYS = (
    r"DATE|DAY|DOWNAME|DDMMYY|MMDDYY|YYMM|YYMON|MMYY|MONYY|MONTH|MONNAME|YEAR|YYQ|QTR|JUL|WEEK"
    r"|YYWEEK|WORDDAT|NLDATE|EURDF|MINGUO|NENGO|(E|B|IS)8601DA"
)
# By kind of file: a pattern of formats, the date that 0 stands for (none for a duration), and the
# seconds in a unit. A week, a month or a quarter is put at about its middle.
_SAS = (
    (_SAS_MOMENTS, "1960-01-01", 1),
    (_SAS_DAYS, "1960-01-01", DAY),
    (r"TIME|TOD|HHMM|MMSS|HOUR|NLTIM|(E|B|IS)8601(T[MXZ]|LZ)", "", 1),
)
_YEAR = 365.2425 * DAY
_TIMES = {
    "sav": ((r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR", "1582-10-14", 1), (r"[DM]?TIME", "", 1)),
    "dta": (
        (r"%-?T?D", "1960-01-01", DAY),
        (r"%-?TC", "1960-01-01", 1e-3),
        *(
            (rf"%-?T{own}", "1960-01-04", _YEAR / n)
            for own, n in zip("WMQH", (52, 12, 4, 2), strict=True)
        ),
    ),
    "sas7bdat": _SAS,
    "xport": _SAS,
}


def read_statistical(file: Source, kind: str, settings: DataSettings) -> Raw:
    """`kind` ends the name of pyreadstat's reader, which makes gaps of declared missing codes."""
    read = partial(_read, file, kind, settings)
    if kind == "xport" and _members(file) > 1:
        raise InputError(f"{file.name} holds several data sets. Export each to a file of its own.")
    _, about = read(metadataonly=True)
    check_size(file.name, about.number_rows or 0, about.number_columns)
    frame, about = read()
    for name, storage in about.readstat_variable_types.items():
        if storage == "float" and frame[name].dtype == float:  # 0.1, and not 0.10000000149
            frame[name] = pa.array(frame[name].to_numpy("f4")).cast("string").cast("f8").to_numpy()
        shown_as = (about.original_variable_types.get(name) or "").upper()
        for pattern, start, seconds in _TIMES[kind] if storage != "string" else ():
            if re.match(pattern, shown_as):
                frame[name] = _as_times(frame[name].astype(float) * seconds, start, seconds > DAY)
                break
    raw = raw_of_file(frame, file.name, settings.decimal)
    if kind in ("sav", "dta"):
        raw = raw.with_origin(native=(f".{kind}", partial(read, user_missing=True)))
    labelled = {
        place: text
        for place, labels in enumerate(map(about.variable_value_labels.get, frame.columns))
        if labels and (text := _with_labels(raw.text(place), labels))
    }
    return raw.with_fields(cells=labelled, is_categorical=dict.fromkeys(labelled, True))


def _read(file: Source, kind: str, settings: DataSettings, **options: bool) -> Any:
    import pyreadstat  # a logged model goes without it

    encoding = None if settings.encoding == "utf-8" else settings.encoding  # None: the file's own
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        with file.open() as stream:
            return read(stream, encoding=encoding, disable_datetime_conversion=True, **options)
    except UnicodeError:
        raise InputError(
            f"{file.name} holds text that is not {settings.encoding}. Name its encoding, as in "
            "data.encoding=cp1252."
        ) from None


def _members(file: Source) -> int:
    with file.open() as stream:  # records are 80 bytes long, so none is cut in two
        blocks = iter(partial(stream.read, 80 * 2**16), b"")
        return sum(block.count(b"HEADER RECORD*******MEMB") for block in blocks)


def _as_times(seconds: "pd.Series[float]", start: str, is_coarse: bool) -> "pd.Series[str]":
    """As a text file would have them. NumPy writes any year, so one odd date stops nothing."""

    def word(number: float) -> str:
        if not start:
            minutes, second = divmod(round(abs(number), 3), 60)
            clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{second:06.3f}"
            return ("-" if number < 0 else "") + clock.removesuffix(".000")
        moment = np.datetime64(start) + np.timedelta64(round(np.clip(number, -1e17, 1e17)), "s")
        return (
            str(moment.astype("M8[D]") if is_coarse else moment)
            .removesuffix("T00:00:00")
            .replace("T", " ")
        )

    return seconds.map({number: word(number) for number in seconds.dropna().unique()}).astype("str")


def _with_labels(text: Text, labels: Mapping[Any, str]) -> Text | None:
    """None if few values have one, as when only the ends of a scale do. A label is never a gap."""
    names = {spell(code, None): tidy(label) for code, label in labels.items() if tidy(label)}
    codes = set(text.words) - {""}
    if 2 * len(codes & set(names)) <= len(codes):
        return None
    values = {names[code]: code for code in sorted(codes & set(names))}
    words = [names.get(code, code) for code in text.words]
    return Text(text.codes, words, frozenset(values), values)
