"""What a model was expected to do on new rows, for `gapfit validate` to hold it to."""

from dataclasses import dataclass

from gapfit.support.archive import saved


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval."""

    value: float = saved("value")
    low: float = saved("low")
    high: float = saved("high")


@dataclass(frozen=True)
class Promise:
    log_loss: Estimate = saved("log_loss")
    error_rate: Estimate = saved("error_rate")
    auc: float | None = saved("auc")
    class_rates: tuple[float, ...] = saved("class_rates")  # in the order of the schema's classes
    rows: int = saved("rows")  # that the promise rests on
