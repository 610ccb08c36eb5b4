"""Axes with a few plain labels. Matplotlib's own log axes typeset formulas, which is slow."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullLocator

from gapfit.report.formats import short

MOST_TICKS = 6


def linear(axis: Axis) -> None:
    def label(value: float, _: float) -> str:
        low, high = axis.get_view_interval()
        return short(value if abs(value) > 1e-9 * abs(high - low) else 0, 6)

    axis.set_major_locator(MaxNLocator(MOST_TICKS - 1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(label)


def percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{short(round(100 * share, 6), 5)}%")


def logarithmic(
    axes: Axes, which: str, low: float, high: float, most_ticks: int = MOST_TICKS
) -> None:
    """Make the axis `which`, "x" or "y", logarithmic, with a margin round `low` and `high`."""
    margin = max((high / low) ** 0.05, 1.05)
    low, high = low / margin, high * margin
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    _mark(axes.xaxis if which == "x" else axes.yaxis, log_ticks(low, high, most_ticks))


def epochs(axes: Axes, last: int) -> None:
    """Logarithmic from 1, so that five steps of Newton show beside a thousand of descent."""
    last = max(last, 2)
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set_xlim(0, last * 1.2)
    _mark(axes.xaxis, [0, *(tick for tick in log_ticks(1, last * 1.2) if tick.is_integer())])


def log_ticks(low: float, high: float, most: int = MOST_TICKS) -> list[float]:
    """The finest series of round numbers that leaves room for its labels."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    stride = math.ceil(len(powers) / most)
    for leads, step in ((1, 1.5, 2, 3, 5, 7), 1), ((1, 2, 5), 1), ((1,), 1), ((1,), stride):
        series = np.array([float(f"{m}e{p}") for p in powers if p % step == 0 for m in leads])
        ticks: list[float] = series[(low <= series) & (series <= high)].tolist()
        if len(ticks) <= most:
            break
    return ticks


def _mark(axis: Axis, ticks: list[float]) -> None:
    axis.set_minor_locator(NullLocator())
    axis.set_ticks(ticks, [short(tick) for tick in ticks])
