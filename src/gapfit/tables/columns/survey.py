"""A first look at a training table: its target, its group and the kinds of its predictors."""

import numpy as np

from gapfit.support.errors import InputError
from gapfit.support.words import listed
from gapfit.tables.columns.kinds import Typed, TypeInference
from gapfit.tables.columns.target import Target, find_classes, name_classes, take_labels
from gapfit.tables.limits import check_encoded_columns
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import Codebook, DataSettings
from gapfit.tables.spelling import quoted


class Survey:
    """A training table with its target found and its predictors typed."""

    def __init__(self, raw: Raw, settings: DataSettings, builtin: Codebook | None = None) -> None:
        raw.check_has_rows()
        raw.drop_blank_tail()
        self.raw, self.settings = raw, settings
        self.types = TypeInference(raw, settings, builtin.levels if builtin else {})
        self.target_place = self._find(settings.target, "data.target")
        self.group_place = self._find(settings.group, "data.group")
        if self.target_place is not None and self.target_place == self.group_place:
            raise InputError("data.group cannot be the target. Choose another column, or null.")
        is_own_target = builtin and raw.names.index(builtin.target) == self.target_place
        self.class_names = builtin.classes if builtin and is_own_target else {}
        self.target: Target | None = None
        self.labels = np.empty(0, np.int64)
        if (place := self.target_place) is not None:
            name_classes(raw, place, self.class_names)
            self.target = find_classes(raw, place, self.types.gap_codes[place], settings)
            self.labels = take_labels(raw, place, self.target, settings)
        self.hindsight = builtin.hindsight if builtin else ()

    def candidates(self) -> list[int]:
        """The places of the columns that may become predictors."""
        taken = {self.target_place, self.group_place, *self.types.ignored}
        names = enumerate(self.raw.names)
        return [place for place, name in names if place not in taken and name not in self.hindsight]

    def predictors(self) -> list[Typed]:
        typed = [own for place in self.candidates() if (own := self.types.type_column(place))]
        if not typed:
            reasons = self.types.decisions.set_aside
            aside = listed([f"{quoted(name)} ({why})" for name, why in reasons.items()])
            raise InputError(
                f"{self.raw.source} has no column to predict from. "
                + (f"Set aside: {aside}. " if aside else "")
                + "Add one, shorten data.ignore, or list one in data.numeric or data.categorical."
            )
        check_encoded_columns(self.raw.source, sum(len(own.column.levels) or 1 for own in typed))
        if self.group_place is None:
            self.group_place = self.types.decisions.group()
        return typed

    def _find(self, name: str | None, key: str) -> int | None:
        place = None if name is None else self.raw.find(name, key)
        if place is not None and self.raw.names[place] in self.raw.repeated:
            raise InputError(
                f"{self.raw.source} has more than one column {quoted(self.raw.names[place])} "
                f"({key}). Give each its own name."
            )
        return place
