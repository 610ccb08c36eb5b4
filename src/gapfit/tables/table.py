"""The typed table that every later layer works on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gapfit.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Column:
    """A predictor. It is numeric if it has no levels."""

    name: str
    levels: tuple[str, ...] = ()
    pooled: bool = False  # the last level stands for every rare or unseen one
    codes: tuple[str, ...] = ()  # a second spelling of each level, where a file holds codes
    missing: tuple[str, ...] = ()  # the user's own codes for a gap
    unit: str = ""  # what stood beside every number, as in "39 mm"
    span: tuple[float, float] | None = None  # the least and the greatest number in training
    is_box: bool = False  # its levels are a tick and a blank, so it has no gaps


@dataclass(frozen=True)
class Schema:
    """All that is needed to turn raw rows into values again. It is saved with the model."""

    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]  # sorted, by value if all are numbers
    positive: int = 1  # of two classes, the one that sensitivity and theta speak of
    class_type: Literal["text", "integer", "float", "boolean"] = "text"
    # These two place the columns of a file that has no header.
    source_columns: tuple[str, ...] = ()  # the training table's, in order, used or not
    target_words: tuple[str, ...] = ()  # what its target column may hold, if that is a short list
    decimal_comma: bool = False  # settles 1.234 in a file too short to show its decimal mark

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


@dataclass(frozen=True)
class Finding:
    """Something that the user should know."""

    kind: str
    seen: str
    why: str
    remedy: str


@dataclass(frozen=True)
class Dataset:
    name: str  # for titles: a built-in set's name or a file's name, never a folder
    schema: Schema
    train: Table
    test: Table | None
    findings: tuple[Finding, ...]  # every automatic decision about the file and its columns
    digest: str  # sha256 of the typed content, so it does not depend on how the file was saved
    grouped_by: str | None = None  # the column whose rows stay in one fold
    credit: str = ""  # who made a built-in set
