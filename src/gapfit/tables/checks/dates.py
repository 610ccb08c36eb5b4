"""Dates in any common spelling, and which of a table's dates orders its rows."""

import re
import warnings
from collections.abc import Mapping

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.checks.names import says_birth, says_date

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
SPREADSHEET_1970 = 25_569
YEAR = 365.25


def days_of_words(words: list[str]) -> Floats:
    """Days since 1970, or NaN for a word that is no date."""
    import pandas as pd  # slow to import, and most tables have no dates
    from pandas.tseries.api import guess_datetime_format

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


def without_placeholders(days: Floats) -> Floats:
    """Databases write 1900-01-01 or 9999-12-31 where they have no date."""
    return np.where((days > -69 * YEAR) & (days < 200 * YEAR), days, np.nan)


def days_of_integers(name: str, values: Floats, low: float, high: float) -> Floats | None:
    """Days since 1970, if the numbers are dates. Only 20240131 shows that without a name."""
    if 190_001 <= low <= high < 220_001:  # months, as in 202401
        return days_of_integers("", 100 * values + 1, 100 * low + 1, 100 * high + 1)
    if low >= 19_000_101 and high < 22_000_101:
        year, month, day = values // 10_000, values // 100 % 100, values % 100
        if not ((month < 1) | (month > 12) | (day < 1) | (day > 31)).any():
            return (year - 1970 + (month - 1) / 12) * YEAR + (day - 1) * 30 / 31
    if says_date(name):
        for per_day, start in ((1, SPREADSHEET_1970), (86_400, 0), (86_400_000, 0)):
            if low / per_day - start > 10 * YEAR and high / per_day - start < 80 * YEAR:
                return values / per_day - start
    return None


def may_be_days(low: float, high: float) -> bool:
    """Whether integers could be a spreadsheet's dates: at most ten years, from 1990 to 2050."""
    first, last = ((end - SPREADSHEET_1970) / YEAR for end in (low, high))
    return 20 <= first <= last <= min(first + 10, 80)


def ordering_date(dates: Mapping[str, Floats]) -> str | None:
    """The date on which the rows came in, as against a birth or an outcome.

    Those lie an age before it or a duration after it, and so spread more widely. A date that many
    rows lack is that of an event, and births alone spread over decades in no order.
    """
    ranks = {}
    for name, days in dates.items():
        known = days[~np.isnan(days)]
        if says_birth(name) or len(known) < 0.8 * len(days) or len(np.unique(known)) < 5:
            continue
        steps = np.diff(known)
        is_shuffled = min((steps < 0).mean(), (steps > 0).mean()) > 0.05
        if not is_shuffled or known.std() < 8 * YEAR:
            ranks[name] = (is_shuffled, known.std())
    return min(ranks, key=ranks.__getitem__, default=None)
