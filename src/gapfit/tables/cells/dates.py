"""Dates in any common spelling."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gapfit.support.arrays import Floats

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?"
_DAYS = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?",  # 2024-01-31
    r"\d\d?[-/.]\d\d?[-/.]\d{2,4}",  # 31.1.24
    rf"\d\d?[- ]?{_MONTH}[-, ]*\d{{2,4}}",  # 31 Jan 2024
    rf"{_MONTH}[- ](\d\d?,? ({_CLOCK} )?)?\d{{4}}|{_MONTH}-\d\d",  # Jan 31, 2024; Jan-24
    r"(19|20)\d\d([-/][01]\d|[- ]?q[1-4]|-w\d\d)|(0[1-9]|1[0-2])/(19|20)\d\d",  # 2024-Q1; 01/2024
)
DATE = re.compile(rf"([a-z]+,? )?({'|'.join(_DAYS)})([t,: ]+{_CLOCK})?")
CLOCK = re.compile(_CLOCK)

_DAY_FIRST = re.compile(r"(1[3-9]|2\d|3[01])[-/]|\d\d?\.")
_NOT_GUESSED = "%b-%y", "%d%b%Y:%H:%M:%S", "%G-W%V-%u"  # by pandas


def days_of_words(words: list[str]) -> Floats:
    """Days since 1970, or NaN for a word that is no date."""

    dates = pd.Series(words, dtype="str").str.replace("[年月]", "-", regex=True).str.rstrip("日")
    dates = dates.str.replace(r"(-W\d\d)$", r"\1-1", regex=True)  # a week's Monday
    day_first = any(map(_DAY_FIRST.match, words))
    days = np.full(len(words), np.nan)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each guess
        usual = guess_datetime_format(dates[len(dates) // 2], dayfirst=day_first)
        for spelling in filter(None, ["ISO8601", usual, *_NOT_GUESSED, "mixed"]):  # slowest last
            left = np.isnan(days)
            read = pd.to_datetime(dates[left], "coerce", day_first, utc=True, format=spelling)
            days[left] = (read - pd.Timestamp("1970-01-01", tz="UTC")).dt.total_seconds() / 86_400
    return days
