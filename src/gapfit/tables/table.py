"""The typed table that every later layer works on."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints, Mask

GAP = "(missing)"  # a gap, where it is shown or filled as a level


@dataclass(frozen=True)
class Summary:
    """A few figures of a training column, to compare new rows with."""

    gap_share: float = saved("gap_share")
    level_shares: tuple[float, ...] = saved("level_shares", ())
    mean: float = saved("mean", 0.0)
    deviation: float = saved("deviation", 0.0)
    size: float = saved("size", 0.0)  # the median of |x|, without zeros


@dataclass(frozen=True)
class Column:
    """A predictor. It is numeric if it has no levels."""

    name: str = saved("name")
    levels: tuple[str, ...] = saved("levels", ())
    pooled: bool = saved("pooled", False)  # the last level stands for every rare or unseen one
    codes: tuple[str, ...] = saved("codes", ())  # each level's code, where a file holds codes
    missing: tuple[str, ...] = saved("missing", ())  # the user's own codes for a gap
    unit: str = saved("unit", "")  # what stood beside every number, as in "39 mm"
    span: tuple[float, float] | None = saved("span", None)  # the range in training
    is_checkbox: bool = saved("checkbox", False)  # a tick or a blank, and so without gaps
    gap_codes: tuple[float, ...] = saved("gap_codes", ())  # suspected: gaps, each with a term
    doubtful: tuple[float, ...] = saved("doubtful", ())  # may be codes: each gets a term of its own
    clip: tuple[float, float] | None = saved("clip", None)  # a number beyond is drawn in
    summary: Summary | None = saved("profile", None)
    may_shift: bool = saved("may_shift", False)  # data.allow_shift
    softness: float = saved("softness", 0.0)  # how far each e-fold beyond `clip` moves; 0 caps

    def tamed(self, values: Floats) -> Floats:
        """Far numbers keep their order and lose their leverage: they grow by their logarithm."""
        return self._beyond_clip(values, np.log1p)

    def untamed(self, values: Floats) -> Floats:
        return self._beyond_clip(values, np.expm1) if self.softness else values

    def _beyond_clip(self, values: Floats, bend: np.ufunc) -> Floats:
        low, high = self.clip or (-np.inf, np.inf)
        if not (is_far := (values < low) | (values > high)).any():
            return values
        result, bounds = values.copy(), values[is_far].clip(low, high)
        beyond = (values[is_far] - bounds) / (self.softness or 1)
        # Rounded, because processors differ in a logarithm's last bit.
        result[is_far] = bounds + self.softness * np.sign(beyond) * bend(abs(beyond)).round(9)
        return result


@dataclass(frozen=True)
class Schema:
    """All that is needed to turn raw rows into values again. It is saved with the model."""

    columns: tuple[Column, ...] = saved("columns")
    target: str = saved("target")
    classes: tuple[str, ...] = saved("classes")  # sorted, by value if all are numbers
    positive: int = saved("positive", 1)  # of two classes, the one that rates and theta refer to
    class_type: Literal["text", "integer", "float", "boolean"] = saved("class_type", "text")
    # `source_columns` and `target_words` place the columns of a file that has no header.
    # The training table's, in order, used or not.
    source_columns: tuple[str, ...] = saved("source_columns", ())
    # What its target column may hold, if that is a short list.
    target_words: tuple[str, ...] = saved("target_words", ())
    word_classes: tuple[int, ...] = saved("target_word_classes", ())  # the class of each of those
    weight: str | None = saved("weight", None)  # data.weight's column
    count: str | None = saved("count", None)  # data.count's
    # Settles 1.234 in a file too short to show its decimal mark.
    decimal_comma: bool = saved("decimal_comma", False)

    @property
    def levels(self) -> Ints:
        """Each column's number of levels: 0 for a numeric one."""
        return np.array([len(column.levels) for column in self.columns], np.int64)


@dataclass(frozen=True)
class Table:
    values: Floats  # (rows, columns), C order: numbers and level indices, NaN for a gap
    labels: Ints  # indices into Schema.classes
    groups: Ints  # shared by the training and the test table; a row alone is its own
    rows: Ints  # each row's place among the source's data rows, from 1
    weights: Floats | None = None  # all above 0: rows that weigh nothing are left out
    times: Floats | None = None  # of the training table, without gaps: days, or data.time's numbers
    kept: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as written, in no model

    def take(self, rows: Ints | Mask) -> "Table":
        arrays = {
            name: own[rows] for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        kept = {name: tuple(np.array(cells, object)[rows]) for name, cells in self.kept.items()}
        return replace(self, **arrays, kept=kept)


@dataclass(frozen=True)
class Finding:
    """Something that the user should know."""

    kind: str
    seen: str
    why: str
    remedy: str
    cells: str = ""  # quotes single cells, and so is for the terminal alone
    share: float = 1.0  # of the rows, that it concerns

    @property
    def in_terminal(self) -> str:
        return " ".join(filter(None, [self.seen, self.cells, self.remedy]))


@dataclass(frozen=True)
class Dataset:
    name: str  # for titles: a built-in set's name or a file's name, never a folder
    schema: Schema
    train: Table
    test: Table | None = None
    findings: tuple[Finding, ...] = ()  # every automatic decision about the file and its columns
    digest: str = ""  # sha256 of the typed content, however the file was saved
    grouped_by: tuple[str, ...] = ()  # rows that share a value of one of these stay in one fold
    timed_by: str | None = None  # the column behind Table.times
    file_digest: str = ""  # sha256 of the source file; empty for a frame or a built-in set
    is_first_class_guessed: bool = False  # to be the positive one, as it is the rarer
    credit: str = ""  # who made a built-in set
    copied: tuple[str, ...] = ()  # the kept columns that go beside the predictions
    as_written: dict[str, str] = field(default_factory=dict)  # header cells unlike their names
