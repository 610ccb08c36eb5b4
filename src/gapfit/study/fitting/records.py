"""What filling and fitting leave behind."""

from dataclasses import dataclass, field, replace

from gapfit.study.candidates import Candidate
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import Schema
from gapfit.terms.design import Design

Cell = str | bool | int | float | None


@dataclass(frozen=True)
class History:
    """A solver's way from zero on all training rows, thinned to a bounded length."""

    epochs: Ints
    costs: Floats
    gaps: Floats  # cost minus the optimum's, never below 0
    thetas: Floats  # (steps, outputs, 1 + terms), intercept first, in the user's units


@dataclass(frozen=True)
class Fit:
    """One candidate, fitted on every split. Predictions are log probabilities, a column a class."""

    candidate: Candidate
    status: str
    reason: str  # why the status is not "converged"
    is_separable: bool = False  # so that, without a penalty, there is no optimum
    figures: dict[str, Cell] = field(default_factory=dict)  # l2, cost, epochs, work, ...
    design: Design | None = None
    history: History | None = None
    theta: Floats | None = None  # (outputs, 1 + terms), on the design matrix
    out_of_fold: Floats | None = None  # (repeats, scored rows, classes)
    at_optimum: Floats | None = None  # the same at the exact optimum; None if that is out_of_fold
    on_train: Floats | None = None
    on_test: Floats | None = None
    seconds: float = 0.0  # a clock time: keep it out of files that DVC hashes
    columns: Ints | None = None  # those that `train.max_columns` left; `design` counts only these

    def own_schema(self, schema: Schema) -> Schema:
        """The table's schema, with only the columns that `design` refers to."""
        return schema if self.columns is None else narrowed_schema(schema, self.columns)

    def names(self, schema: Schema) -> list[str]:
        """A name for each weight but the intercept, given the table's schema."""
        assert self.design
        return self.design.names(self.own_schema(schema))


def narrowed_schema(schema: Schema, columns: Ints) -> Schema:
    return replace(schema, columns=tuple(schema.columns[column] for column in columns))
