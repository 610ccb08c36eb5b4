"""All the settings of a study: the schema of params.yaml."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Annotated, Any

from msgspec import Meta

from gapfit.impute.settings import ImputeSettings
from gapfit.inference.settings import InferenceSettings
from gapfit.logistic.settings import TrainSettings
from gapfit.support.custom import checked, custom_key
from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import Auto, key, parse, paths
from gapfit.tables.settings import DataSettings


@dataclass(frozen=True)
class SplitSettings:
    folds: Annotated[int, Meta(ge=2, le=100)] = key(5, "the number of folds, 2 to 100")
    repeats: Annotated[int, Meta(ge=1, le=100)] | Auto = key(
        "auto", "how often to split: 1 to 100, or auto for 5 and fewer on large tables"
    )
    sample: Annotated[int, Meta(ge=100)] | Auto | None = key(
        "auto", "on how many rows candidates are compared: from 100, null for all, or auto"
    )


@dataclass(frozen=True)
class AmputeSettings:
    mechanism: str = key(
        "mcar", "how further cells are hidden: mcar, mar or mnar", names=("mcar", "mar", "mnar")
    )
    share: Annotated[float, Meta(ge=0, le=0.9)] = key(
        0.0, "the share of observed cells to hide as a stress test, 0 to 0.9"
    )


@dataclass(frozen=True)
class EvaluateSettings:
    threshold: Annotated[float, Meta(gt=0, lt=1)] | Auto = key(
        "auto", "the probability from which the positive class is predicted; auto is 0.5"
    )
    miss_cost: Annotated[float, Meta(ge=1e-6, le=1e6)] | None = key(
        None, "how many false alarms one missed positive is worth, or null; it sets the threshold"
    )
    boosting: bool = key(True, "whether to score gradient boosting as a baseline: true or false")
    by: tuple[str, ...] = key((), "a list of columns whose subgroups are scored apart", text=True)
    against: str | None = key(None, "a column of an existing score to beat, or null", text=True)
    baselines: dict[str, Any] = custom_key(
        "your own classifiers to score on the same folds: {name: {_target_: package.Class}}"
    )

    def __post_init__(self) -> None:
        entries = checked("evaluate.baselines", self.baselines, ("prior", "boosting"))
        object.__setattr__(self, "baselines", entries)

    @property
    def cutoff(self) -> float:
        """The threshold in force. The cheapest one is 1 / (1 + cost) (Elkan 2001)."""
        return 1 / (1 + (self.miss_cost or 1)) if self.threshold == "auto" else self.threshold


@dataclass(frozen=True)
class Settings:
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = key(0, "the seed of every random choice, from 0")
    data: DataSettings = field(default_factory=DataSettings)
    split: SplitSettings = field(default_factory=SplitSettings)
    ampute: AmputeSettings = field(default_factory=AmputeSettings)
    impute: ImputeSettings = field(default_factory=ImputeSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    evaluate: EvaluateSettings = field(default_factory=EvaluateSettings)
    inference: InferenceSettings = field(default_factory=InferenceSettings)

    @property
    def reading(self) -> tuple[DataSettings, tuple[str, ...]]:
        """How to read the table, and the columns to carry along. A rival is no predictor."""
        against = tuple(filter(None, [self.evaluate.against]))
        data = replace(self.data, ignore=(*self.data.ignore, *against))
        return data, (*self.evaluate.by, *against)

    def flat(self) -> dict[str, Any]:
        """Every value by its dotted key."""
        return {path: reduce(getattr, path.split("."), self) for path in KEYS}

    def as_cells(self) -> dict[str, Any]:
        """`flat`, for a table: a list of one is its item, and any other list is text."""

        def cell(value: Any) -> Any:
            if isinstance(value, tuple) and len(value) == 1:
                return value[0]
            return (
                json.dumps(value, ensure_ascii=False) if isinstance(value, tuple | dict) else value
            )

        return {path: cell(value) for path, value in self.flat().items()}

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A checked copy with some values changed, given by dotted key."""
        nested: dict[str, Any] = {}
        known = self.flat()
        for path, value in (known | dict(changes)).items():
            if path not in known:
                raise InputError(f'Unknown key "{path}". {suggest(path, known)}')
            section, _, name = path.partition(".")
            if name:
                nested.setdefault(section, {})[name] = value
            else:
                nested[section] = value
        return parse(Settings, nested)


KEYS = paths(Settings)


def swept_keys(jobs: list[Settings]) -> tuple[str, ...]:
    """The keys in which the jobs differ."""
    first = jobs[0].flat()
    differing = {key for job in jobs for key, value in job.flat().items() if value != first[key]}
    return tuple(key for key in first if key in differing)


# What a user's own table starts from, in `compare`, `gapfit run TABLE` and `gapfit init`.
TABLE_PRESET = {
    "impute.indicator": [False, True],
    "train.solver": "newton",
    "train.form": ["linear", "curves"],
    "inference.imputations": 0,
}


THRESHOLD_KEYS = ("evaluate.threshold", "evaluate.miss_cost")


def asked_threshold(settings: Settings, given: Sequence[str]) -> float | None:
    """`given` are the keys that the user set. Any that would need a new fit is refused."""
    if fixed := [key for key in given if not key.startswith("data.") and key not in THRESHOLD_KEYS]:
        raise InputError(
            f"{fixed[0]} was fixed when the model was fitted. Set it in a new study; a saved model "
            f"takes only the data keys, {' and '.join(THRESHOLD_KEYS)}."
        )
    is_asked = "evaluate.threshold" in given or settings.evaluate.miss_cost
    return settings.evaluate.cutoff if is_asked else None


def by_last_name(values: Mapping[str, Any]) -> dict[str, Any]:
    """Python's keywords as dotted keys: `l2` is train.l2."""
    paths = {path.rpartition(".")[2]: path for path in KEYS}
    return {paths.get(name, name): value for name, value in values.items()}
