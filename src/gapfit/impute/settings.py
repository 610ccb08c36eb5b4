"""The `impute` section of params.yaml."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from gapfit.support.custom import checked, custom_key
from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import Count, Finite, Share, key

# Each strategy is a module beside this one. Its rank in simplicity settles ties: lowest wins.
SIMPLICITY = {"mean": 1, "special": 2, "drop": 3, "knn": 4, "model": 5, "trees": 6}
METHODS = tuple(SIMPLICITY)
DEFAULT_METHODS = ("mean", "special", "drop", "knn", "model")


def simplicity(method: str) -> int:
    """The user's own strategies come last."""
    return SIMPLICITY.get(method, max(SIMPLICITY.values()) + 1)


@dataclass(frozen=True)
class ImputeSettings:
    method: Annotated[tuple[str, ...], Meta(min_length=1)] = key(
        DEFAULT_METHODS, f"one or a list of {', '.join(METHODS)} and the names in impute.custom"
    )
    indicator: Annotated[tuple[bool, ...], Meta(min_length=1)] = key(
        (False,), "whether to add was-missing columns: false, true or a list of both"
    )
    special_value: Finite = key(0.0, "the number that `special` puts in a gap")
    max_column_missing: Share = key(
        0.3, "the share of gaps, 0 to 1, past which `drop` drops a column"
    )
    neighbors: Annotated[int, Meta(ge=1, le=10_000)] = key(
        5, "the number of rows that `knn` consults, 1 to 10000"
    )
    max_donors: Count = key(10_000, "the most rows that `knn` searches, from 1; more are sampled")
    rounds: Annotated[int, Meta(ge=1, le=100)] = key(
        10, "the number of passes that `model` makes over the columns, 1 to 100"
    )
    save_rows: bool = key(
        False, "whether `knn` may be saved, with its training rows, if others were compared too"
    )
    custom: dict[str, Any] = custom_key(
        "your transformers: {median: {_target_: sklearn.impute.SimpleImputer, strategy: median}}"
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "custom", checked("impute.custom", self.custom, METHODS))
        if self.method == DEFAULT_METHODS:  # whoever names a transformer wants it compared
            object.__setattr__(self, "method", (*self.method, *self.custom))
        known = (*METHODS, *self.custom)
        for name in self.method:
            if name not in known:
                raise InputError(f'impute.method cannot be "{name}". {suggest(name, known)}')


class Shift(NamedTuple):
    """Gaps not at random: they are `amount` higher, or that many times likelier `level`."""

    column: int
    amount: float
    level: float | None = None
