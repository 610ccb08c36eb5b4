"""The `train` section of params.yaml."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from gapfit.support.keys import Auto, Count, NonNegative, Positive, key

# Each names a module beside this one. Most exact first: that order settles ties.
SOLVERS = ("newton", "sag", "bgd", "sgd")
# Simplest first: that order settles ties.
FORMS = ("linear", "curves")


@dataclass(frozen=True)
class TrainSettings:
    solver: Annotated[tuple[str, ...], Meta(min_length=1)] = key(
        SOLVERS[::-1], f"one or a list of {', '.join(SOLVERS[::-1])}", names=SOLVERS
    )
    form: Annotated[tuple[str, ...], Meta(min_length=1)] = key(
        FORMS[:1], f"how a column may act: one or a list of {', '.join(FORMS)}", names=FORMS
    )
    pairs: Annotated[int, Meta(ge=0, le=100)] | Auto = key(
        "auto", "the most pairs of columns that curves may add: 0 to 100, or auto"
    )
    max_columns: Count | None = key(
        None, "the most predictors that the model may use, from 1, or null for all"
    )
    rising: tuple[str, ...] = key(
        (), "a list of numbers with which the positive class may only grow likelier", text=True
    )
    falling: tuple[str, ...] = key(
        (), "a list of numbers with which it may only grow less likely", text=True
    )
    l2: NonNegative | Auto = key(
        "auto", "the penalty: a number from 0, or auto to choose it per fold"
    )
    learning_rate: Positive | Auto = key(
        "auto", "the step of sgd and bgd: a number above 0, or auto"
    )
    max_epochs: Count = key(1000, "the most passes that a solver may make, from 1")
    tol: NonNegative | Auto = key(
        "auto", "the gap to the optimum that counts as converged: a number from 0, or auto"
    )
    standardize: bool = key(True, "whether numeric columns get mean 0 and spread 1: true or false")
    shuffle: bool = key(True, "whether sgd takes the rows in a new order each epoch: true or false")
