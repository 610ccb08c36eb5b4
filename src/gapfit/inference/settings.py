"""The `inference` section of params.yaml, and what its entries mean for a table's columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from gapfit.impute.settings import Shift
from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import key
from gapfit.support.words import quoted
from gapfit.tables.cells.spelling import is_plain_number, level_key, matches
from gapfit.tables.table import Column, Schema

Entries = tuple[str, ...] | dict[str, str]

USUAL_IMPUTATIONS = 20
EXAMPLES = {"shift": "lactate:1.5", "per": "age:10", "reference": "arm:control"}


@dataclass(frozen=True)
class InferenceSettings:
    imputations: Annotated[int, Meta(ge=0, le=1000)] = key(
        USUAL_IMPUTATIONS,
        "the number of imputations behind the odds ratios: 2 to 1000, or 0 for none",
    )
    shift: Entries = key(
        (),
        "how much higher missing values are, or likelier: [lactate:1.5, smoker=yes:2]",
        text=True,
    )
    per: Entries = key((), "the step of a number's odds ratio: [age:10]", text=True)
    reference: Entries = key(
        (), "the level, or the class, to compare the others with: [arm:control]", text=True
    )

    def __post_init__(self) -> None:
        if self.imputations == 1:
            raise InputError(
                "inference.imputations cannot be 1: pooling needs 2 or more. 0 is off."
            )
        for name, example in EXAMPLES.items():
            if isinstance(given := getattr(self, name), dict):
                object.__setattr__(self, name, tuple(map(":".join, given.items())))
            for entry in getattr(self, name):
                if ":" not in entry:
                    raise InputError(
                        f"inference.{name} cannot hold {quoted(entry)}. Write it as [{example}]."
                    )

    @property
    def count(self) -> int:
        """The imputations in force. Whoever says how to give odds ratios wants them."""
        is_wanted = any((self.shift, self.per, self.reference))
        return self.imputations or USUAL_IMPUTATIONS * is_wanted


@dataclass(frozen=True)
class Asked:
    """The entries, by the places of columns and levels. The target follows the predictors."""

    shifts: Sequence[Shift] = ()
    steps: dict[int, float] = field(default_factory=dict)
    references: dict[int, int] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: InferenceSettings, schema: Schema) -> "Asked":
        columns = schema.columns
        return cls(
            list(shifts_of(settings, columns)),
            dict(_steps(settings, columns)),
            dict(_references(settings, [*columns, Column(schema.target, schema.classes)])),
        )


def shifts_of(settings: InferenceSettings, columns: Sequence[Column]) -> Iterator[Shift]:
    for entry in settings.shift:
        subject, _, amount = entry.rpartition(":")
        place, level = _split(subject, "=", columns, "shift")
        column, size = columns[place], _number(amount, entry, "shift", is_positive=bool(level))
        if level and column.levels:
            yield Shift(place, size, _level(level, column, "shift"))
        elif level:  # as in smoker=1:2
            yield Shift(place, size, _number(level, entry, "shift", is_positive=False))
        elif column.levels:
            raise InputError(
                f"inference.shift: {quoted(column.name)} is a category. Name a level and the "
                f"factor for its odds, as in [{column.name}={column.levels[-1]}:2]."
            )
        else:
            yield Shift(place, size)


def _steps(settings: InferenceSettings, columns: Sequence[Column]) -> Iterator[tuple[int, float]]:
    for entry in settings.per:
        name, _, step = entry.rpartition(":")
        place = _split(name, "\n", columns, "per")[0]
        if columns[place].levels:
            raise InputError(
                f"inference.per: {quoted(name)} is a category, which has no steps. Name the level "
                "to compare with in inference.reference."
            )
        yield place, _number(step, entry, "per", is_positive=True)


def _references(
    settings: InferenceSettings, columns: Sequence[Column]
) -> Iterator[tuple[int, int]]:
    for entry in settings.reference:
        place, level = _split(entry, ":", columns, "reference")
        if not columns[place].levels:
            raise InputError(
                f"inference.reference: {quoted(columns[place].name)} is read as numbers. To "
                "compare its values with one of them, list it in data.categorical."
            )
        yield place, _level(level, columns[place], "reference")


def _split(text: str, mark: str, columns: Sequence[Column], name: str) -> tuple[int, str]:
    """The column that `text` starts with, and what follows `mark`. Either may hold the mark."""
    names, parts = [column.name for column in columns], text.split(mark)
    for count in range(len(parts), 0, -1):
        if len(places := matches(mark.join(parts[:count]), names)) == 1:
            return places[0], mark.join(parts[count:]).strip()
    raise InputError(
        f"inference.{name}: {quoted(parts[0])} is none of the columns in use. "
        f"{suggest(parts[0], names)}"
    )


def _level(word: str, column: Column, name: str) -> int:
    for spelled, known in ((word, column.levels), (level_key(word), map(level_key, column.levels))):
        if spelled in (levels := list(known)):
            return levels.index(spelled)
    raise InputError(
        f"inference.{name}: {quoted(column.name)} has no level {quoted(word)}. "
        f"{suggest(word, column.levels)}"
    )


def _number(word: str, entry: str, name: str, is_positive: bool) -> float:
    if not is_plain_number(word.strip()) or (is_positive and float(word) <= 0):
        raise InputError(
            f"inference.{name}: {quoted(word)} in {quoted(entry)} must be a number"
            f"{' above 0' * is_positive}."
        )
    return float(word)
