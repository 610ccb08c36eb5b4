"""Which numbers are dates, and which of a table's dates orders its rows."""

from collections.abc import Mapping

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.checks.names import says_birth, says_date

SPREADSHEET_1970 = 25_569
YEAR = 365.25
# In years from 1970: what lies between the placeholders, and when records of events are made.
REAL, RECENT = (-69, 200), (10, 80)
MOST_YEARS = 8  # the spread of dates of entry; births spread over decades
DATED, SHUFFLED = 0.8, 0.05  # shares: of rows that a date of entry has; of steps against its order


def without_placeholders(days: Floats) -> Floats:
    """Databases write 1900-01-01 or 9999-12-31 where they have no date."""
    return np.where((days > REAL[0] * YEAR) & (days < REAL[1] * YEAR), days, np.nan)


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
            if (
                low / per_day - start > RECENT[0] * YEAR
                and high / per_day - start < RECENT[1] * YEAR
            ):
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
        if says_birth(name) or len(known) < DATED * len(days) or len(np.unique(known)) < 5:
            continue
        steps = np.diff(known)
        is_shuffled = min((steps < 0).mean(), (steps > 0).mean()) > SHUFFLED
        if not is_shuffled or known.std() < MOST_YEARS * YEAR:
            ranks[name] = (is_shuffled, known.std())
    return min(ranks, key=ranks.__getitem__, default=None)
