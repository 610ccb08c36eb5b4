"""What a model was expected to do on new rows, for `gapfit validate` to hold it to."""

from dataclasses import dataclass

from gapfit.support.archive import saved


@dataclass(frozen=True)
class Interval:
    """A score with its 95% interval."""

    value: float = saved("value")
    low: float = saved("low")
    high: float = saved("high")


@dataclass(frozen=True)
class Promise:
    log_loss: Interval = saved("log_loss")
    error_rate: Interval = saved("error_rate")
    rows: int = saved("rows")  # that the promise rests on
    class_rates: tuple[float, ...] = saved("class_rates", ())  # in the order of the classes
